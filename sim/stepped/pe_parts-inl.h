// What every kind of PE is made of.
#if defined(SYSTOLAB_SIM_STEPPED_PE_PARTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SYSTOLAB_SIM_STEPPED_PE_PARTS_INL_H
#undef SYSTOLAB_SIM_STEPPED_PE_PARTS_INL_H
#else
#define SYSTOLAB_SIM_STEPPED_PE_PARTS_INL_H
#endif

#include <hwy/highway.h>

#include "sim/stepped/pe_kernel.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
struct PeParts {
  using Tag = hn::ScalableTag<T>;
  using ControlTag = hn::RebindToSigned<Tag>;
  using Vector = hn::Vec<Tag>;
  using Control = hn::Vec<ControlTag>;

  // GCC would load it again for each use, and an unaligned load may take two turns.
  static HWY_INLINE Vector load_once(const T* source) {
    Vector value = hn::LoadU(Tag(), source);
#if HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128
    asm("" : "+v"(value.raw));
#endif
    return value;
  }

  static HWY_INLINE Vector multiply_add(Vector a, Vector b, Vector sum) {
    if constexpr (hwy::IsFloat<T>()) {
      return hn::MulAdd(a, b, sum);
    } else {
      return hn::Add(hn::Mul(a, b), sum);
    }
  }

  static HWY_INLINE Control row(int index) { return hn::Set(ControlTag(), index); }

  // Step j of a shift-out moves the rows below j; those above may hold the next fold's sums.
  // Step j of a load reaches rows 0 to j; the rows below still hold the tile before.
  template <bool HoldsSums>
  static HWY_INLINE hn::Mask<ControlTag> shifts_row(Control shift_step, Control at) {
    if constexpr (HoldsSums) return hn::Lt(shift_step, at);
    return hn::Gt(hn::Add(shift_step, row(1)), at);  // kNoSignal wraps round to the least
  }

  static HWY_INLINE Vector select(hn::Mask<ControlTag> mask, Vector yes, Vector no) {
    return hn::IfThenElse(hn::RebindMask(Tag(), mask), yes, no);
  }
};

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
