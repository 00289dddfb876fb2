// Mostly plain loops, which the compiler vectorizes for each target.
#include <cstring>

#include "kernels/direct/dense_packing.h"
#include "kernels/host/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/direct/input_words_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {
namespace {

template <typename Part>
HWY_INLINE Part to_part(int8_t value) {
  return static_cast<Part>(std::is_unsigned_v<Part> ? value + 128 : value);
}

template <typename Part>
HWY_INLINE Part to_part(uint16_t bf16) {
  return bf16;
}

// From three channels to four: each block of 16 bytes is dealt 12, and spaces them out. Returns the
// first pixel that is left.
template <typename Source, typename Part>
int64_t spread_image_channels([[maybe_unused]] const Source* input, IndexRange pixels,
                              [[maybe_unused]] Part* parts) {
#if HWY_TARGET != HWY_SCALAR
  constexpr int kPixelBytes = 4 * sizeof(Part), kUsedBytes = 3 * sizeof(Part);
  constexpr int64_t kPixels = kLanes * kWordBytes / kPixelBytes;
  static constexpr int32_t kWords[] = {0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
  alignas(16) uint8_t sources[16];
  for (int i = 0; i < 16; ++i) {
    sources[i] =
        i % kPixelBytes < kUsedBytes ? i / kPixelBytes * kUsedBytes + i % kPixelBytes : 0x80;
  }
  const Tag<uint8_t> d;
  const auto dealing = hn::SetTableIndices(Tag<int32_t>(), kWords);
  const auto order = hn::LoadDup128(d, sources), flips = hn::Set(d, sizeof(Part) == 1 ? 0x80 : 0);
  for (; pixels.count() >= kPixels; pixels.begin += kPixels) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const uint8_t*>(input + 3 * pixels.begin));
    const auto dealt = hn::TableLookupLanes(hn::BitCast(Tag<int32_t>(), bytes), dealing);
    hn::StoreU(hn::Xor(hn::TableLookupBytesOr0(hn::BitCast(d, dealt), order), flips), d,
               reinterpret_cast<uint8_t*>(parts + 4 * pixels.begin));
  }
#endif
  return pixels.begin;
}

// A group's last word may take in what follows its channels. The weights for that are zero.
template <typename Source, typename Part>
void convert_interleaved(const DensePlan& plan, const Source* HWY_RESTRICT input, IndexRange groups,
                         Part* HWY_RESTRICT parts) {
  constexpr int64_t kPerWord = kWordBytes / sizeof(Part);
  const int64_t channels = plan.problem.shape.group_channels();
  const int64_t padded = plan.group_words * kPerWord;
  if (channels == padded) {
    for (int64_t i = groups.begin * channels; i < groups.end * channels; ++i) {
      parts[i] = to_part<Part>(input[i]);
    }
    return;
  }
  if constexpr (sizeof(Source) == sizeof(Part)) {
    if (channels == 3) groups.begin = spread_image_channels(input, groups, parts);
    // A word at a time. Zero times a neighbour's infinity is no zero, so that is masked off.
    const uint32_t flips = sizeof(Part) == 1 ? 0x80808080 : 0;
    for (int64_t first = 0; first < padded; first += kPerWord) {
      const uint32_t kept = sizeof(Part) == 2 && first + 1 == channels ? 0xFFFF : ~0U;
      const Source* source = input + groups.begin * channels + first;
      Part* target = parts + groups.begin * padded + first;
#pragma GCC unroll 8
      for (int64_t left = groups.count(); left > 0; --left, source += channels, target += padded) {
        uint32_t word = 0;
        std::memcpy(&word, source, sizeof word);
        word = (word & kept) ^ flips;
        std::memcpy(target, &word, sizeof word);
      }
    }
  } else {
    for (int64_t first = 0; first < padded; first += 4) {
      const int64_t from = std::min(first, std::max<int64_t>(padded - 4, 0));
      for (int64_t group = groups.begin; group < groups.end; ++group) {
        const Source* source = input + group * channels + from;
        Part* target = parts + group * padded + from;
        if (padded < 4) {
          target[0] = to_part<Part>(source[0]);
        } else {
          for (int i = 0; i < 4; ++i) target[i] = to_part<Part>(source[i]);
        }
      }
    }
  }
}

