// Dense PEs, as pe_kernel.h describes. A few waves at a time go down a band of rows, and stay in
// the CPU's registers meanwhile.
#if defined(SYSTOLAB_SIM_STEPPED_DENSE_PES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SYSTOLAB_SIM_STEPPED_DENSE_PES_INL_H
#undef SYSTOLAB_SIM_STEPPED_DENSE_PES_INL_H
#else
#define SYSTOLAB_SIM_STEPPED_DENSE_PES_INL_H
#endif

#include <algorithm>

#include "sim/stepped/pe_parts-inl.h"
#include "sim/stepped/wave_signal.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {

inline constexpr int64_t kBandRows = 32;  // their registers and windows stay in the first cache
inline constexpr int kCpuRegisters = HWY_MAX_BYTES == 64 || HWY_ARCH_ARM_A64 ? 32 : 16;

// Only an exchange joins the PEs' arithmetic to their second registers, so at other times the two
// are stepped apart.
enum Part { kArithmetic = 1, kShift = 2, kExchange = 4 };

// Strip s runs s * lanes waves ahead of the numbers used here. It then sees just what the first
// strip sees, which is loaded once for all.
template <typename T, bool HoldsSums, int kParts>
struct DensePes : PeParts<T> {
  using Parts = PeParts<T>;
  using Parts::multiply_add, Parts::select;
  using typename Parts::Control, typename Parts::ControlTag, typename Parts::Tag,
      typename Parts::Vector;

  static constexpr bool kMultiplies = kParts & kArithmetic, kShifts = kParts & kShift,
                        kExchanges = kParts & kExchange;

  static int64_t lanes() { return static_cast<int64_t>(hn::Lanes(Tag())); }

  static void advance(const StripStep& step, Interval rows, Interval waves) {
    if (rows.begin == rows.end) return;
    const int64_t past_the_whole = step.ticks - (rows.end - 1) - (step.strip_count - 1) * lanes();
    Interval whole{std::clamp(-rows.begin, waves.begin, waves.end), 0};
    whole.end = std::clamp(past_the_whole, whole.begin, waves.end);
    advance_in_part(step, rows, {waves.begin, whole.begin});
    if (step.strip_count == 1) {
      advance_wholly<1, kAtOnce>(step, rows, whole);
    } else {
      advance_wholly<kMaxStripsAtOnce, kAtOnce / kMaxStripsAtOnce>(step, rows, whole);
    }
    advance_in_part(step, rows, {whole.end, waves.end});
  }

 private:
  // The vectors of waves that fit in the CPU's registers. With all three parts, each takes two.
  static constexpr int kQuarters = kParts == kArithmetic ? 3 : kMultiplies && kShifts ? 1 : 2;
  static constexpr int kAtOnce = kCpuRegisters / 4 * kQuarters;

  // What a row hears in one tick.
  struct FromTheLeft {
    Vector value;
    hn::Mask<ControlTag> shifts, exchanges;
  };

  // One tick of a vector of PEs. `down` and `shifted` come from the row above, and go on below.
  static HWY_INLINE void update(const FromTheLeft& left, Vector& held, Vector& second, Vector& down,
                                Vector& shifted) {
    if constexpr (HoldsSums) {
      if constexpr (kMultiplies) held = multiply_add(left.value, down, held);
      if constexpr (kShifts) second = select(left.shifts, shifted, second);
      if constexpr (kExchanges) second = select(left.exchanges, held, second);
      if constexpr (kExchanges) held = select(left.exchanges, hn::Zero(Tag()), held);
    } else {
      if constexpr (kExchanges) held = select(left.exchanges, second, held);
      if constexpr (kShifts) second = select(left.shifts, shifted, second);
      if constexpr (kMultiplies) down = multiply_add(left.value, held, down);
    }
    if constexpr (kShifts) shifted = second;
  }

