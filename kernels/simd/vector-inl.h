// The vocabulary that the kernels share. Like every -inl.h it is compiled once for each target.
#if defined(SYSTOLAB_KERNELS_SIMD_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SYSTOLAB_KERNELS_SIMD_VECTOR_INL_H
#undef SYSTOLAB_KERNELS_SIMD_VECTOR_INL_H
#else
#define SYSTOLAB_KERNELS_SIMD_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

// An array of vectors lives in registers only if every loop over it is unrolled.
#undef SYSTOLAB_UNROLL
#ifdef __SANITIZE_ADDRESS__
#define SYSTOLAB_UNROLL
#else
#define SYSTOLAB_UNROLL _Pragma("GCC unroll 32")
#endif

#undef SYSTOLAB_HAS_VNNI
#define SYSTOLAB_HAS_VNNI (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2)

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;
template <typename T>
using Vector = hn::Vec<Tag<T>>;

inline constexpr int64_t kLanes = hn::MaxLanes(Tag<float>());  // of 32 bits
inline constexpr int kRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;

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

#if SYSTOLAB_HAS_VNNI
// Adds to each lane of `sum` four products of unsigned by signed bytes. Only if has_vnni(). In
// assembly, because the intrinsic would need every caller compiled for one more target.
HWY_INLINE Vector<int32_t> vnni_dot(Vector<int32_t> unsigned_bytes, Vector<int32_t> signed_bytes,
                                    Vector<int32_t> sum) {
#if HWY_TARGET == HWY_AVX3
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(unsigned_bytes.raw), "v"(signed_bytes.raw));
#else
  asm("%{vex%} vpdpbusd %2, %1, %0"
      : "+x"(sum.raw)
      : "x"(unsigned_bytes.raw), "x"(signed_bytes.raw));
#endif
  return sum;
}
#endif

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
