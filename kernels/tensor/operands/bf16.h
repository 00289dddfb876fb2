// Operands as the CPU's bf16 kernels take them: two bytes each.
#pragma once

#include <span>

#include "kernels/tensor/convolution.h"

namespace systolab {

Tensor to_bf16(const Tensor& floats);  // rounds as round_to_bf16()
Tensor from_bf16(const Tensor& halves);
void widen_bf16(std::span<const uint16_t> halves, float* floats);

// The problem in DType::kBf16, if both its operands are bf16 in tensors of floats.
ConvProblem as_stored_for_cpu(ConvProblem problem);

// Lets a bf16 kernel take tensors of floats, which it rounds as a part of each call.
std::unique_ptr<Convolution> given_floats(const ConvProblem& problem,
                                          std::unique_ptr<Convolution> kernel);

}  // namespace systolab
