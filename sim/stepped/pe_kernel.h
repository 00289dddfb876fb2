// The PEs themselves: advances a strip or two, each a vector's width of columns, by some ticks.
// Every value passes through every PE on its way. A wave of nothing but bubbles may be left out.
//
// A row's right-moving registers are a shift register, kept as a window that slides along the
// row's delay line. Columns lie in the lanes from right to left, so that the window moves forward.
//
// The down-moving registers are such a window too, on a stream of waves. Wave w is what enters the
// top row in tick w, and so is in row r in tick w + r:
//
//            tick 0    1    2
//   row 0         0    1    2
//   row 1        -1    0    1
//   row 2        -2   -1    0
//
// Nothing moves up or left, so the updates may run in any order that takes each wave through the
// rows in turn, and each row through the waves in turn.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/tensor/tensor.h"

namespace systolab {

struct Ticks {
  int64_t first, count;
};

inline constexpr Ticks kNever{int64_t{1} << 62, 0};

inline constexpr int kMaxStripsAtOnce = 2;

// Elements are float, or int32_t for i8 operands. All are aligned.
struct StripRegisters {
  void *held, *second;  // [rows][lanes]

  // [waves][lanes], at wave 0. On entry, the waves before it are the rows' registers, and the
  // others what the top row is given; partial sums start from zero instead. On return, each is what
  // it was in the last row that it reached. The second stream counts only where a control moves it.
  void *down_stream, *second_stream;
};

struct StripStep {
  int64_t rows, ticks;
  int64_t strip_count;  // neighbours, from left to right
  std::array<StripRegisters, kMaxStripsAtOnce> strips;

  // Lane i of the first strip's row r sees left[r * left_stride + t + i] in tick t, and
  // controls[t + i]. The next strip sees the same a vector's width of ticks later.
  const void* left;
  int64_t left_stride;
  const int32_t *shift_step, *exchange_row;
  // The ticks in which a shift runs, the top row exchanges, and a stream enters, as column 0 sees
  // them. Each list is in order and ends with kNever.
  const Ticks *shifts, *exchanges, *streams;
  int64_t first_col_tick;  // column 0 saw in this tick what the first strip sees in tick 0

  // Only for PEs that select their input. An operand is then several planes: the inputs of a block,
  // or a weight and its index. The top edge's registers are [rows][planes][lanes].
  int64_t block;
  bool inputs_on_top;
  int64_t left_plane_stride, stream_plane_stride;
};

// Operands for a run of neighbouring columns, each a tick behind the one to its left.
struct TopFeed {
  const void* source;  // lane 0 in the first tick; lanes that take nothing are read too
  int64_t source_step;
  int64_t ahead;  // from an operand to one that is fed soon after
  void* stream;   // [ticks][lanes], aligned
  int64_t ticks;
  int64_t left_lane, cols;
  int64_t first_step, steps;  // the left column takes its operand `first_step` in the first tick
};

struct PeKernel {
  void (*advance)(const StripStep&);
  void (*feed_top)(const TopFeed&);
  void (*accumulate)(const void* stream, void* sums, int64_t ticks);  // both [ticks][lanes]
  int64_t lanes;
  const char* target;
};

PeKernel pe_kernel(DType operands, bool holds_sums, bool selects);

}  // namespace systolab
