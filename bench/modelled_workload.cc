#include "systolab/bench/modelled_workload.h"

#include "systolab/bench/hardware/array_row.h"
#include "systolab/bench/workloads/layer_row.h"
#include "systolab/kernels/tensor/error.h"

namespace systolab {

ModelledWorkload::ModelledWorkload(const Workload& workload, const Design& design,
                                   const InterruptCheck& check_interrupt)
    : workload_(workload), design_(design) {
  add_design_keys(design_keys_, design);
  costs_.reserve(workload.layers.size());
  for (const Layer& layer : workload.layers) {
    check_interrupt();
    try {
      costs_.push_back(layer.skipped.empty() ? model_layer(layer.shape, design) : LayerCost{});
      total_.add(costs_.back(), layer.repeat);
    } catch (const InputError& error) {
      throw InputError(layer_place(workload, layer) + ": " + error.what());
    }
  }
}

Row ModelledWorkload::row(size_t position) const {
  const Layer& layer = workload_.layers[position];
  Row row = layer_row(workload_, layer);
  row.update(design_keys_);
  if (!layer.skipped.empty()) return row;
  add_cost_keys(row, costs_[position], design_, total_.storage);
  add_tiling_keys(row, costs_[position].tiling);
  return row;
}

Row ModelledWorkload::total() const {
  Row row = workload_row(workload_);
  row.update(design_keys_);
  if (row.has("skipped")) return row;
  add_cost_keys(row, total_, design_, total_.storage);
  add_overlap_keys(row);
  return row;
}

void ModelledWorkload::add_overlap_keys(Row& total) const {
  const auto key = [](const Design& design) {
    return design.hardware.overlap ? "cycles_with_overlap" : "cycles_without_overlap";
  };
  total.set(key(design_), total_.cycles.total());
  Design other = design_;
  other.hardware.overlap = !other.hardware.overlap;
  try {
    total.set(key(other), ModelledWorkload(workload_, other).total_.cycles.total());
  } catch (const InputError&) {
    total.erase(key(other));  // the setting that wasn't asked for overflows, or doesn't fit
  }
}

}  // namespace systolab
