// One spatial axis of a convolution, and exact counts over it that take no time in proportion to
// its length: a layer of 2^31 rows is answered as quickly as a small one.
#pragma once

#include <cstdint>

namespace systolab {

// Output `o` reads, for tap `t`, input position o * stride + t * dilation - pad_before.
struct ConvAxis {
  int64_t size, kernel, stride, dilation, pad_before, pad_after;

  int64_t extent() const { return dilation * (kernel - 1) + 1; }
  int64_t padded_size() const { return size + pad_before + pad_after; }
  int64_t outputs() const { return (padded_size() - extent()) / stride + 1; }

  int64_t taps_inside() const;     // (output, tap) pairs that don't fall on padding
  int64_t positions_used() const;  // input positions that at least one such pair reads
};

}  // namespace systolab
