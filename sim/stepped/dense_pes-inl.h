// Dense PEs, as pe_kernel.h describes. A few waves at a time go down a band of rows, and stay in
// the CPU's registers meanwhile.
#if defined(SYSTOLAB_SIM_STEPPED_DENSE_PES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SYSTOLAB_SIM_STEPPED_DENSE_PES_INL_H
#undef SYSTOLAB_SIM_STEPPED_DENSE_PES_INL_H
#else
#define SYSTOLAB_SIM_STEPPED_DENSE_PES_INL_H
#endif

#include <algorithm>
#include <utility>

#include "sim/stepped/pe_parts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {

inline constexpr int64_t kBandRows = 32;  // their registers and windows stay in the first cache
inline constexpr int kCpuRegisters = HWY_MAX_BYTES == 64 || HWY_ARCH_ARM_A64 ? 32 : 16;

struct Range {
  int64_t begin, end;
};

// The waves that meet a control in a band: each of its spans, with `begin` and `end` added.
struct Signal {
  // Waves are asked about in order. Lowers `until` to where the answer may change.
  bool is_on(int64_t wave, int64_t& until) {
    while (span->first + span->count + end <= wave) ++span;
    const bool on = span->first + begin <= wave;
    until = std::min(until, span->first + (on ? span->count + end : begin));
    return on;
  }

  template <typename Advance>
  void where_on(Range waves, Advance advance) {
    for (int64_t until = waves.end; waves.begin < waves.end;
         waves.begin = std::exchange(until, waves.end)) {
      if (is_on(waves.begin, until)) advance(Range{waves.begin, until});
    }
  }

  const Ticks* span;
  int64_t begin, end;
};

// Only an exchange joins the PEs' arithmetic to their second registers, so at other times the two
// are stepped apart.
enum class Part { kArithmetic, kShift, kAll };

// Strip s runs s * lanes waves ahead of the numbers used here. It then sees just what the first
// strip sees, which is loaded once for all.
template <typename T, bool HoldsSums, Part kPart>
struct DensePes : PeParts<T> {
  using Parts = PeParts<T>;
  using Parts::multiply_add, Parts::select;
  using typename Parts::Control, typename Parts::ControlTag, typename Parts::Tag,
      typename Parts::Vector;

  static constexpr bool kMultiplies = kPart != Part::kShift, kShifts = kPart != Part::kArithmetic;

  static int64_t lanes() { return static_cast<int64_t>(hn::Lanes(Tag())); }

  static void advance(const StripStep& step, Range rows, Range waves) {
    const int64_t past_the_whole = step.ticks - (rows.end - 1) - (step.strip_count - 1) * lanes();
    Range whole{std::clamp(-rows.begin, waves.begin, waves.end), 0};
    whole.end = std::clamp(past_the_whole, whole.begin, waves.end);
    advance_in_part(step, rows, {waves.begin, whole.begin});
    constexpr int kAtOnce = kCpuRegisters / 4 * (kMultiplies ? kShifts ? 1 : 3 : 2);
    if (step.strip_count == 1) {
      advance_wholly<1, kAtOnce>(step, rows, whole);
    } else {
      advance_wholly<kMaxStripsAtOnce, kAtOnce / kMaxStripsAtOnce>(step, rows, whole);
    }
    advance_in_part(step, rows, {whole.end, waves.end});
  }

 private:
  // Waves that are inside the band as the ticks begin or end.
  static void advance_in_part(const StripStep& step, Range rows, Range waves) {
    for (int64_t wave = waves.begin; wave < waves.end; ++wave) {
      for (int64_t strip = 0; strip < step.strip_count; ++strip) {
        const int64_t entered = wave + strip * lanes();
        const Range reached{std::max(rows.begin, -entered),
                            std::min(rows.end, step.ticks - entered)};
        if (reached.begin < reached.end) go_down<1, 1>(step, strip, reached, wave);
      }
    }
  }

  template <int Strips, int Waves>
  static void advance_wholly(const StripStep& step, Range rows, Range waves) {
    for (; waves.end - waves.begin >= Waves; waves.begin += Waves) {
      go_down<Strips, Waves>(step, 0, rows, waves.begin);
    }
    if constexpr (Waves > 1) advance_wholly<Strips, Waves / 2>(step, rows, waves);
  }

