#include "systolab/reports/compare/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "systolab/kernels/tensor/error.h"
#include "systolab/reports/compare/total_time.h"
#include "systolab/reports/identity.h"
#include "systolab/reports/text/numbers.h"
#include "systolab/reports/totals.h"

namespace systolab {
namespace {

// A file's rows, totals first, in order and by identity.
struct IndexedRows {
  IndexedRows(const Results& results, std::string_view which) {
    for (const std::vector<Row>* rows : {&results.totals, &results.results}) {
      for (const Row& row : *rows) {
        const auto [entry, is_new] = by_identity.emplace(identity_of(row), &row);
        if (!is_new) {
          throw InputError(fmt::format("the {} file holds the row {} twice", which, entry->first));
        }
        in_order.push_back(&*entry);
      }
    }
  }

  const Row* find(const std::string& identity) const {
    const auto entry = by_identity.find(identity);
    return entry == by_identity.end() ? nullptr : entry->second;
  }

  std::unordered_map<std::string, const Row*> by_identity;
  std::vector<const std::pair<const std::string, const Row*>*> in_order;
};

// Why `after` can't be held against `before`; empty if it can.
std::string loss_in(const Row& before, const Row* after) {
  if (after == nullptr) return "missing";
  if (const auto reason = after->text("skipped")) return "now skipped: " + *reason;
  if (after->flag("verified") == false) return "";  // reported as wrong
  if (before.has("time_ns") && !after->has("time_ns")) return "no longer timed";
  if (before.has("cycles") && !after->has("cycles")) return "no longer has cycles";
  return "";
}

class Gate {
 public:
  Gate(const Results& before, const Results& after, const GateRules& rules)
      : rules_(rules), total_times_(before, after, rules.threshold) {}

  void judge_old(const std::string& identity, const Row& before, const Row* after) {
    if (before.has("skipped")) return;
    if (std::string loss = loss_in(before, after); !loss.empty()) {
      add(Change::Kind::kMissing, identity, std::move(loss), !rules_.allow_missing);
      return;
    }
    ++comparison_.rows_compared;
    if (before.find("macs") != after->find("macs")) other_work_.push_back(identity);
    if (is_array_row(before)) {
      judge_cycles(identity, before, *after);
    } else if (before.has("time_ns") && after->has("time_ns")) {
      judge_time(identity, before, *after);
    }
  }

  void judge_new(const std::string& identity, const Row* before, const Row& after) {
    if (after.flag("verified") == false) {
      add(Change::Kind::kWrong, identity, "failed verification", !rules_.allow_wrong);
    } else if (after.has("skipped")) {
      return;
    } else if (before == nullptr || before->has("skipped")) {
      add(Change::Kind::kNew, identity, before == nullptr ? "new" : "was skipped", false);
    } else if (after.has("time_ns") && !before->has("time_ns")) {
      add(Change::Kind::kNew, identity, "was not timed", false);
    }
  }

  Comparison finish(std::vector<std::string> cautions) {
    if (const int64_t untested = comparison_.untested(); untested > 0) {
      cautions.push_back(fmt::format(
          "Too few samples for the significance test: {} of the CPU totals could not fail, however "
          "slow. Run both sides with --repetitions 4 or more.",
          untested));
    }
    if (!other_work_.empty()) {
      cautions.push_back(
          fmt::format("The work itself differs, in MACs, in {} of the rows, as in {}.",
                      other_work_.size(), other_work_.back()));
    }
    comparison_.cautions = std::move(cautions);
    return std::move(comparison_);
  }

 private:
  void add(Change::Kind kind, const std::string& identity, std::string remark, bool fails) {
    comparison_.changes.push_back(
        {.kind = kind, .identity = identity, .remark = std::move(remark), .fails = fails});
  }

  void judge_cycles(const std::string& identity, const Row& before, const Row& after) {
    const bool other = before.flag("overlap") != true;
    for (const std::string_view key : {"cycles", overlap_cycles_key(other)}) {
      const auto was = before.integer(key);
      const auto is = after.integer(key);
      if (!was || !is || was == is) continue;
      comparison_.changes.push_back(
          {Change::Kind::kCycles, identity, count_text(*was), count_text(*is),
           change_text(static_cast<double>(*was), static_cast<double>(*is)),
           fmt::format("{} {}{}", count_text(std::abs(*is - *was)), is > was ? "more" : "fewer",
                       key == "cycles" ? "" : " with overlap " + value_text(other)),
           is > was});
    }
  }

  void judge_time(const std::string& identity, const Row& before, const Row& after) {
    if (!before.has("layer")) {
      comparison_.changes.push_back(total_times_.judge(before, after));
      return;
    }
    const double was = before.number("time_ns").value_or(0);
    const double is = after.number("time_ns").value_or(0);
    if (std::max(was, is) <= std::min(was, is) * (1 + rules_.threshold)) return;
    comparison_.changes.push_back({Change::Kind::kLayerTime, identity, duration_text(was),
                                   duration_text(is), change_text(was, is),
                                   is > was ? "slower" : "faster"});
  }

  GateRules rules_;
  TotalTimeJudge total_times_;
  Comparison comparison_;
  std::vector<std::string> other_work_;
};

}  // namespace

int64_t Comparison::failures() const { return std::ranges::count(changes, true, &Change::fails); }

int64_t Comparison::untested() const {
  return std::ranges::count(changes, true, &Change::untested);
}

Comparison compare_results(const Results& before, const Results& after, const GateRules& rules) {
  const IndexedRows old_rows(before, "old");
  const IndexedRows new_rows(after, "new");
  Gate gate(before, after, rules);
  for (const auto* entry : old_rows.in_order) {
    gate.judge_old(entry->first, *entry->second, new_rows.find(entry->first));
  }
  for (const auto* entry : new_rows.in_order) {
    gate.judge_new(entry->first, old_rows.find(entry->first), *entry->second);
  }
  Comparison comparison = gate.finish(cautions_about(before, after));
  if (comparison.rows_compared == 0) {
    comparison.cautions.emplace_back("The files have no row in common, so nothing was compared.");
  }
  return comparison;
}

}  // namespace systolab
