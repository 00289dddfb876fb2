#pragma once

#include "kernels/tensor/convolution.h"

namespace systolab {

ConvProblem in_floats(ConvProblem problem);

// Lets a kernel for in_floats(problem) take bf16. Each run() widens the input first, which costs a
// copy of it. The products are those of bf16, which f32 holds exactly.
std::unique_ptr<Convolution> widening(const ConvProblem& problem,
                                      std::unique_ptr<Convolution> kernel);

}  // namespace systolab
