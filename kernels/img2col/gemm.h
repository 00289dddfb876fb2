// The one thing that img2col asks of a library.
#pragma once

#include <cstdint>

namespace systolab {

// c = a * b on one thread, where a is [m, k], b is [k, n] and all are row-major.
struct Gemm {
  int64_t m, n, k;
  const float* a;
  int64_t a_pitch;
  const float* b;
  int64_t b_pitch;
  float* c;
  int64_t c_pitch;
};

using GemmFunction = void (*)(const Gemm&);

// Builds of eigen_gemm.cc. The last two exist on x86-64 only.
void eigen_gemm_baseline(const Gemm& gemm);
void eigen_gemm_avx2(const Gemm& gemm);
void eigen_gemm_avx3(const Gemm& gemm);

}  // namespace systolab
