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
    while (span->first + span->count + end <= wave) ++span;
    const bool on = span->first + begin <= wave;
    until = std::min(until, span->first + (on ? span->count + end : begin));
    return on;
  }

  template <typename Advance>
  void where_on(Interval waves, Advance advance) {
    for (int64_t until = waves.end; waves.begin < waves.end;
         waves.begin = std::exchange(until, waves.end)) {
      if (is_on(waves.begin, until)) advance(Interval{waves.begin, until});
    }
  }

  // Of the last span that begins before `wave`; at least `least`.
  int64_t last_end(int64_t wave, int64_t least) const {
    for (const Ticks* next = span; next->first + begin < wave; ++next) {
      least = std::max(least, next->first + next->count + end);
    }
    return least;
  }

  const Ticks* span;
  int64_t begin, end;
};

}  // namespace systolab
