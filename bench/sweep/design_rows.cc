#include "systolab/bench/sweep/design_rows.h"

#include <algorithm>
#include <cmath>

#include "systolab/bench/hardware/array_row.h"
#include "systolab/bench/modelled_workload.h"
#include "systolab/kernels/tensor/error.h"

namespace systolab {
namespace {

struct SweptDesign {
  Row row;
  Dataflow dataflow;
  int64_t cycles = 0;
  std::vector<int64_t> layer_cycles;  // repeats included; empty if the design is skipped
};

// A buffer is paid for at its size, however little of it is used; an unlimited one at its need.
int64_t on_chip_bytes(const Design& design, const Row& total) {
  const Hardware& hardware = design.hardware;
  const auto need = [&total](std::string_view key) { return total.number(key).value_or(0); };
  const auto paid = [&need](const std::optional<double>& kib, std::string_view key) {
    return kib ? std::ceil(*kib * 1024) : need(key);
  };
  double accumulators = need("accumulator_bytes");  // none in os
  if (hardware.accumulator_depth && accumulators > 0) {
    accumulators =
        static_cast<double>(*hardware.accumulator_depth * hardware.cols) * sizeof(int32_t);
  }
  const double bytes = paid(hardware.buffer_kib, "buffer_bytes") +
                       paid(hardware.weight_buffer_kib, "weight_buffer_bytes") + accumulators +
                       need("pe_register_bytes");
  return bytes < 0x1p63 ? static_cast<int64_t>(bytes) : INT64_MAX;
}

SweptDesign modelled_design(const Variant& variant, const Design& design) {
  const ModelledWorkload model(variant.workload, design);
  SweptDesign swept{model.total(), design.dataflow};
  swept.row.update(variant.keys).set("on_chip_bytes", on_chip_bytes(design, swept.row));
  const std::vector<Layer>& layers = variant.workload.layers;
  swept.layer_cycles.reserve(layers.size());
  for (size_t i = 0; i < layers.size(); ++i) {
    swept.cycles +=
        swept.layer_cycles.emplace_back(model.cost(i).cycles.total() * layers[i].repeat);
  }
  return swept;
}

SweptDesign swept_design(const Variant& variant, const Design& design) {
  std::string reason = variant.skipped;
  try {
    if (reason.empty()) return modelled_design(variant, design);
  } catch (const InputError& error) {
    reason = error.what();
  }
  return {design_keys(variant, design).set("skipped", reason), design.dataflow};
}

// In a tie a layer stays with the dataflow that is best overall: no switch without a gain.
void add_switching_keys(std::vector<SweptDesign>& designs) {
  std::vector<SweptDesign*> ranked;
  for (SweptDesign& design : designs) {
    if (!design.layer_cycles.empty()) ranked.push_back(&design);
  }
  if (ranked.empty()) return;
  std::ranges::sort(ranked, {},
                    [](const SweptDesign* design) { return std::pair(design->cycles, design); });

  std::string names;
  int64_t cycles = 0;
  for (size_t layer = 0; layer < ranked.front()->layer_cycles.size(); ++layer) {
    const SweptDesign* best = std::ranges::min(
        ranked, {}, [layer](const SweptDesign* design) { return design->layer_cycles[layer]; });
    names.append(layer == 0 ? "" : ",").append(name_of(best->dataflow));
    cycles += best->layer_cycles[layer];
  }
  const double gain = static_cast<double>(ranked.front()->cycles) / static_cast<double>(cycles);
  for (SweptDesign* design : ranked) {
    design->row.set("best_dataflows", names)
        .set("switching_cycles", cycles)
        .set("switching_gain", gain);
  }
}

}  // namespace

Row design_keys(const Variant& variant, const Design& design) {
  Row row = variant.keys;
  add_design_keys(row, design);
  return row;
}

std::vector<Row> design_rows(const Variant& variant, const std::vector<Design>& designs) {
  std::vector<SweptDesign> swept;
  swept.reserve(designs.size());
  for (const Design& design : designs) {
    swept.push_back(swept_design(variant, design));
    swept.back().row.set("pes", design.hardware.rows * design.hardware.cols);
  }
  add_switching_keys(swept);
  std::vector<Row> rows;
  rows.reserve(swept.size());
  for (SweptDesign& design : swept) rows.push_back(std::move(design.row));
  return rows;
}

}  // namespace systolab
