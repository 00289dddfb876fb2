// The micro-kernels for depthwise 3x3 layers. Weights stay in registers while a window slides, so
// an input is loaded once for several taps. int8 is multiplied as floats, in which nine products
// are exact.
#pragma once

#include <array>

#include "kernels/simd/tile.h"
#include "kernels/tensor/geometry.h"

namespace systolab {

inline constexpr int kSlidingSide = 3;
inline constexpr int kMaxBandRows = 4;

bool slides(const ConvShape& shape);  // depthwise 3x3, of stride 1 or 2

Tensor sliding_weights(const Tensor& weights, int64_t lanes);  // floats, as [vector][tap][lane]

// In NHWC, lanes are channels, and a call gives a band of output rows.
struct Band {
  std::array<const std::byte*, kMaxBandRows + 2> input_rows;  // a row of zeros for padding
  const float* weights;
  std::byte* output;
  const std::byte* bias;  // may be null
  bool rectifies;
  bool input_is_distant;
};

struct SlidingKernels {
  int max_rows;
  std::array<void (*)(const ConvShape&, const Band&), kMaxBandRows + 1> run;  // [rows]
};

// One vector of channels slides along the whole band, and then the next: the fewest loads.
SlidingKernels sliding_kernels(DType dtype, int64_t stride, bool has_epilogue);
// A patch of a few pixels passes over all channels, and then the next: memory is read in order.
SlidingKernels patch_kernels(DType dtype, int64_t stride);

// In NCHW, one vector of pixels slides down a plane.
struct PlaneJob {
  IndexRange planes;       // of the whole batch. No output outside them is touched
  const std::byte* input;  // plane 0. Each row is read from `pad_left` elements before it,
  const std::byte* zeros;  // and so is this one
  const float* weights;
  std::byte* output;
  const std::byte* bias;  // may be null
  bool rectifies;
};

using PlaneKernel = void (*)(const ConvShape&, const PlaneJob&);

PlaneKernel plane_kernel(DType dtype, int64_t stride, bool has_epilogue);

}  // namespace systolab
