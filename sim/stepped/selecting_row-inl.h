// One row of PEs that each select an input from a block, by their own weight's index. They obey the
// same controls as dense PEs. A block may be too large for the CPU's registers, so it stays in
// memory.
#if defined(SYSTOLAB_SIM_STEPPED_SELECTING_ROW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SYSTOLAB_SIM_STEPPED_SELECTING_ROW_INL_H
#undef SYSTOLAB_SIM_STEPPED_SELECTING_ROW_INL_H
#else
#define SYSTOLAB_SIM_STEPPED_SELECTING_ROW_INL_H
#endif

#include "sim/stepped/pe_parts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {

template <typename T>
struct SelectingRow : PeParts<T> {
  using Parts = PeParts<T>;
  using Parts::multiply_add, Parts::row, Parts::select;
  using typename Parts::Control, typename Parts::ControlTag, typename Parts::Tag,
      typename Parts::Vector;

  static HWY_INLINE Vector selected(const T* block, int64_t stride, int64_t length, Vector index) {
    Vector input = hn::LoadU(Tag(), block), place = hn::Zero(Tag());
    for (int64_t i = 1; i < length; ++i) {
      place = hn::Add(place, hn::Set(Tag(), T{1}));
      input = hn::IfThenElse(hn::Eq(index, place), hn::LoadU(Tag(), block + i * stride), input);
    }
    return input;
  }

  // `step` is a copy, which the stores can't alias, and only its first strip is run.
  static void pass_sums_down(const StripStep step, int at) {
    const auto lanes = static_cast<int64_t>(hn::Lanes(Tag()));
    const int64_t planes = step.inputs_on_top ? step.block : 2;
    const StripRegisters& strip = step.strips[0];
    T* const held = static_cast<T*>(strip.held) + at * planes * lanes;
    T* const second = static_cast<T*>(strip.second) + at * planes * lanes;
    const T* left = static_cast<const T*>(step.left) + at * step.left_stride;
    const int64_t input_stride = step.inputs_on_top ? lanes : step.left_plane_stride;
    const int64_t slot_stride = step.inputs_on_top ? step.left_plane_stride : lanes;
    for (int64_t tick = 0; tick < step.ticks; ++tick, ++left) {
      const int64_t wave = (tick - at) * lanes;
      const auto swaps = hn::Eq(hn::LoadU(ControlTag(), step.exchange_row + tick), row(at));
      if (!hn::AllFalse(ControlTag(), swaps)) {
        for (int64_t i = 0; i < planes * lanes; i += lanes) {
          hn::Store(select(swaps, hn::Load(Tag(), second + i), hn::Load(Tag(), held + i)), Tag(),
                    held + i);
        }
      }
      const Control shift_step = hn::LoadU(ControlTag(), step.shift_step + tick);
      const auto shifts = Parts::template shifts_row<false>(shift_step, row(at));
      if (!hn::AllFalse(ControlTag(), shifts)) {
        const T* cell = static_cast<T*>(strip.second_stream) + wave;
        for (int64_t i = 0; i < planes * lanes; i += lanes, cell += step.stream_plane_stride) {
          hn::Store(select(shifts, hn::Load(Tag(), cell), hn::Load(Tag(), second + i)), Tag(),
                    second + i);
        }
      }
      const T* slot = step.inputs_on_top ? left : held;
      const Vector input = selected(step.inputs_on_top ? held : left, input_stride, step.block,
                                    hn::LoadU(Tag(), slot + slot_stride));
      T* const sum = static_cast<T*>(strip.down_stream) + wave;
      const Vector from_above = at > 0 ? hn::Load(Tag(), sum) : hn::Zero(Tag());
      hn::Store(multiply_add(input, hn::LoadU(Tag(), slot), from_above), Tag(), sum);
    }
  }

  static void add_to_sums(const StripStep step, int at) {
    const auto lanes = static_cast<int64_t>(hn::Lanes(Tag()));
    const StripRegisters& strip = step.strips[0];
    T* const held = static_cast<T*>(strip.held) + at * lanes;
    T* const second = static_cast<T*>(strip.second) + at * lanes;
    const T* left = static_cast<const T*>(step.left) + at * step.left_stride;
    Vector sum = hn::Load(Tag(), held), parked = hn::Load(Tag(), second);
    for (int64_t tick = 0; tick < step.ticks; ++tick) {
      const int64_t wave = (tick - at) * lanes;
      const T* slot = static_cast<T*>(strip.down_stream) + wave;
      const Vector index = hn::Load(Tag(), slot + step.stream_plane_stride);
      sum = multiply_add(selected(left + tick, step.left_plane_stride, step.block, index),
                         hn::Load(Tag(), slot), sum);
      T* const shifted = static_cast<T*>(strip.second_stream) + wave;
      const auto shifts = Parts::template shifts_row<true>(
          hn::LoadU(ControlTag(), step.shift_step + tick), row(at));
      parked = select(shifts, hn::Load(Tag(), shifted), parked);
      const auto parks = hn::Eq(hn::LoadU(ControlTag(), step.exchange_row + tick), row(at));
      parked = select(parks, sum, parked);
      sum = select(parks, hn::Zero(Tag()), sum);
      hn::Store(parked, Tag(), shifted);
    }
    hn::Store(sum, Tag(), held);
    hn::Store(parked, Tag(), second);
  }
};

template <typename T, bool HoldsSums>
void advance_selecting_strips(const StripStep& all) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(hn::ScalableTag<T>()));
  for (int64_t strip = 0; strip < all.strip_count; ++strip) {
    StripStep step = all;
    step.strips[0] = all.strips[strip];
    step.left = static_cast<const T*>(all.left) - strip * lanes;
    step.shift_step -= strip * lanes;
    step.exchange_row -= strip * lanes;
    for (int row = 0; row < step.rows; ++row) {
      (HoldsSums ? SelectingRow<T>::add_to_sums : SelectingRow<T>::pass_sums_down)(step, row);
    }
  }
}

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
