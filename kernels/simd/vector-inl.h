// The vocabulary that the kernels share. Like every -inl.h it is compiled once for each target.
#if defined(SYSTOLAB_KERNELS_SIMD_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SYSTOLAB_KERNELS_SIMD_VECTOR_INL_H
#undef SYSTOLAB_KERNELS_SIMD_VECTOR_INL_H
#else
#define SYSTOLAB_KERNELS_SIMD_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

#include "kernels/tensor/tensor.h"

// An array of vectors lives in registers only if every loop over it is unrolled.
#undef SYSTOLAB_UNROLL
#ifdef __SANITIZE_ADDRESS__
#define SYSTOLAB_UNROLL
#else
#define SYSTOLAB_UNROLL _Pragma("GCC unroll 32")
#endif

// Of the vectors of an x86 target, which has several names for each width. 0 on other CPUs.
#undef SYSTOLAB_X86_BITS
#if !HWY_ARCH_X86 || HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
#define SYSTOLAB_X86_BITS 0
#else
#define SYSTOLAB_X86_BITS (8 * HWY_MAX_BYTES)
#endif

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;
template <typename T>
using Vector = hn::Vec<Tag<T>>;

template <typename Operand>
using SumOf = std::conditional_t<std::is_same_v<Operand, int8_t>, int32_t, float>;

// Calls `visit` with a zero of the type of a kernel's operands: float, int8_t, or uint16_t for
// bf16.
template <typename Visitor>
decltype(auto) visit_operands(DType dtype, Visitor&& visit) {
  if (dtype == DType::kBf16) return visit(uint16_t{});
  if (is_float(dtype)) return visit(float{});
  return visit(int8_t{});
}

inline constexpr int64_t kLanes = hn::MaxLanes(Tag<float>());  // of 32 bits
inline constexpr int kRegisters = SYSTOLAB_X86_BITS == 512 || HWY_ARCH_ARM_A64 ? 32 : 16;

// Makes the compiler forget where `vector` came from, so it can't reload, hoist or merge it.
template <typename V>
HWY_INLINE void hold_in_register(V& vector) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  asm volatile("" : "+m"(vector));
#elif HWY_ARCH_X86
  asm volatile("" : "+v"(vector.raw));
#else
  asm volatile("" : "+w"(vector.raw));
#endif
}

// The same for an address or an index, which the compiler would trade for several others.
template <typename T>
HWY_INLINE void keep_as_written(T& scalar) {
  asm("" : "+r"(scalar));
}

// An address and no pointer, because it may lie past the end of a buffer.
HWY_INLINE void prefetch_to_level2(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(*-no-int-to-ptr)
}

// Leaves all memory past `count` lanes alone, since another thread may own it.
template <typename T>
HWY_INLINE void store_first(int64_t count, Vector<T> vector, T* target) {
  const Tag<T> d;
  if (HWY_LIKELY(count >= kLanes)) return hn::StoreU(vector, d, target);
#if SYSTOLAB_X86_BITS >= 256
  hn::BlendedStore(vector, hn::FirstN(d, static_cast<size_t>(count)), d, target);
#else
  T lanes[kLanes];
  hn::StoreU(vector, d, lanes);
  std::memcpy(target, lanes, static_cast<size_t>(count) * sizeof(T));
#endif
}

// The same where `count` is often short, in more code. AMD microcodes AVX2's masked store.
template <typename T>
HWY_INLINE void store_in_pieces(int64_t count, Vector<T> vector, T* target) {
#if SYSTOLAB_X86_BITS == 256
  if (HWY_LIKELY(count >= kLanes)) return hn::StoreU(vector, Tag<T>(), target);
  const hn::Full128<T> half;
  auto rest = hn::LowerHalf(half, vector);
  if (count & 4) {
    hn::StoreU(rest, half, target);
    rest = hn::UpperHalf(half, vector);
  }
  if (count & 2) {
    hn::StoreU(hn::LowerHalf(rest), hn::Full64<T>(), target + (count & 4));
    rest = hn::ShiftRightLanes<2>(half, rest);
  }
  if (count & 1) target[count - 1] = hn::GetLane(rest);
#else
  store_first(count, vector, target);
#endif
}

