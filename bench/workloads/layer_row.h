#pragma once

#include "systolab/bench/workloads/workload.h"
#include "systolab/reports/row.h"

namespace systolab {

// The keys that every row of this layer starts with: its names, its shape and its MACs.
Row layer_row(const Workload& workload, const Layer& layer);

// The keys that every total of this workload starts with. InputError when its MACs overflow.
Row workload_row(const Workload& workload);

}  // namespace systolab
