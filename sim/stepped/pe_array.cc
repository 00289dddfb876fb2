#include "sim/stepped/pe_array.h"

#include <algorithm>

namespace systolab {

template <typename T>
PeArray<T>::Planes::Planes(const ScheduledLayer& layer) {
  if (!layer.skips_zeros()) return;
  const bool inputs_on_top = layer.mapping.on_cols == kMAxis;
  left = inputs_on_top ? 2 : layer.mapping.sparsity.block;
  top = inputs_on_top ? layer.mapping.sparsity.block : 2;
  (layer.mapping.holds_sums() ? down : held) = top;
}

template <typename T>
PeArray<T>::PeArray(const ScheduledLayer& layer, const PeKernel& kernel,
                    const ControlLines& controls)
    : layer_(layer),
      mapping_(layer.mapping),
      kernel_(kernel),
      controls_(controls),
      planes_(layer),
      inputs_on_top_(mapping_.on_cols == kMAxis),
      left_lines_(static_cast<size_t>(mapping_.rows * planes_.left * controls.line_length())) {
  const auto vectors = [&](int64_t count) { return Tensor(dtype_of<T>(), {count, kernel.lanes}); };
  const int64_t waves = mapping_.rows + controls.max_ticks;
  for (int64_t col = 0; col < mapping_.cols; col += kernel.lanes) {
    strips_.push_back({vectors(mapping_.rows * planes_.held), vectors(mapping_.rows * planes_.held),
                       vectors(planes_.down * waves), vectors(planes_.held * waves),
                       col + kernel.lanes - 1});
  }
}

template <typename T>
int64_t PeArray<T>::state_bytes(const ScheduledLayer& layer, const PeKernel& kernel) {
  const Mapping& mapping = layer.mapping;
  const Planes planes(layer);
  const int64_t ticks = ControlLines::max_ticks_of(layer);
  const int64_t lines =
      (mapping.rows * planes.left + 2) * (ControlLines::history_of(mapping, kernel.lanes) + ticks);
  const int64_t column =
      2 * mapping.rows * planes.held + (mapping.rows + ticks) * (planes.down + planes.held);
  return (lines + round_up(mapping.cols, kernel.lanes) * column) * static_cast<int64_t>(sizeof(T));
}

template <typename T>
int64_t PeArray<T>::feed_row(int64_t row) {
  int64_t reads = 0;
  for (int64_t plane = 0; plane < planes_.left; ++plane) reads += feed_plane(row, plane);
  return reads;
}

template <typename T>
int64_t PeArray<T>::feed_plane(int64_t row, int64_t plane) {
  T* line = &left_lines_[(row * planes_.left + plane) * controls_.line_length()];
  controls_.keep_history(line);
  T* fresh = line + controls_.history;
  const Ticks batch = controls_.batch;
  const bool takes_blocks = planes_.left > 1 && !inputs_on_top_;
  int64_t reads = 0, filled = 0;
  for (const FedPass& pass : passes) {
    const StepRange steps(pass.stream_tick, pass.size[mapping_.in_time], batch);
    if (steps.count() == 0) continue;
    const std::optional<Lane> lane = pass.lane(mapping_, mapping_.on_rows, row);
    if (!lane) continue;
    T* first = fresh + steps.slot + steps.begin;
    std::fill(fresh + filled, first, T{0});
    filled = steps.slot + steps.end;
    if (takes_blocks) {
      reads += feed_blocks(pass, *lane, plane, steps, first);
      continue;
    }
    EdgeMatrix& matrix = plane == 0 ? pass.edges->left : pass.edges->indices;
    std::copy_n(
        matrix.line<T>(lane->group, lane->index) + pass.begin[mapping_.in_time] + steps.begin,
        steps.count(), first);
    if (plane == 0) reads += steps.count();
  }
  std::fill(fresh + filled, fresh + batch.count, T{0});
  return reads;
}

// One input of each slot's block. The slots of a block share one read of it.
template <typename T>
int64_t PeArray<T>::feed_blocks(const FedPass& pass, const Lane& lane, int64_t plane,
                                const StepRange& steps, T* line) const {
  const auto [kept, block] = mapping_.sparsity;
  const int64_t dense_k = pass.edges->tile.dense_k;
  const int64_t first = pass.begin[mapping_.in_time] + steps.begin;
  EdgeMatrix& inputs = pass.edges->left;
  if (!mapping_.holds_sums()) {
    const int64_t k = layer_.block_start(lane.index) + plane;
    if (k >= dense_k) {
      std::fill_n(line, steps.count(), T{0});
      return 0;
    }
    std::copy_n(inputs.line<T>(lane.group, k) + first, steps.count(), line);
    return lane.index % kept == 0 ? steps.count() : 0;
  }
  const T* source = inputs.line<T>(lane.group, lane.index);
  int64_t reads = 0, k = layer_.block_start(first) + plane, in_block = first % kept;
  for (T& input : std::span(line, steps.count())) {
    input = k < dense_k ? source[k] : T{0};
    if (k < dense_k && in_block == 0) ++reads;
    if (++in_block < kept) continue;
    in_block = 0;
    k += block;
  }
  return reads;
}

template <typename T>
StripRegisters PeArray<T>::start_batch(Strip& strip) {
  const int64_t lanes = kernel_.lanes, rows = mapping_.rows;
  T* const down_stream = strip.down_stream.template data<T>() + wave_at(0);
  T* const second_stream = strip.second_stream.template data<T>() + wave_at(0);
  const Ticks batch = controls_.batch;
  for (int64_t plane = 0; plane < planes_.down; ++plane) {
    T* const waves = down_stream + plane * stream_plane_stride();
    std::memmove(waves - rows * lanes, waves + (controls_.last_count - rows) * lanes,
                 static_cast<size_t>(rows * lanes) * sizeof(T));
    // Of partial sums, only the bubbles that stay in the registers need a value.
    const int64_t fresh = mapping_.holds_sums() ? batch.count : std::min(batch.count, rows);
    std::fill_n(waves + (batch.count - fresh) * lanes, fresh * lanes, T{0});
  }
  for (int64_t plane = 0; plane < planes_.held; ++plane) {
    T* const waves = second_stream + plane * stream_plane_stride();
    for (int64_t row = 0; row < rows; ++row) {
      std::copy_n(strip.second.template data<T>() + (row * planes_.held + plane) * lanes, lanes,
                  waves - (row + 1) * lanes);
    }
    if (mapping_.holds_sums()) continue;
    // A load gives zeros to the PEs that its pass doesn't use.
    for (const Ticks shift : controls_.shifts) {
      const StepRange load(shift.first + strip.last_col + 1 - lanes, rows + lanes - 1, batch);
      if (load.count() > 0)
        std::fill_n(waves + (load.slot + load.begin) * lanes, load.count() * lanes, T{0});
    }
  }
  if (inputs_on_top_ && planes_.top > 1) {
    for (const FedPass& pass : passes) load_blocks(strip, pass);
  } else {
    for (const FedPass& pass : passes) feed_top(strip, pass);
  }
  return {strip.held.bytes(), strip.second.bytes(), down_stream, second_stream};
}

template <typename T>
void PeArray<T>::advance_strips(size_t first, size_t count) {
  std::array<StripRegisters, kMaxStripsAtOnce> registers{};
  for (size_t i = 0; i < count; ++i) registers.at(i) = start_batch(strips_[first + i]);

  const int64_t lanes = kernel_.lanes, last_col = strips_[first].last_col;
  const int64_t window = controls_.history - last_col;
  const int64_t first_col_tick = controls_.batch.first - (last_col + 1 - lanes);
  // Row r is r ticks late, which one element less between rows provides.
  kernel_.advance({mapping_.rows, controls_.batch.count, static_cast<int64_t>(count), registers,
                   &left_lines_[window], planes_.left * controls_.line_length() - 1,
                   &controls_.shift_steps[window], &controls_.exchange_rows[window],
                   controls_.shifts.data(), controls_.exchanges.data(), controls_.streams.data(),
                   first_col_tick, mapping_.sparsity.block, inputs_on_top_, controls_.line_length(),
                   stream_plane_stride()});
}

// A sum moving down leaves in the tick that makes it, and a parked one from the bottom register.
template <typename T>
const T* PeArray<T>::leaving(size_t strip) const {
  if (mapping_.holds_sums()) {
    return strips_[strip].second_stream.template data<T>() + wave_at(-mapping_.rows);
  }
  return strips_[strip].down_stream.template data<T>() + wave_at(1 - mapping_.rows);
}

template <typename T>
void PeArray<T>::feed_top(Strip& strip, const FedPass& pass) {
  const int64_t lanes = kernel_.lanes;
  const int64_t taps = pass.size[kKAxis];
  if (taps == 0) return;
  const bool streams = mapping_.holds_sums();
  T* stream = (streams ? strip.down_stream : strip.second_stream).template data<T>() + wave_at(0);
  for (int64_t col = strip.last_col + 1 - lanes; col <= strip.last_col;) {
    const std::optional<Lane> lane = pass.lane(mapping_, mapping_.on_cols, col);
    if (!lane) return;
    const int64_t col_in_group = lane->index - pass.begin[mapping_.on_cols];
    const int64_t cols = std::min({strip.last_col + 1 - col, lanes - (col_in_group & (lanes - 1)),
                                   pass.size[mapping_.on_cols] - col_in_group});
    // A load goes in bottom row first, and ends just before the stream starts.
    const int64_t start = pass.stream_tick + col - (streams ? 0 : lane->first_row + taps);
    const StepRange steps(start, taps + cols - 1, controls_.batch);
    if (steps.count() > 0) {
      const int64_t tap = pass.begin[kKAxis] + (streams ? steps.begin : taps - 1 - steps.begin);
      const int64_t left_lane = strip.last_col - col;
      const auto feed = [&](EdgeMatrix& matrix, T* plane) {
        const int64_t tap_stride = matrix.step();
        const T* source = matrix.line<T>(lane->group, lane->index) + tap * tap_stride;
        kernel_.feed_top({source - left_lane, streams ? tap_stride : -tap_stride,
                          2 * mapping_.rows * tap_stride,
                          plane + (steps.slot + steps.begin) * lanes, steps.count(), left_lane,
                          cols, steps.begin, taps});
      };
      feed(pass.edges->top, stream);
      if (planes_.top > 1) feed(pass.edges->indices, stream + stream_plane_stride());
      if (steps.begin == 0) strip.top_reads += cols * taps;
    }
    col += cols;
  }
}

// As feed_top(), where each row is to hold the whole block of its slot.
template <typename T>
void PeArray<T>::load_blocks(Strip& strip, const FedPass& pass) {
  const int64_t lanes = kernel_.lanes, slots = pass.size[kKAxis];
  EdgeMatrix& inputs = pass.edges->top;
  for (int64_t col = strip.last_col + 1 - lanes; col <= strip.last_col; ++col) {
    const std::optional<Lane> lane = pass.lane(mapping_, mapping_.on_cols, col);
    if (!lane) return;
    const StepRange steps(pass.stream_tick + col - lane->first_row - slots, slots, controls_.batch);
    if (steps.count() == 0) continue;
    const T* source = inputs.line<T>(lane->group, lane->index);
    for (int64_t step = steps.begin; step < steps.end; ++step) {
      const int64_t slot = pass.begin[kKAxis] + slots - 1 - step, k = layer_.block_start(slot);
      const int64_t length = std::min(planes_.top, pass.edges->tile.dense_k - k);
      T* cell = strip.second_stream.template data<T>() + wave_at(steps.slot + step) +
                strip.last_col - col;
      for (int64_t i = 0; i < length; ++i) {
        cell[i * stream_plane_stride()] = source[(k + i) * inputs.step()];
      }
      if (slot % mapping_.sparsity.kept == 0) strip.top_reads += length;
    }
  }
}

template <typename T>
PeRegisters PeArray<T>::registers(int64_t row, int64_t col) const {
  const Strip& strip = strips_[col / kernel_.lanes];
  const auto in = [&](const Tensor& values, int64_t planes, int64_t plane) {
    return static_cast<double>(
        values.data<T>()[(row * planes + plane) * kernel_.lanes + strip.last_col - col]);
  };
  const auto moving_right = [&](int64_t plane) {
    return static_cast<double>(
        left_lines_[(row * planes_.left + plane) * controls_.line_length() + controls_.history +
                    controls_.batch.count - 1 - row - col]);
  };
  const auto moving_down = [&](int64_t plane) {
    return static_cast<double>(
        strip.down_stream
            .template data<T>()[plane * stream_plane_stride() +
                                wave_at(controls_.batch.count - 1 - row) + strip.last_col - col]);
  };
  int64_t index = 0;
  if (layer_.skips_zeros()) {
    index = static_cast<int64_t>(inputs_on_top_          ? moving_right(1)
                                 : mapping_.holds_sums() ? moving_down(1)
                                                         : in(strip.held, 2, 1));
  }
  return {moving_right(inputs_on_top_ ? 0 : index), moving_down(0),
          in(strip.held, planes_.held, inputs_on_top_ ? index : 0),
          in(strip.second, planes_.held, 0), index};
}

template <typename T>
int64_t PeArray<T>::top_reads() const {
  int64_t reads = 0;
  for (const Strip& strip : strips_) reads += strip.top_reads;
  return reads;
}

template class PeArray<float>;
template class PeArray<int32_t>;

}  // namespace systolab
