#include "sim/stepped/control_lines.h"

#include "sim/stepped/shares.h"

namespace systolab {
namespace {

void forget_before(std::vector<Ticks>& spans, int64_t tick) {
  spans.pop_back();
  spans.erase(spans.begin(), std::ranges::lower_bound(spans, tick, {}, &Ticks::first));
}

}  // namespace

// Threads meet after each batch, and its ends are slow to step, but every column keeps its waves.
int64_t ControlLines::max_ticks_of(const ScheduledLayer& layer) {
  constexpr int64_t kLeast = 128, kMost = 2048, kWaveValues = 1 << 21;
  const int64_t columns = Shares(layer).arrays() * layer.mapping.cols;
  return std::clamp(kWaveValues / columns / layer.mapping.sparsity.block, kLeast, kMost);
}

ControlLines::ControlLines(const ScheduledLayer& layer, int64_t lanes)
    : rows(layer.mapping.rows),
      history(history_of(layer.mapping, lanes)),
      max_ticks(max_ticks_of(layer)),
      in_time(layer.mapping.in_time),
      shift_steps(static_cast<size_t>(line_length()), kNoSignal),
      exchange_rows(shift_steps),
      shifts{kNever},
      exchanges{kNever} {}

void ControlLines::start_batch(std::span<const ColumnControl> controls,
                               const std::deque<Pass>& passes) {
  const int64_t first = batch.first + batch.count, count = std::ssize(controls);
  last_count = batch.count;
  batch = {first, count};
  keep_history(shift_steps.data());
  keep_history(exchange_rows.data());
  forget_before(shifts, first - history);
  forget_before(exchanges, first - history);
  int32_t* const steps = &shift_steps[history];
  int32_t* const exchanging = &exchange_rows[history];
  for (int64_t tick = 0; tick < count; ++tick) {
    const ColumnControl control = controls[tick];
    steps[tick] = control.shift_step;
    exchanging[tick] = control.exchange_row;
    if (control.shift_step == 0) shifts.push_back({first + tick, rows});
    if (control.exchange_row == 0) exchanges.push_back({first + tick, 1});
  }
  streams.clear();
  for (const Pass& pass : passes) streams.push_back({pass.stream_tick, pass.size[in_time]});
  for (std::vector<Ticks>* spans : {&shifts, &exchanges, &streams}) spans->push_back(kNever);
}

}  // namespace systolab
