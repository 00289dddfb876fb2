// The ceiling that a CPU row's utilization is taken against.
#pragma once

#include "systolab/kernels/tensor/tensor.h"

namespace systolab {

// Twice the multiply-adds of `dtype` that `threads` threads finish in a nanosecond from registers
// alone, on the SIMD target in use and with the fastest instructions that any contender has there.
// The first call for a type, target and thread count measures for some 50 ms; the rest remember.
double peak_gflops(DType dtype, int threads);

}  // namespace systolab
