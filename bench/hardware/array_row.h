// The keys of a result row that come from the accelerator. Totals are made from summed Costs, so
// a layer, a workload and a design of a sweep are all described by the same code.
#pragma once

#include "systolab/reports/row.h"
#include "systolab/sim/model.h"

namespace systolab {

// impl, dtype and every hardware setting.
void add_design_keys(Row& row, const Design& design);

// macs, cycles and their parts, utilization, traffic, storage, energy and bound. `needed` is the
// storage of the whole workload; see energy_of().
void add_cost_keys(Row& row, const Cost& cost, const Design& design, const Storage& needed);

// What the scheduler picked for one layer.
void add_tiling_keys(Row& row, const Tiling& tiling);

}  // namespace systolab
