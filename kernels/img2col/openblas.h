// OpenBLAS, loaded when it is first needed. It picks its kernels as it loads, and on a CPU newer
// than itself it silently picks SSE3 ones, so it has to be told before then. Linking it would be
// too early for that.
#pragma once

#include <cblas.h>

#include <string>

namespace systolab {

struct OpenBlas {
  decltype(&cblas_sgemm) sgemm;
  decltype(&cblas_sgemv) sgemv;
  bool uses_openmp;         // the pthread build fights OpenMP for the cores
  std::string core;         // its own name for the kernels it runs
  std::string simd_target;  // Highway's name for their instruction set
};

const OpenBlas& openblas();  // Unsupported if it can't be loaded

}  // namespace systolab