  // Waves that are inside the band as the ticks begin or end.
  static void advance_in_part(const StripStep& step, Interval rows, Interval waves) {
    for (int64_t wave = waves.begin; wave < waves.end; ++wave) {
      for (int64_t strip = 0; strip < step.strip_count; ++strip) {
        const int64_t entered = wave + strip * lanes();
        const Interval reached{std::max(rows.begin, -entered),
                               std::min(rows.end, step.ticks - entered)};
        if (reached.begin < reached.end) go_down<1, 1>(step, strip, reached, wave);
      }
    }
  }

  template <int Strips, int Waves>
  static void advance_wholly(const StripStep& step, Interval rows, Interval waves) {
    for (; waves.end - waves.begin >= Waves; waves.begin += Waves) {
      go_down<Strips, Waves>(step, 0, rows, waves.begin);
    }
    if constexpr (Waves > 1) advance_wholly<Strips, Waves / 2>(step, rows, waves);
  }

  template <int Strips, int Waves>
  static HWY_INLINE void go_down(const StripStep& step, int64_t first_strip, Interval rows,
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
        shifted[s][w] = hn::Load(Tag(), second_cells[s] + w * lanes());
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
        second[s] = hn::Load(Tag(), seconds[s] + r * lanes());
      }
#pragma GCC unroll 24
      for (int w = 0; w < Waves; ++w) {
        const FromTheLeft heard{kMultiplies ? Parts::load_once(left + w) : hn::Zero(Tag()),
                                Parts::template shifts_row<HoldsSums>(
                                    hn::LoadU(ControlTag(), shift_steps + r + w), row),
                                hn::Eq(hn::LoadU(ControlTag(), exchange_rows + r + w), row)};
#pragma GCC unroll 2
        for (int s = 0; s < Strips; ++s)
          update(heard, held[s], second[s], down[s][w], shifted[s][w]);
      }
#pragma GCC unroll 2
      for (int s = 0; s < Strips; ++s) {
        if constexpr (HoldsSums ? kMultiplies : kExchanges) {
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
        if constexpr (!HoldsSums && kMultiplies) {
          hn::Store(down[s][w], Tag(), down_cells[s] + w * lanes());
        }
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
    const Interval rows{top, std::min(top + kBandRows, step.rows)};
    // A sum that shifts out joins the wave that was in its row in the tick before the shift.
    WaveSignal shifts{step.shifts, first_lane - (HoldsSums ? rows.end : 0),
                      last_lane - (HoldsSums ? step.rows : top)};
    WaveSignal exchanges{step.exchanges, first_lane, last_lane};
    WaveSignal streams{step.streams, first_lane, last_lane};
    // Each wave of a load stops a row higher than the one before.
    const auto end_of_shift = [&](Interval waves) {
      if (HoldsSums) return rows.end;
      return std::min(rows.end, top + shifts.last_end(waves) - waves.begin);
    };
    for (int64_t wave = 1 - rows.end - (step.strip_count - 1) * lanes; wave < step.ticks - top;) {
      int64_t until = step.ticks - top;
      if (exchanges.is_on(wave, until)) {
        const int64_t end = end_of_shift({wave, until});
        DensePes<T, HoldsSums, kArithmetic | kShift | kExchange>::advance(step, {top, end},
                                                                          {wave, until});
        if constexpr (!HoldsSums) {
          DensePes<T, false, kArithmetic | kExchange>::advance(step, {end, rows.end},
                                                               {wave, until});
        }
      } else {
        streams.where_on({wave, until}, [&](Interval waves) HWY_ATTR {
          DensePes<T, HoldsSums, kArithmetic>::advance(step, rows, waves);
        });
        shifts.where_on({wave, until}, [&](Interval waves) HWY_ATTR {
          for (; waves.begin < waves.end; waves.begin += lanes) {
            const Interval some{waves.begin, std::min(waves.begin + lanes, waves.end)};
            DensePes<T, HoldsSums, kShift>::advance(step, {top, end_of_shift(some)}, some);
          }
        });
      }
      wave = until;
    }
  }
}

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
