// One array's registers, and the left and top edges that feed them. It does as the sequencer's
// controls and passes say, and knows no formula: a control a tick early or late gives wrong sums.
#pragma once

#include <span>
#include <vector>

#include "sim/stepped/control_lines.h"
#include "sim/stepped/edge_matrices.h"
#include "sim/stepped/pe_kernel.h"

namespace systolab {

struct FedPass : DealtPass {
  TileEdges* edges;
  int64_t team_folds;  // of a team's first array: how many of the team aren't idle in it
};

template <typename T>  // float or int32_t
class PeArray {
 public:
  PeArray(const ScheduledLayer& layer, const PeKernel& kernel, const ControlLines& controls);

  static int64_t state_bytes(const ScheduledLayer& layer, const PeKernel& kernel);

  // For the whole batch of ticks, before any strip runs. Returns how many operands it read.
  int64_t feed_row(int64_t row);
  // A strip is one vector's width of columns. Takes `count` of them through the batch.
  void advance_strips(size_t first, size_t count);
  // [ticks][lanes]: the sums that left its bottom in each tick of the batch.
  const T* leaving(size_t strip) const;

  PeRegisters registers(int64_t row, int64_t col) const;
  int64_t top_reads() const;

  std::vector<FedPass> passes;  // that may be in the array during the batch

 private:
  // How many values an operand or a register is.
  struct Planes {
    explicit Planes(const ScheduledLayer& layer);

    int64_t left = 1, top = 1, down = 1, held = 1;
  };

  struct Strip {
    Tensor held, second;                // [row][plane][lanes]
    Tensor down_stream, second_stream;  // [plane][wave][lanes], from wave -rows on
    int64_t last_col, top_reads = 0;
  };

  int64_t feed_plane(int64_t row, int64_t plane);
  int64_t feed_blocks(const FedPass& pass, const Lane& lane, int64_t plane, const StepRange& steps,
                      T* line) const;
  StripRegisters start_batch(Strip& strip);
  void feed_top(Strip& strip, const FedPass& pass);
  void load_blocks(Strip& strip, const FedPass& pass);
  int64_t wave_at(int64_t wave) const { return (mapping_.rows + wave) * kernel_.lanes; }
  int64_t stream_plane_stride() const { return wave_at(controls_.max_ticks); }

  const ScheduledLayer& layer_;
  const Mapping& mapping_;
  const PeKernel& kernel_;
  const ControlLines& controls_;
  Planes planes_;
  bool inputs_on_top_;
  std::vector<T> left_lines_;  // [row][plane][tick]
  std::vector<Strip> strips_;
};

}  // namespace systolab
