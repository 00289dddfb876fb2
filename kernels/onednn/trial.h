#pragma once

#include "systolab/kernels/onednn/formulation.h"

namespace systolab {

// Runs each of `formulations` on made-up operands, and returns the index of the fastest. An int8
// result must equal that of the first, which computes in f32. Unsupported if none runs.
size_t fastest_formulation(const ConvProblem& problem,
                           const std::vector<Formulation>& formulations);

}  // namespace systolab