template <typename Source, typename Part>
void convert_planar(const DensePlan& plan, const Source* HWY_RESTRICT input, IndexRange planes,
                    Part* HWY_RESTRICT parts) {
  constexpr int64_t kPerWord = kWordBytes / sizeof(Part);
  const int64_t channels = plan.problem.shape.group_channels();
  const int64_t pixels = plan.input.channel;
  for (int64_t plane = planes.begin; plane < planes.end; ++plane) {
    const Source* sources[kPerWord];
    for (int64_t i = 0; i < kPerWord; ++i) {
      const int64_t channel = std::min(plane % plan.group_words * kPerWord + i, channels - 1);
      sources[i] = input + (plane / plan.group_words * channels + channel) * pixels;
    }
    Part* target = parts + plane * pixels * kPerWord;
    if (std::is_same_v<Source, uint16_t> &&
        sources[0] == sources[1]) {  // the other half stays zero
      for (int64_t pixel = 0; pixel < pixels; ++pixel)
        target[2 * pixel] = to_part<Part>(sources[0][pixel]);
      continue;
    }
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      for (int64_t i = 0; i < kPerWord; ++i) {
        target[pixel * kPerWord + i] = to_part<Part>(sources[i][pixel]);
      }
    }
  }
}

template <typename Source, typename Part>
void convert_as(const DensePlan& plan, const Tensor& input, IndexRange items, std::byte* words) {
  const auto convert = plan.problem.layout == Layout::kNhwc ? convert_interleaved<Source, Part>
                                                            : convert_planar<Source, Part>;
  convert(plan, input.data<Source>(), items, reinterpret_cast<Part*>(words));
}

}  // namespace

void pair_planes_for_target(const uint16_t* source, int64_t plane, int64_t channels, int64_t width,
                            float* words) {
  const Tag<float> d;
  for (int64_t channel = 0; channel < channels; channel += 2, source += 2 * plane) {
    for (int64_t i = 0; i < width; i += kLanes, words += kLanes) {
      const auto low = hn::ShiftRight<16>(hn::BitCast(Tag<uint32_t>(), load_lanes(source + i)));
      const auto high = channel + 1 < channels ? load_lanes(source + plane + i) : hn::Zero(d);
      hn::Store(hn::Or(high, hn::BitCast(d, low)), d, words);
    }
  }
}

void convert_items(const DensePlan& plan, const Tensor& input, IndexRange items, std::byte* words) {
  if (plan.kernels.format == WordFormat::kBf16Pair) {
    convert_as<uint16_t, uint16_t>(plan, input, items, words);
  } else if (plan.kernels.format == WordFormat::kByteQuad) {
    convert_as<int8_t, uint8_t>(plan, input, items, words);
  } else {
    convert_as<int8_t, int16_t>(plan, input, items, words);
  }
}

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace systolab {

HWY_EXPORT(convert_items);
HWY_EXPORT(pair_planes_for_target);

void pair_planes(const uint16_t* planes, int64_t plane, int64_t channels, int64_t width,
                 float* words) {
  HWY_DYNAMIC_DISPATCH(pair_planes_for_target)(planes, plane, channels, width, words);
}

void input_to_words(const DensePlan& plan, const Tensor& input, Tensor& words) {
  // An item is one pixel of a group in NHWC, and one plane of words in NCHW.
  const int64_t item_words =
      plan.problem.layout == Layout::kNhwc ? plan.group_words : plan.input.channel;
  split_among_threads(plan.problem.threads, words.size() / item_words,
                      [&](int /*thread*/, int64_t begin, int64_t end) {
                        HWY_DYNAMIC_DISPATCH(convert_items)
                        (plan, input, {begin, end}, words.bytes());
                      });
}

}  // namespace systolab
#endif
