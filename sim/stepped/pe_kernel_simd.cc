#include "systolab/sim/stepped/pe_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "systolab/sim/stepped/pe_kernel_simd.cc"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Three registers for each row of a band must fit in the CPU's, with a few to spare.
constexpr int kBandRows = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 8 : 4;

template <typename T, int Rows>
class Band {
 public:
  using Tag = hn::ScalableTag<T>;
  using ControlTag = hn::RebindToSigned<Tag>;
  using Vector = hn::Vec<Tag>;
  using Control = hn::Vec<ControlTag>;

  template <bool HoldsSums>
  static void advance(const StripStep& strip, int64_t first_row) {
    const StripStep step = strip;  // a copy, which the stores below can't alias
    const auto lanes = static_cast<int64_t>(hn::Lanes(Tag()));
    const Control top_row = hn::Set(ControlTag(), static_cast<int32_t>(first_row));
    const T* left = static_cast<const T*>(step.left) + first_row * step.left_stride;
    T* down_stream = static_cast<T*>(step.down_stream);
    T* second_stream = static_cast<T*>(step.second_stream);

    Band band;
    band.load(step, first_row * lanes);
    for (int64_t tick = 0; tick < step.ticks; ++tick) {
      const Edge edge{left + tick,
                      step.left_stride,
                      exchange(down_stream + tick * lanes, band.down_[Rows - 1]),
                      exchange(second_stream + tick * lanes, band.second_[Rows - 1]),
                      hn::Sub(hn::LoadU(ControlTag(), step.shift_step + tick), top_row),
                      hn::Sub(hn::LoadU(ControlTag(), step.exchange_row + tick), top_row)};
      if constexpr (HoldsSums) {
        band.tick_holding_sums(edge);
      } else {
        band.tick_holding_operands(edge, static_cast<int32_t>(step.rows - first_row));
      }
    }
    band.store(step, first_row * lanes);
  }

 private:
  // What reaches the band in one tick. The controls count rows from the band's top.
  struct Edge {
    const T* left;
    int64_t left_stride;
    Vector down, second;
    Control shift_step, exchange_row;
  };

  static HWY_INLINE Vector exchange(T* cell, Vector leaving) {
    const Vector arriving = hn::Load(Tag(), cell);
    hn::Store(leaving, Tag(), cell);
    return arriving;
  }

  static HWY_INLINE Vector multiply_add(Vector a, Vector b, Vector sum) {
    if constexpr (hwy::IsFloat<T>()) {
      return hn::MulAdd(a, b, sum);
    } else {
      return hn::Add(hn::Mul(a, b), sum);
    }
  }

  static HWY_INLINE Control row(int index) { return hn::Set(ControlTag(), index); }

  static HWY_INLINE Vector select(hn::Mask<ControlTag> mask, Vector yes, Vector no) {
    return hn::IfThenElse(hn::RebindMask(Tag(), mask), yes, no);
  }

  static HWY_INLINE bool any(hn::Mask<ControlTag> mask) {
    return !hn::AllFalse(ControlTag(), mask);
  }

  static HWY_INLINE bool names_a_row_here(Control index) {
    return any(hn::Eq(hn::And(index, row(~(Rows - 1))), row(0)));
  }

