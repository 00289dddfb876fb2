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
  void* (*take_buffer)(int);
  void (*return_buffer)(void*);
  std::string core;         // its own name for the kernels it runs
  std::string simd_target;  // Highway's name for their instruction set
};

const OpenBlas& openblas();  // Unsupported if it can't be loaded

// Its AVX2 kernel prefetches past what it has packed. While those pages of its buffer have never
// been touched, each prefetch walks the page tables, and a product takes three times as long.
void map_openblas_buffers(int threads);

}  // namespace systolab
