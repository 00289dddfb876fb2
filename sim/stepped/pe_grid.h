// All the arrays that get work, in lockstep, and the accumulators under them.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "sim/stepped/accumulators.h"
#include "sim/stepped/data_path.h"

namespace systolab {

template <typename T>  // float or int32_t
class PeGrid {
 public:
  // The useful values that leave one of the arrays.
  struct Watch {
    int64_t array;
    std::vector<ResultEvent>* results;
  };

  // `layer` and `kernel` must outlive it.
  PeGrid(const ScheduledLayer& layer, const PeKernel& kernel, DataPath& data, int threads);
  PeGrid(const PeGrid&) = delete;  // its arrays point at its controls
  PeGrid& operator=(const PeGrid&) = delete;

  static int64_t state_bytes(const ScheduledLayer& layer, const PeKernel& kernel);

  // One tick for each control. `passes` are the first array's.
  void advance(std::span<const ColumnControl> controls, const std::deque<Pass>& passes,
               const Watch* watch = nullptr);

  int64_t ticks() const { return controls_.batch.first + controls_.batch.count; }
  const PeArray<T>& array(int64_t index) const { return arrays_[index]; }
  int64_t folds() const { return folds_; }
  AccessCounts accesses() const;

 private:
  static constexpr int64_t kLeastThreadedWork =
      1 << 18;  // in PE updates; less isn't worth meeting for

  struct TeamStrip {
    int64_t first_array;
    size_t strip;
    Accumulators<T> accumulators;
    Tensor joined;  // [ticks][lanes]: what left the team's arrays, added up, if there are several
  };

  void deal(const std::deque<Pass>& passes);
  void advance_strips(std::span<TeamStrip> neighbours, const Watch* watch);
  const T* sums_leaving(TeamStrip& team) const;

  const Mapping& mapping_;
  const PeKernel& kernel_;
  DataPath& data_;
  int threads_;
  Shares shares_;
  ControlLines controls_;
  std::vector<PeArray<T>> arrays_;
  std::vector<TeamStrip> strips_;
  std::vector<std::span<TeamStrip>> tasks_;  // neighbours that a thread advances at once
  int64_t left_reads_ = 0, folds_ = 0, next_uncounted_fold_ = 0;
};

}  // namespace systolab
