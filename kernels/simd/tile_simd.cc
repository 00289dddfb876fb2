#include "kernels/simd/tile.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/tile_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {
namespace {

struct FloatByBf16Step : WholeWordStep<float, WordFormat::kFloatByBf16> {
  static constexpr int kRowLimit = 3;  // taller tiles are bound by arithmetic, not by the weights

  static HWY_INLINE Vector<float> load_weights(const std::byte* source) {
    return load_lanes(reinterpret_cast<const uint16_t*>(source));
  }
};

struct Int8PairStep : WholeWordStep<int32_t, WordFormat::kInt8Pair> {
  static constexpr int kRowLimit = FloatByBf16Step::kRowLimit;

  static HWY_INLINE Vector<int32_t> load_weights(const std::byte* source) {
    const auto* bytes = reinterpret_cast<const int8_t*>(source);
#if HWY_TARGET == HWY_SCALAR
    return Vector<int32_t>(bytes[1] * 65536 + static_cast<uint16_t>(int16_t{bytes[0]}));
#else
    const auto narrow = hn::LoadU(hn::Rebind<int8_t, Tag<int16_t>>(), bytes);
    return hn::BitCast(Tag<int32_t>(), hn::PromoteTo(Tag<int16_t>(), narrow));
#endif
  }
};

#if SYSTOLAB_X86_BITS >= 256
struct VnniStep : WholeWordStep<int32_t, WordFormat::kByteQuad> {
  static HWY_INLINE Vector<int32_t> apply(Vector<int32_t> input, Vector<int32_t> weights,
                                          Vector<int32_t> sum) {
    return vnni_dot(input, weights, sum);
  }
};

struct SignedVnniStep : VnniStep {
  static constexpr WordFormat kFormat = WordFormat::kSignedByteQuad;

  static HWY_INLINE Vector<int32_t> as_multiplied(Vector<int32_t> input) {
    return hn::Xor(input, hn::BitCast(Tag<int32_t>(), hn::Set(Tag<uint8_t>(), 0x80)));
  }
};
#endif

#if SYSTOLAB_X86_BITS == 512
struct Bf16Step : WholeWordStep<float, WordFormat::kBf16Pair> {
  static HWY_INLINE Vector<float> apply(Vector<float> input, Vector<float> weights,
                                        Vector<float> sum) {
    return bf16_dot(input, weights, sum);
  }
};
#endif

// Narrower vectors are filled by few filters as they are.
template <typename Step>
TileKernels tile_kernels_in(TileForm form) {
  if constexpr (SYSTOLAB_X86_BITS == 512) {
    if (form == TileForm::kTwoWords) return tile_kernels_of<InForm<Step, TileForm::kTwoWords>>();
  }
  if constexpr (std::is_same_v<typename Step::Lane, float>) {
    if (form == TileForm::kInPlace) return tile_kernels_of<InForm<Step, TileForm::kInPlace>>();
  }
  return tile_kernels_of<Step>();
}

}  // namespace

TileKernels select_tile_kernels(WordFormat format, TileForm form) {
  if (format == WordFormat::kFloat) {
    return tile_kernels_in<WholeWordStep<float, WordFormat::kFloat>>(form);
  }
  if (format == WordFormat::kFloatByBf16) return tile_kernels_of<FloatByBf16Step>();
  if (format == WordFormat::kInt8Pair) return tile_kernels_of<Int8PairStep>();
#if SYSTOLAB_X86_BITS >= 256
  if (format == WordFormat::kByteQuad) return tile_kernels_in<VnniStep>(form);
  if (format == WordFormat::kSignedByteQuad) return tile_kernels_in<SignedVnniStep>(form);
#endif
#if SYSTOLAB_X86_BITS == 512
  if (format == WordFormat::kBf16Pair) return tile_kernels_in<Bf16Step>(form);
#endif
  return tile_kernels_of<WholeWordStep<int32_t, WordFormat::kInt16Pair>>();
}

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace systolab {

HWY_EXPORT(select_tile_kernels);

TileKernels tile_kernels(WordFormat format, TileForm form) {
  return HWY_DYNAMIC_DISPATCH(select_tile_kernels)(format, form);
}

}  // namespace systolab
#endif