// A lane for each element of `source`: floats as they are, bf16 as floats, and int8 as int32.
HWY_INLINE Vector<float> load_lanes(const float* source) { return hn::LoadU(Tag<float>(), source); }
HWY_INLINE Vector<float> load_lanes(const uint16_t* source) {
  const Tag<uint32_t> d;
  const auto halves = hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint16_t, Tag<uint32_t>>(), source));
  return hn::BitCast(Tag<float>(), hn::ShiftLeft<16>(halves));
}
HWY_INLINE Vector<int32_t> load_lanes(const int8_t* source) {
  const Tag<int32_t> d;
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<int8_t, Tag<int32_t>>(), source));
}

// For kernels that multiply int8 as floats.
template <typename Operand>
HWY_INLINE Vector<float> load_floats(const Operand* source) {
  if constexpr (std::is_same_v<Operand, int8_t>) {
    return hn::ConvertTo(Tag<float>(), load_lanes(source));
  } else {
    return load_lanes(source);
  }
}

template <typename Sum>
HWY_INLINE Vector<Sum> as_sums(Vector<float> sums) {
  if constexpr (std::is_same_v<Sum, float>) {
    return sums;
  } else {
    return hn::NearestInt(sums);
  }
}

// The ReLU of an epilogue.
template <typename V>
HWY_INLINE V rectified(V sums) {
  V zero = hn::Zero(hn::DFromV<V>());
#if SYSTOLAB_X86_BITS == 256
  // GCC would keep a plain zero in a register across the loops, and spill a full tile's sums.
  asm volatile("vpxor %0, %0, %0" : "=x"(zero.raw));
#endif
  return hn::Max(zero, sums);
}

// sum + a * b, where an integer lane holds two int16 and gains both products. It can't saturate.
HWY_INLINE Vector<float> multiply_add(Vector<float> a, Vector<float> b, Vector<float> sum) {
  return hn::MulAdd(a, b, sum);
}
HWY_INLINE void add_product(Vector<float> a, Vector<float> b, Vector<float>& sum) {
#if SYSTOLAB_X86_BITS >= 256
  // Left to choose the instruction's form and place, GCC moves sums about and runs out of
  // registers.
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
#else
  sum = hn::MulAdd(a, b, sum);
#endif
}
HWY_INLINE Vector<int32_t> multiply_add(Vector<int32_t> a, Vector<int32_t> b, Vector<int32_t> sum) {
#if HWY_TARGET == HWY_SCALAR
  const int32_t low = static_cast<int16_t>(a.raw) * static_cast<int16_t>(b.raw);
  return Vector<int32_t>(sum.raw + low + (a.raw >> 16) * (b.raw >> 16));
#else
  const Tag<int32_t> d;
  const Tag<int16_t> halves;
  auto upper = hn::Zero(d);
  const auto lower = hn::ReorderWidenMulAccumulate(d, hn::BitCast(halves, a),
                                                   hn::BitCast(halves, b), hn::Zero(d), upper);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(lower, upper));
#endif
}

#if SYSTOLAB_X86_BITS >= 256
// Adds to each lane of `sum` four products of unsigned by signed bytes. Only if has_vnni(). In
// assembly, because the intrinsic would need every caller compiled for one more target.
HWY_INLINE Vector<int32_t> vnni_dot(Vector<int32_t> unsigned_bytes, Vector<int32_t> signed_bytes,
                                    Vector<int32_t> sum) {
#if SYSTOLAB_X86_BITS == 512
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(unsigned_bytes.raw), "v"(signed_bytes.raw));
#else
  asm("%{vex%} vpdpbusd %2, %1, %0"
      : "+x"(sum.raw)
      : "x"(unsigned_bytes.raw), "x"(signed_bytes.raw));
#endif
  return sum;
}
#endif

#if SYSTOLAB_X86_BITS == 512
// Adds to each lane of `sum` the products of its two bf16. Only if has_bf16().
HWY_INLINE Vector<float> bf16_dot(Vector<float> a, Vector<float> b, Vector<float> sum) {
  asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
}
#endif

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
