#include "kernels/direct/sliding/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/direct/sliding/across_channels_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {
namespace {

// The sums of a few neighbouring pixels, for one vector of channels.
template <typename Operand, int kStride>
class Patch {
 public:
  static constexpr int kPixels = kStride == 1 ? 7 : 4;
  static constexpr int kColumns = (kPixels - 1) * kStride + kSlidingSide;  // of input

  HWY_INLINE Patch() {
    SYSTOLAB_UNROLL
    for (auto& sum : sums_) sum = hn::Zero(Tag<float>());
  }

  // `inside` has a bit for each column, from the one at `offset` on, that isn't padding.
  HWY_INLINE void add_row(const std::byte* row, int64_t offset, int64_t channels, uint32_t inside,
                          const float* weights) {
    const Vector<float> left = load_lanes(weights), middle = load_lanes(weights + kLanes),
                        right = load_lanes(weights + 2 * kLanes);
    SYSTOLAB_UNROLL
    for (int x = 0; x < kColumns; ++x, offset += channels) {
      keep_as_written(offset);
      if ((inside & 1U << x) == 0) continue;
      const Vector<float> input = load_floats(reinterpret_cast<const Operand*>(row) + offset);
      add_tap(x, input, left);
      add_tap(x - 1, input, middle);
      add_tap(x - 2, input, right);
    }
  }

  HWY_INLINE void store(const Band& band, int64_t x, int64_t pixels, int64_t channel,
                        int64_t channels) const {
    using Sum = SumOf<Operand>;
    int64_t offset = x * channels + channel;
    SYSTOLAB_UNROLL
    for (int pixel = 0; pixel < kPixels; ++pixel, offset += channels) {
      keep_as_written(offset);
      if (pixel >= pixels) continue;
      Vector<Sum> sums = as_sums<Sum>(sums_[pixel]);
      if (band.bias != nullptr) {
        sums += hn::LoadU(Tag<Sum>(), reinterpret_cast<const Sum*>(band.bias) + channel);
        if (band.rectifies) sums = rectified(sums);
      }
      store_first(channels - channel, sums, reinterpret_cast<Sum*>(band.output) + offset);
    }
  }

 private:
  // To the pixel, if any, whose window begins at column `first`.
  HWY_INLINE void add_tap(int first, Vector<float> input, Vector<float> weight) {
    if (first < 0 || first % kStride != 0 || first / kStride >= kPixels) return;
    Vector<float> sum = sums_[first / kStride];
    add_product(input, weight, sum);
    sums_[first / kStride] = sum;
  }

  Vector<float> sums_[kPixels];
};

template <typename Operand, int kStride, bool kIsWhole>
HWY_INLINE void run_patch(const ConvShape& shape, const Band& band, int64_t x, IndexRange columns) {
  const int64_t channels = shape.params().channels;
  const int64_t first = (x * kStride - shape.params().pad_left) * channels;
  const int64_t pixels = kIsWhole ? Patch<Operand, kStride>::kPixels : shape.out_width() - x;
  uint32_t inside = kIsWhole ? ~0U : (1U << columns.end) - (1U << columns.begin);
  const float* weights = band.weights;
  for (int64_t channel = 0; channel < channels; channel += kLanes) {
    Patch<Operand, kStride> patch;
    // A stride leaves too little arithmetic to wait behind, so the next patch is fetched, in order.
    if (kStride == 2 && band.input_is_distant) {
      constexpr int64_t kStep = Patch<Operand, kStride>::kPixels * kStride;  // in columns
      const int64_t ahead = (first + (channels + channel) * kStep) * int64_t{sizeof(Operand)};
      SYSTOLAB_UNROLL
      for (size_t byte = 0; byte < kStep * kLanes * sizeof(Operand); byte += kCacheLineBytes) {
        __builtin_prefetch(band.input_rows[1] + ahead + byte);
        __builtin_prefetch(band.input_rows[2] + ahead + byte);
      }
    }
    SYSTOLAB_UNROLL
    for (int y = 0; y < kSlidingSide; ++y, weights += kSlidingSide * kLanes) {
      if (!kIsWhole) keep_as_written(inside);
      patch.add_row(band.input_rows[y], first + channel, channels, inside, weights);
    }
    patch.store(band, x, pixels, channel, channels);
  }
}

template <typename Operand, int kStride>
HWY_FLATTEN void run_patches(const ConvShape& shape, const Band& given) {
  constexpr int64_t kColumns = Patch<Operand, kStride>::kColumns;
  const Band band = given;  // a copy, which no store can alias
  const ConvParams& p = shape.params();
  for (int64_t x = 0; x < shape.out_width(); x += Patch<Operand, kStride>::kPixels) {
    const IndexRange columns = steps_inside(x * kStride - p.pad_left, 1, kColumns, p.width);
    if (columns.count() == kColumns) {
      run_patch<Operand, kStride, true>(shape, band, x, columns);
    } else {
      run_patch<Operand, kStride, false>(shape, band, x, columns);
    }
  }
}

}  // namespace

SlidingKernels select_patch_kernels(DType dtype, int64_t stride) {
  return visit_operands(dtype, [&]<typename Operand>(Operand) -> SlidingKernels {
    return {1, {nullptr, stride == 2 ? run_patches<Operand, 2> : run_patches<Operand, 1>}};
  });
}

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace systolab {

HWY_EXPORT(select_patch_kernels);

SlidingKernels patch_kernels(DType dtype, int64_t stride) {
  return HWY_DYNAMIC_DISPATCH(select_patch_kernels)(dtype, stride);
}

}  // namespace systolab
#endif