  template <int Strips, int Waves>
  static HWY_INLINE void go_down(const StripStep& step, int64_t first_strip, Range rows,
                                 int64_t first_wave) {
    T *helds[Strips], *seconds[Strips], *down_cells[Strips], *second_cells[Strips];
    Vector down[Strips][Waves], shifted[Strips][Waves];
#pragma GCC unroll 2
    for (int s = 0; s < Strips; ++s) {
      const StripRegisters& strip = step.strips[first_strip + s];
      const int64_t cell = (first_wave + (first_strip + s) * lanes()) * lanes();
      helds[s] = static_cast<T*>(strip.held);
      seconds[s] = static_cast<T*>(strip.second);
      down_cells[s] = static_cast<T*>(strip.down_stream) + cell;
      second_cells[s] = static_cast<T*>(strip.second_stream) + cell;
#pragma GCC unroll 24
      for (int w = 0; w < Waves; ++w) {
        down[s][w] = HoldsSums || rows.begin > 0 ? hn::Load(Tag(), down_cells[s] + w * lanes())
                                                 : hn::Zero(Tag());
        if constexpr (kShifts) shifted[s][w] = hn::Load(Tag(), second_cells[s] + w * lanes());
      }
    }

    const int64_t left_pitch = step.left_stride + 1;  // a row down is a tick later
    const T* left = static_cast<const T*>(step.left) + first_wave + rows.begin * left_pitch;
    const int32_t* const shift_steps = step.shift_step + first_wave;
    const int32_t* const exchange_rows = step.exchange_row + first_wave;
    Control row = Parts::row(static_cast<int>(rows.begin));
    for (int64_t r = rows.begin; r < rows.end; ++r, left += left_pitch) {
      Vector held[Strips], second[Strips];
#pragma GCC unroll 2
      for (int s = 0; s < Strips; ++s) {
        held[s] = hn::Load(Tag(), helds[s] + r * lanes());
        if constexpr (kShifts) second[s] = hn::Load(Tag(), seconds[s] + r * lanes());
      }
#pragma GCC unroll 24
      for (int w = 0; w < Waves; ++w) {
        const Vector moving_right = kMultiplies ? Parts::load_once(left + w) : hn::Zero(Tag());
        const Control shift_step = hn::LoadU(ControlTag(), shift_steps + r + w);
        const auto exchanges = hn::Eq(hn::LoadU(ControlTag(), exchange_rows + r + w), row);
        const auto shifts = Parts::template shifts_row<HoldsSums>(shift_step, row);
#pragma GCC unroll 2
        for (int s = 0; s < Strips; ++s) {
          if constexpr (HoldsSums && kMultiplies)
            held[s] = multiply_add(moving_right, down[s][w], held[s]);
          if constexpr (!HoldsSums && kPart == Part::kAll) {
            held[s] = select(exchanges, second[s], held[s]);
          }
          if constexpr (kShifts) second[s] = select(shifts, shifted[s][w], second[s]);
          if constexpr (HoldsSums && kPart == Part::kAll) {
            second[s] = select(exchanges, held[s], second[s]);
            held[s] = select(exchanges, hn::Zero(Tag()), held[s]);
          }
          if constexpr (kShifts) shifted[s][w] = second[s];
          if constexpr (!HoldsSums && kMultiplies)
            down[s][w] = multiply_add(moving_right, held[s], down[s][w]);
        }
      }
#pragma GCC unroll 2
      for (int s = 0; s < Strips; ++s) {
        if constexpr (HoldsSums ? kMultiplies : kPart == Part::kAll) {
          hn::Store(held[s], Tag(), helds[s] + r * lanes());
        }
        if constexpr (kShifts) hn::Store(second[s], Tag(), seconds[s] + r * lanes());
      }
      row = hn::Add(row, Parts::row(1));
    }

#pragma GCC unroll 2
    for (int s = 0; s < Strips; ++s) {
#pragma GCC unroll 24
      for (int w = 0; w < Waves; ++w) {
        if constexpr (!HoldsSums && kMultiplies)
          hn::Store(down[s][w], Tag(), down_cells[s] + w * lanes());
        if constexpr (kShifts) hn::Store(shifted[s][w], Tag(), second_cells[s] + w * lanes());
      }
    }
  }
};

template <typename T, bool HoldsSums>
void advance_dense_strips(const StripStep& step) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(hn::ScalableTag<T>()));
  const int64_t first_lane = -step.first_col_tick, last_lane = first_lane + lanes - 1;
  for (int64_t top = 0; top < step.rows; top += kBandRows) {
    const Range rows{top, std::min(top + kBandRows, step.rows)};
    // A sum that shifts out joins the wave that was in its row in the tick before the shift.
    Signal shifts{step.shifts, first_lane - (HoldsSums ? rows.end : 0),
                  last_lane - (HoldsSums ? step.rows : top)};
    Signal exchanges{step.exchanges, first_lane, last_lane};
    Signal streams{step.streams, first_lane, last_lane};
    for (int64_t wave = 1 - rows.end - (step.strip_count - 1) * lanes; wave < step.ticks - top;) {
      int64_t until = step.ticks - top;
      if (exchanges.is_on(wave, until)) {
        DensePes<T, HoldsSums, Part::kAll>::advance(step, rows, {wave, until});
      } else {
        streams.where_on({wave, until}, [&](Range waves) HWY_ATTR {
          DensePes<T, HoldsSums, Part::kArithmetic>::advance(step, rows, waves);
        });
        shifts.where_on({wave, until}, [&](Range waves) HWY_ATTR {
          DensePes<T, HoldsSums, Part::kShift>::advance(step, rows, waves);
        });
      }
      wave = until;
    }
  }
}

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
