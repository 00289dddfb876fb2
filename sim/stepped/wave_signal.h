// Which waves (pe_kernel.h) meet a control, so that the others are spared the test for it.
#pragma once

#include <algorithm>
#include <utility>

#include "sim/stepped/pe_kernel.h"

namespace systolab {

struct Interval {
  int64_t begin, end;
};

// On in each of the control's spans of ticks, with `begin` and `end` added to the span's own.
struct WaveSignal {
  // Waves are asked about in order. Lowers `until` to where the answer may change.
  bool is_on(int64_t wave, int64_t& until) {
    while (end_of(*span) <= wave) ++span;
    const bool on = span->first + begin <= wave;
    until = std::min(until, on ? end_of(*span) : span->first + begin);
    return on;
  }

  template <typename Advance>
  void where_on(Interval waves, Advance advance) {
    for (int64_t until = waves.end; waves.begin < waves.end;
         waves.begin = std::exchange(until, waves.end)) {
      if (is_on(waves.begin, until)) advance(Interval{waves.begin, until});
    }
  }

  // Of the last span that meets `waves`, or else their beginning.
  int64_t last_end(Interval waves) {
    while (end_of(*span) <= waves.begin) ++span;
    int64_t last = waves.begin;
    for (const Ticks* next = span; next->first + begin < waves.end; ++next) last = end_of(*next);
    return last;
  }

  int64_t end_of(Ticks ticks) const { return ticks.first + ticks.count + end; }

  const Ticks* span;
  int64_t begin, end;
};

}  // namespace systolab
