#include "systolab/bench/modelled_workload.h"

#include "systolab/bench/hardware/array_row.h"
#include "systolab/bench/workloads/layer_row.h"
#include "systolab/kernels/tensor/error.h"
#include "systolab/kernels/tensor/interrupt_hook.h"

namespace systolab {

ModelledWorkload::ModelledWorkload(const Workload& workload, const Design& design)
    : workload_(workload), design_(design) {
  add_design_keys(design_keys_, design);
  costs_.reserve(workload.layers.size());
  for (const Layer& layer : workload.layers) {
    // A poll can cost as much as a layer's model.
    if (costs_.size() % 256 == 255) poll_interrupt_hook();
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
  add_overlap_keys(row, design_.hardware, total_.cycles.total(), [this](const Hardware& other) {
    return ModelledWorkload(workload_, {other, design_.dataflow, design_.dtype})
        .total_.cycles.total();
  });
  return row;
}

}  // namespace systolab
