// The PEs themselves: advances one vector's width of columns, all rows, by a number of ticks.
//
// Values move only right and down, so a band of rows can run many ticks with its registers held
// in the CPU's, and hand the band below what left its bottom row in each tick. Every PE is still
// updated in every tick, busy or not.
//
// A row's right-moving registers are a shift register, kept as a window that slides along the
// row's delay line. Columns lie in the lanes from right to left, so that the window moves forward.
#pragma once

#include <cstdint>

#include "systolab/kernels/tensor/tensor.h"

namespace systolab {

struct StripStep {
  int64_t rows, ticks;

  // [rows][lanes], aligned. Elements are float, or int32_t for i8 operands.
  void *moving_down, *held, *second;

  // Lane i of row r sees left[r * left_stride + t + i] in tick t, and controls[t + i].
  const void* left;
  int64_t left_stride;
  const int32_t *shift_step, *exchange_row;

  // [ticks][lanes], aligned. On entry, what the top row is given in each tick. On return, what the
  // bottom row's register held as each tick began.
  void *down_stream, *second_stream;
};

struct PeKernel {
  void (*advance)(const StripStep&);
  int64_t lanes;
  const char* target;
};

PeKernel pe_kernel(DType operands, bool holds_sums);

}  // namespace systolab
