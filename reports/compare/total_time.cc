// Samples of one process share its luck (memory placement, clock, neighbours on the host), so a
// rank test alone finds nearly any two runs different. The threshold has to absorb that drift, and
// both the median and the fastest sample must pass it: a disturbance only ever adds time, and
// rarely to every sample, while a slower kernel is slower at its best too.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "systolab/reports/compare/compare.h"
#include "systolab/reports/identity.h"
#include "systolab/reports/statistics.h"
#include "systolab/reports/text/numbers.h"

namespace systolab {
namespace {

constexpr double kSignificance = 0.05;

}  // namespace

std::string change_text(double before, double after) {
  if (before <= 0) return "";
  const double percent = 100 * (after / before - 1);
  if (before != after && std::abs(percent) < 0.05) return fmt::format("{:+.1g}%", percent);
  return fmt::format("{:+.1f}%", percent);
}

Change judge_total_time(const Row& before, const Row& after, double threshold) {
  const double old_time = before.number("time_ns").value_or(0);
  const double new_time = after.number("time_ns").value_or(0);
  Change change{Change::Kind::kTotalTime, identity_of(after), duration_text(old_time),
                duration_text(new_time), change_text(old_time, new_time)};
  const std::vector<double> old_samples = before.samples("time_samples_ns");
  const std::vector<double> new_samples = after.samples("time_samples_ns");
  const double limit = 1 + threshold;
  const bool past_threshold = new_time > old_time * limit;
  change.untested = least_chance(old_samples.size(), new_samples.size()) >= kSignificance;
  if (change.untested) {
    change.remark =
        fmt::format("{} the threshold; too few samples to test ({} and {})",
                    past_threshold ? "PAST" : "within", old_samples.size(), new_samples.size());
    return change;
  }
  if (!past_threshold) {
    change.remark = new_time * limit < old_time ? "faster" : "within the threshold";
    return change;
  }
  const double chance = chance_of_ranking_higher(old_samples, new_samples);
  const double old_best = std::ranges::min(old_samples);
  const double new_best = std::ranges::min(new_samples);
  change.fails = chance < kSignificance && new_best > old_best * limit;
  change.remark = fmt::format("{} (p = {:.2g}, fastest sample {})",
                              change.fails ? "slower" : "past the threshold, but may be noise",
                              chance, change_text(old_best, new_best));
  return change;
}

}  // namespace systolab
