// A group's filters, cut into panels that are each as wide as one register tile.
#pragma once

#include <algorithm>

#include "systolab/kernels/simd/tile.h"
#include "systolab/kernels/tensor/checked.h"

namespace systolab {

class Panels {
 public:
  // As few panels as the registers allow, and then as even: six vectors are 3 + 3, not 4 + 2.
  Panels(int64_t filters, const TileKernels& kernels)
      : filters_(filters),
        lanes_(kernels.lanes),
        count_(ceil_div(filters, lanes_ * kernels.max_vectors)),
        width_(round_up(ceil_div(filters, count_), lanes_)) {}

  int64_t count() const { return count_; }
  int64_t width() const { return width_; }  // of all but the last, in filters
  int64_t padded_filters() const { return round_up(filters_, lanes_); }

  int64_t first_filter(int64_t panel) const { return panel * width_; }
  int64_t filters(int64_t panel) const { return std::min(width_, filters_ - first_filter(panel)); }
  int64_t vectors(int64_t panel) const { return ceil_div(filters(panel), lanes_); }

 private:
  int64_t filters_, lanes_, count_, width_;
};

// Spreads the fetching of `bytes` over `steps` steps of the micro-kernel.
inline Prefetch prefetch_over(const void* first, int64_t bytes, int64_t steps) {
  return {reinterpret_cast<uintptr_t>(first),
          std::min(2 * kCacheLineBytes, ceil_div(bytes, std::max<int64_t>(steps, 1)))};
}

}  // namespace systolab
