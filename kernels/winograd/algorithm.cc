#include "systolab/kernels/winograd/algorithm.h"

#include <cmath>

#include "systolab/kernels/tensor/checked.h"

namespace systolab {

void require_winograd_applies(const ConvProblem& problem) {
  const ConvParams& p = problem.shape.params();
  if (p.kernel_h != 3 || p.kernel_w != 3) throw Unsupported("Winograd needs a 3x3 kernel");
  if (p.stride_h * p.stride_w != 1) throw Unsupported("Winograd needs stride 1");
  if (p.dilation_h * p.dilation_w != 1) throw Unsupported("Winograd needs dilation 1");
  if (p.groups != 1) throw Unsupported("Winograd needs one group");
  if (problem.dtype != DType::kF32) throw Unsupported("Winograd is not exact on int8");
}

int64_t winograd_tiles(const ConvShape& shape, int tile) {
  return shape.params().batch * ceil_div(shape.out_height(), tile) *
         ceil_div(shape.out_width(), tile);
}

int64_t winograd_multiplies(const ConvShape& shape, int tile) {
  return checked_product(
      {winograd_tiles(shape, tile), tile + 2, tile + 2, shape.group_channels(), shape.n()},
      "the number of multiplies");
}

// The transforms round by a fixed amount, and the sum over channels by one that grows as a random
// walk. The output transform then magnifies both.
double winograd_error_bound(const ConvShape& shape, int tile) {
  return (tile == 2 ? 2 : 40) * (8 + std::sqrt(shape.group_channels()));
}

}  // namespace systolab
