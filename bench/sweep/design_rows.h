// One unit of a sweep: one variant of a workload on one piece of hardware, in each swept dataflow.
// They are modelled together because the gain from switching needs all of them, layer by layer.
#pragma once

#include <vector>

#include "systolab/bench/sweep/variants.h"
#include "systolab/sim/hardware.h"

namespace systolab {

// A row of totals for each design. One that can't run every layer is `skipped`.
std::vector<Row> design_rows(const Variant& variant, const std::vector<Design>& designs);

// The keys of that row which name it.
Row design_keys(const Variant& variant, const Design& design);

}  // namespace systolab
