#include "systolab/reports/summary/swept_designs.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "systolab/reports/identity.h"
#include "systolab/reports/pareto.h"
#include "systolab/reports/text/numbers.h"
#include "systolab/reports/totals.h"

namespace systolab {
namespace {

auto merit_of(const Row* design) {
  return std::tuple(design->integer("cycles"), design->integer("pes"), design->number("energy_pj"),
                    design->integer("on_chip_bytes"));
}

void keep_better(const Row*& best, const Row* design) {
  if (best == nullptr || merit_of(design) < merit_of(best)) best = design;
}

void add_variant(SweptWorkload& workload, const std::vector<Row>& totals,
                 const std::vector<size_t>& group) {
  SweptWork& work = workload.variants.emplace_back();
  for (const size_t index : group) {
    const Row* design = work.designs.emplace_back(&totals[index]);
    if (auto names = design->text("layer_names")) work.layer_names = std::move(*names);
    const std::string dataflow = design->text("impl").value_or("");
    const size_t column =
        std::ranges::find(workload.dataflows, dataflow) - workload.dataflows.begin();
    if (column == workload.dataflows.size()) workload.dataflows.push_back(dataflow);
    work.best_of_dataflow.resize(workload.dataflows.size());
    if (design->integer("cycles")) keep_better(work.best_of_dataflow[column], design);
  }
  for (const Row* best : work.best_of_dataflow) {
    if (best != nullptr) keep_better(work.fastest, best);
  }
}

}  // namespace

std::vector<SweptWorkload> swept_workloads(const std::vector<Row>& totals) {
  std::vector<SweptWorkload> workloads;
  std::unordered_map<std::string, size_t> index_of;
  for (const std::vector<size_t>& group : designs_by_work(totals)) {
    std::string name;
    for (const char* key : {"dtype", "filter", "workload"}) {
      name += totals[group.front()].text(key).value_or("") + '\n';
    }
    const auto [entry, is_new] = index_of.try_emplace(name, workloads.size());
    if (is_new) workloads.emplace_back();
    add_variant(workloads[entry->second], totals, group);
  }
  for (SweptWorkload& workload : workloads) {
    for (SweptWork& work : workload.variants)
      work.best_of_dataflow.resize(workload.dataflows.size());
  }
  return workloads;
}

std::vector<const Row*> by_merit(const std::vector<const Row*>& designs) {
  std::vector<std::pair<decltype(merit_of(nullptr)), const Row*>> ranked;
  for (const Row* design : designs) {
    if (design != nullptr && design->integer("cycles"))
      ranked.emplace_back(merit_of(design), design);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<const Row*> sorted;
  sorted.reserve(ranked.size());
  for (const auto& entry : ranked) sorted.push_back(entry.second);
  return sorted;
}

OtherOverlap under_other_overlap(const SweptWork& work) {
  OtherOverlap other{.overlap = work.fastest->flag("overlap") != true};
  const char* key = overlap_cycles_key(other.overlap);
  std::vector<const Row*> winners;
  for (const Row* design : winners_by(work.designs, key)) {
    const auto is_alike = [design](const Row* row) {
      return row->text("impl") == design->text("impl");
    };
    if (std::ranges::none_of(winners, is_alike)) winners.push_back(design);
  }
  if (winners.empty() || work.best_of_dataflow.size() < 2) return other;
  other.winners = impls_text(winners, "=");
  other.cycles = winners.front()->integer(key).value_or(0);
  other.flips = std::ranges::none_of(
      winners, [&work](const Row* row) { return row->text("impl") == work.fastest->text("impl"); });
  return other;
}

SweptSettings::SweptSettings(const SweptWorkload& workload) {
  const Row& first = *workload.variants.front().designs.front();
  for (const IdentitySetting& setting : hardware_identity_settings()) {
    const std::optional<Value> value = first.find(setting.key);
    const auto differs = [&](const Row* design) { return design->find(setting.key) != value; };
    if (std::ranges::any_of(workload.variants, [&](const SweptWork& work) {
          return std::ranges::any_of(work.designs, differs);
        })) {
      swept_.push_back(setting.key);
    } else if (value && (value_text(*value) != setting.usual || setting.key == "overlap")) {
      fixed_text_ += fmt::format(", {} {}", setting.key, setting_text(first, setting.key));
    }
  }
}

std::string SweptSettings::hardware_text(const Row& design) const {
  std::string text =
      fmt::format("{} (overlap {}", array_text(design), setting_text(design, "overlap"));
  for (const std::string_view key : swept_) {
    if (key != "overlap") text += fmt::format(", {} {}", key, setting_text(design, key));
  }
  return text + ')';
}

std::string setting_text(const Row& design, std::string_view key) {
  if (const auto number = design.number(key)) return fmt::format("{:.8g}", *number);
  return value_text(design.find(key).value_or(std::string("unlimited")));
}

}  // namespace systolab
