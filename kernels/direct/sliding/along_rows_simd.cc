#include <utility>

#include "kernels/direct/sliding/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/direct/sliding/along_rows_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {
namespace {

using Floats = Vector<float>;

// sums_[t] belongs to the column of output that sees the current column of input as its tap t.
template <typename Operand, int kStride, int kRows>
class Window {
 public:
  static constexpr int kInputRows = (kRows - 1) * kStride + kSlidingSide;

  HWY_INLINE Window(const Band& band, int64_t channel) {
    SYSTOLAB_UNROLL
    for (int y = 0; y < kInputRows; ++y) {
      rows_[y] = reinterpret_cast<const Operand*>(band.input_rows[y]) + channel;
      keep_as_written(rows_[y]);
    }
    const float* weights = band.weights + channel * kSlidingSide * kSlidingSide;
    SYSTOLAB_UNROLL
    for (int tap = 0; tap < kSlidingSide * kSlidingSide; ++tap) {
      weights_[tap] = load_lanes(weights + tap * kLanes);
      hold_in_register(weights_[tap]);
    }
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r)
      sums_[0][r] = sums_[1][r] = sums_[2][r] = hn::Zero(Tag<float>());
  }

  // Moves on by one column of input, which is padding unless `offset` is in [0, row_size).
  template <int kFirstTap>
  HWY_INLINE void take_column(int64_t offset, int64_t row_size) {
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      sums_[2][r] = sums_[1][r];
      sums_[1][r] = sums_[0][r];
      sums_[0][r] = hn::Zero(Tag<float>());
    }
    if (HWY_UNLIKELY(static_cast<uint64_t>(offset) >= static_cast<uint64_t>(row_size))) return;
    SYSTOLAB_UNROLL
    for (int y = 0; y < kInputRows; ++y) {
      Floats input = load_floats(rows_[y] + offset);
      hold_in_register(input);
      // Or one pass would miss the first cache in every load, and the next in none.
      if constexpr (SYSTOLAB_X86_BITS == 256 && kStride == 2) {
        __builtin_prefetch(rows_[y] + offset + kCacheLineBytes / sizeof(Operand));
      }
      SYSTOLAB_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const int tap_row = y - r * kStride;
        if (tap_row < 0 || tap_row >= kSlidingSide) continue;
        SYSTOLAB_UNROLL
        for (int tap = kFirstTap; tap < kSlidingSide; tap += kStride) {
          sums_[tap][r] = hn::MulAdd(input, weights_[tap_row * kSlidingSide + tap], sums_[tap][r]);
        }
      }
    }
  }

  template <bool kHasEpilogue, typename Sum>
  HWY_INLINE void store_finished(const Band& band, int64_t channel, int64_t lanes, Sum* output,
                                 int64_t pitch) const {
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      Vector<Sum> sums = as_sums<Sum>(sums_[2][r]);
      if constexpr (kHasEpilogue) {
        sums += hn::LoadU(Tag<Sum>(), reinterpret_cast<const Sum*>(band.bias) + channel);
        if (band.rectifies) sums = rectified(sums);
      }
      store_first(lanes, sums, output + r * pitch);
    }
  }

 private:
  const Operand* rows_[kInputRows];
  Floats weights_[kSlidingSide * kSlidingSide];
  Floats sums_[kSlidingSide][kRows];
};

template <typename Operand, int kStride, int kRows, bool kHasEpilogue>
void slide(const ConvShape& shape, const Band& given) {
  const Band band = given;  // a copy, which no store can alias
  const int64_t channels = shape.params().channels;
  const int64_t row_size = shape.params().width * channels;
  const int64_t pitch = shape.out_width() * channels;
  for (int64_t channel = 0; channel < channels; channel += kLanes) {
    Window<Operand, kStride, kRows> window(band, channel);
    auto* output = reinterpret_cast<SumOf<Operand>*>(band.output) + channel;
    int64_t offset = -shape.params().pad_left * channels;
    // The first columns of input finish no column of output.
    for (int64_t done = (kStride - kSlidingSide) * channels; done < pitch; done += channels) {
      if (kStride == 2 && done >= 0) {
        window.template take_column<1>(offset, row_size);
        offset += channels;
      }
      window.template take_column<0>(offset, row_size);
      offset += channels;
      if (done < 0) continue;
      window.template store_finished<kHasEpilogue>(band, channel, channels - channel, output + done,
                                                   pitch);
    }
  }
}

template <typename Operand, int kStride, int... kRow>
SlidingKernels sliding_kernels_of(bool has_epilogue, std::integer_sequence<int, kRow...> /*rows*/) {
  if (has_epilogue)
    return {sizeof...(kRow), {nullptr, &slide<Operand, kStride, kRow + 1, true>...}};
  return {sizeof...(kRow), {nullptr, &slide<Operand, kStride, kRow + 1, false>...}};
}

template <typename Operand>
SlidingKernels sliding_kernels_of(int64_t stride, bool has_epilogue) {
  if (stride == 2)
    return sliding_kernels_of<Operand, 2>(has_epilogue, std::make_integer_sequence<int, 2>());
  return sliding_kernels_of<Operand, 1>(has_epilogue,
                                        std::make_integer_sequence<int, kRegisters / 8>());
}

}  // namespace

SlidingKernels select_sliding_kernels(DType dtype, int64_t stride, bool has_epilogue) {
  return visit_operands(dtype, [&]<typename Operand>(Operand) {
    return sliding_kernels_of<Operand>(stride, has_epilogue);
  });
}

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace systolab {

HWY_EXPORT(select_sliding_kernels);

SlidingKernels sliding_kernels(DType dtype, int64_t stride, bool has_epilogue) {
  return HWY_DYNAMIC_DISPATCH(select_sliding_kernels)(dtype, stride, has_epilogue);
}

}  // namespace systolab
#endif
