// The ways in which oneDNN can be asked for one layer. None of them is the fastest everywhere.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/tensor/convolution.h"

namespace systolab {

struct Formulation {
  dnnl::primitive_desc_base primitive;
  dnnl::memory::desc input, weights, output, bias;  // ours, in the primitive's own dimensions
};

// What the primitive multiplies.
struct Arithmetic {
  DType input, weights = input;
};

// The first use also holds oneDNN to a forced SIMD target.
const dnnl::engine& onednn_engine();
std::string onednn_simd_target();

bool is_reference(std::string_view kernel_name);       // general, and slow
int winograd_tile_of(const Formulation& formulation);  // 0 unless the kernel is oneDNN's own

// Each layout and each optimized kernel of a convolution and, for a plain 1x1 layer, of a matrix
// product and an inner product. Each fuses the epilogue. It converts other types to `arithmetic`
// and back, but float weights are to be given in that type. May be empty.
std::vector<Formulation> formulations_of(const ConvProblem& problem, dnnl::algorithm algorithm,
                                         Arithmetic arithmetic);

}  // namespace systolab
