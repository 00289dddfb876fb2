// What the sequencer told column 0, kept for as long as some PE may still hear it. All the arrays
// hear the same.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "sim/stepped/pe_kernel.h"
#include "sim/stepped/sequencer.h"

namespace systolab {

// The steps of an event of `length` ticks from `start` that fall in the ticks being run.
struct StepRange {
  StepRange(int64_t start, int64_t length, Ticks ticks)
      : begin(std::max<int64_t>(0, ticks.first - start)),
        end(std::min(length, ticks.first + ticks.count - start)),
        slot(start - ticks.first) {}

  int64_t count() const { return std::max<int64_t>(0, end - begin); }

  int64_t begin, end;
  int64_t slot;  // step i happens in tick slot + i of those being run
};

// Each delay line is the `history` values that are still in the array, then those of a batch.
struct ControlLines {
  ControlLines(const ScheduledLayer& layer, int64_t lanes);

  static int64_t max_ticks_of(const ScheduledLayer& layer);  // in a batch
  static int64_t history_of(const Mapping& mapping, int64_t lanes) {
    return mapping.rows + round_up(mapping.cols, lanes);
  }
  int64_t line_length() const { return history + max_ticks; }

  void start_batch(std::span<const ColumnControl> controls, const std::deque<Pass>& passes);
  template <typename T>
  void keep_history(T* line) const {
    std::memmove(line, line + last_count, static_cast<size_t>(history) * sizeof(T));
  }

  int64_t rows, history, max_ticks;
  Axis in_time;
  Ticks batch{0, 0};
  int64_t last_count = 0;  // of the batch before
  std::vector<int32_t> shift_steps, exchange_rows;
  std::vector<Ticks> shifts, exchanges, streams;  // as StripStep takes them
};

}  // namespace systolab