  // ws and is. Rows go from the bottom up, so that each reads the row above before it changes.
  HWY_INLINE void tick_holding_operands(const Edge& edge, int32_t rows_from_here) {
    if (names_a_row_here(edge.exchange_row)) {
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r) {
        held_[r] = select(hn::Eq(edge.exchange_row, row(r)), second_[r], held_[r]);
      }
    }
    // Step j of a load reaches rows 0 to j; the rows below still hold the tile before.
    const auto loading = hn::Lt(edge.shift_step, row(rows_from_here));
    if (any(hn::And(loading, hn::Gt(edge.shift_step, row(-1))))) {
      const Control step = hn::IfThenElse(loading, edge.shift_step, row(-1));
#pragma GCC unroll 8
      for (int r = Rows - 1; r >= 0; --r) {
        second_[r] =
            select(hn::Gt(step, row(r - 1)), r > 0 ? second_[r - 1] : edge.second, second_[r]);
      }
    }
#pragma GCC unroll 8
    for (int r = Rows - 1; r >= 0; --r) {
      down_[r] = multiply_add(hn::LoadU(Tag(), edge.left + r * edge.left_stride), held_[r],
                              r > 0 ? down_[r - 1] : edge.down);
    }
  }

  // os
  HWY_INLINE void tick_holding_sums(const Edge& edge) {
#pragma GCC unroll 8
    for (int r = Rows - 1; r >= 0; --r) {
      down_[r] = r > 0 ? down_[r - 1] : edge.down;
      held_[r] =
          multiply_add(hn::LoadU(Tag(), edge.left + r * edge.left_stride), down_[r], held_[r]);
    }
    // Step j of a shift-out moves the rows below j; those above may hold the next fold's sums.
    if (any(hn::Lt(edge.shift_step, row(Rows - 1)))) {
#pragma GCC unroll 8
      for (int r = Rows - 1; r >= 0; --r) {
        second_[r] = select(hn::Lt(edge.shift_step, row(r)), r > 0 ? second_[r - 1] : edge.second,
                            second_[r]);
      }
    }
    if (names_a_row_here(edge.exchange_row)) {
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r) {
        const auto parks = hn::Eq(edge.exchange_row, row(r));
        second_[r] = select(parks, held_[r], second_[r]);
        held_[r] = select(parks, hn::Zero(Tag()), held_[r]);
      }
    }
  }

  HWY_INLINE void load(const StripStep& step, int64_t offset) {
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const int64_t at = offset + r * static_cast<int64_t>(hn::Lanes(Tag()));
      down_[r] = hn::Load(Tag(), static_cast<const T*>(step.moving_down) + at);
      held_[r] = hn::Load(Tag(), static_cast<const T*>(step.held) + at);
      second_[r] = hn::Load(Tag(), static_cast<const T*>(step.second) + at);
    }
  }

  HWY_INLINE void store(const StripStep& step, int64_t offset) const {
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const int64_t at = offset + r * static_cast<int64_t>(hn::Lanes(Tag()));
      hn::Store(down_[r], Tag(), static_cast<T*>(step.moving_down) + at);
      hn::Store(held_[r], Tag(), static_cast<T*>(step.held) + at);
      hn::Store(second_[r], Tag(), static_cast<T*>(step.second) + at);
    }
  }

  Vector down_[Rows], held_[Rows], second_[Rows];
};

template <typename T, bool HoldsSums>
void advance_strip(const StripStep& step) {
  int64_t row = 0;
  for (; row + kBandRows <= step.rows; row += kBandRows) {
    Band<T, kBandRows>::template advance<HoldsSums>(step, row);
  }
  for (; row < step.rows; ++row) Band<T, 1>::template advance<HoldsSums>(step, row);
}

}  // namespace

PeKernel pe_kernel_for_target(DType operands, bool holds_sums) {
  const auto for_floats = holds_sums ? advance_strip<float, true> : advance_strip<float, false>;
  const auto for_ints = holds_sums ? advance_strip<int32_t, true> : advance_strip<int32_t, false>;
  return {operands == DType::kF32 ? for_floats : for_ints,
          static_cast<int64_t>(hn::Lanes(hn::ScalableTag<float>())), hwy::TargetName(HWY_TARGET)};
}

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace systolab {

HWY_EXPORT(pe_kernel_for_target);

PeKernel pe_kernel(DType operands, bool holds_sums) {
  return HWY_DYNAMIC_DISPATCH(pe_kernel_for_target)(operands, holds_sums);
}

}  // namespace systolab
#endif
