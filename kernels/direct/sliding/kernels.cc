#include "kernels/direct/sliding/kernels.h"

#include "kernels/tensor/operands/bf16.h"

namespace systolab {

bool slides(const ConvShape& shape) {
  const ConvParams& p = shape.params();
  return p.channels == p.groups && p.filters == p.groups && p.kernel_h == kSlidingSide &&
         p.kernel_w == kSlidingSide && p.dilation_h == 1 && p.dilation_w == 1 &&
         p.stride_h == p.stride_w && p.stride_w <= 2;
}

Tensor sliding_weights(const Tensor& weights, int64_t lanes) {
  constexpr int64_t kTaps = int64_t{kSlidingSide} * kSlidingSide;
  const int64_t channels = weights.size() / kTaps;
  Tensor packed(DType::kF32, {round_up(channels, lanes) * kTaps});
  const Tensor values = weights.dtype() == DType::kBf16 ? from_bf16(weights) : weights.clone();
  visit_dtype(values.dtype(), [&]<typename T>(T) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      float* first = packed.data<float>() + channel / lanes * lanes * kTaps + channel % lanes;
      for (int64_t tap = 0; tap < kTaps; ++tap) {
        first[tap * lanes] = static_cast<float>(values.data<T>()[channel * kTaps + tap]);
      }
    }
  });
  return packed;
}

}  // namespace systolab
