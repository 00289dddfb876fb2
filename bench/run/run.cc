#include "systolab/bench/run/run.h"

#include <algorithm>

#include "systolab/bench/console.h"
#include "systolab/bench/context.h"
#include "systolab/bench/run/layer_runner.h"
#include "systolab/bench/run/run_plan.h"
#include "systolab/bench/workloads/layer_row.h"
#include "systolab/bench/workloads/load.h"
#include "systolab/kernels/libraries.h"
#include "systolab/reports/identity.h"
#include "systolab/reports/totals.h"

namespace systolab {
namespace {

void check_every_layer(const RunPlan& plan, const LayerRunner& runner,
                       const InterruptCheck& check_interrupt) {
  for (const RunPlan::Step& step : plan.steps()) {
    check_interrupt();
    try {
      runner.check_limits(plan.entries(step));
    } catch (const InputError& error) {
      throw InputError(layer_place(*step.workload, step.layer()) + ": " + error.what());
    }
  }
}

Row run_context(const Arguments& arguments, const RunSettings& settings) {
  Row context = result_context(arguments);
  if (const std::string core = openblas_core(); !core.empty()) context.set("openblas_core", core);
  return context.set("seed", int64_t{settings.seed});
}

}  // namespace

Results run_results(const Arguments& arguments, const InterruptCheck& check_interrupt) {
  const RunSettings settings = run_settings_from(arguments);
  if (settings.timing.list_only) throw InputError("--benchmark_list_tests gives no results");
  const std::vector<Workload> workloads = load_workloads(arguments);
  const RunPlan plan(workloads, settings);
  LayerRunner runner(settings, check_interrupt);
  check_every_layer(plan, runner, check_interrupt);

  Results results{.context = run_context(arguments, settings), .totals = plan.totals()};
  Progress progress(std::ssize(plan.steps()));
  for (const RunPlan::Step& step : plan.steps()) {
    progress.step(layer_place(*step.workload, step.layer()));
    std::vector<Entry> entries = plan.entries(step);
    runner.run(entries);
    for (const Entry& entry : entries) results.results.push_back(entry.row);
  }
  add_measured_totals(results);
  runner.timer().write_reports();
  return results;
}

bool has_wrong_values(const Results& results) {
  return std::ranges::any_of(results.results,
                             [](const Row& row) { return row.flag("verified") == false; });
}

std::string benchmark_names(const Arguments& arguments) {
  const RunSettings settings = run_settings_from(arguments);
  const std::vector<Workload> workloads = load_workloads(arguments);
  const RunPlan plan(workloads, settings);
  std::vector<std::string> names;
  for (const RunPlan::Step& step : plan.steps()) {
    for (Entry& entry : plan.entries(step)) {
      if (!Contender(entry, settings).is_skipped()) names.push_back(identity_of(entry.row));
    }
  }
  return Timer(settings.timing).list(names);
}

}  // namespace systolab
