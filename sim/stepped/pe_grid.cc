#include "sim/stepped/pe_grid.h"

#include <algorithm>

namespace systolab {

template <typename T>
PeGrid<T>::PeGrid(const ScheduledLayer& layer, const PeKernel& kernel, DataPath& data, int threads)
    : mapping_(layer.mapping),
      kernel_(kernel),
      data_(data),
      threads_(threads),
      shares_(layer),
      controls_(layer, kernel.lanes) {
  arrays_.reserve(static_cast<size_t>(shares_.arrays()));
  while (std::ssize(arrays_) < shares_.arrays()) arrays_.emplace_back(layer, kernel, controls_);
  const Dims joined{shares_.team_size() > 1 ? controls_.max_ticks : 0, kernel.lanes};
  for (int64_t first = 0; first < shares_.arrays(); first += shares_.team_size()) {
    for (int64_t col = 0; col < mapping_.cols; col += kernel.lanes) {
      Accumulators<T> accumulators(layer, kernel, col);
      Tensor sums(dtype_of<T>(), joined);
      strips_.push_back({first, static_cast<size_t>(col / kernel.lanes), std::move(accumulators),
                         std::move(sums)});
    }
  }
  const int64_t team_strips = ceil_div(mapping_.cols, kernel.lanes);
  const int64_t at_once = std::clamp<int64_t>(std::ssize(strips_) / threads, 1, kMaxStripsAtOnce);
  for (int64_t first = 0; first < std::ssize(strips_); first += std::ssize(tasks_.back())) {
    tasks_.push_back(
        std::span(strips_).subspan(first, std::min(at_once, team_strips - first % team_strips)));
  }
}

template <typename T>
int64_t PeGrid<T>::state_bytes(const ScheduledLayer& layer, const PeKernel& kernel) {
  constexpr const char* kWhat = "the workspace";
  const Shares shares(layer);
  const int64_t joined = shares.team_size() > 1 ? round_up(layer.mapping.cols, kernel.lanes) : 0;
  return checked_sum(
      {checked_product({shares.arrays(), PeArray<T>::state_bytes(layer, kernel)}, kWhat),
       checked_product({shares.teams(), Accumulators<T>::state_bytes(layer, kernel)}, kWhat),
       checked_product({shares.teams(), joined, ControlLines::max_ticks_of(layer), sizeof(T)},
                       kWhat)},
      kWhat);
}

// Every array gets an entry for every pass, so that one range of them serves a whole team.
template <typename T>
void PeGrid<T>::deal(const std::deque<Pass>& passes) {
  for (PeArray<T>& array : arrays_) array.passes.clear();
  const int64_t count = shares_.arrays(), team_size = shares_.team_size();
  for (const Pass& pass : passes) {
    TileEdges& edges = data_.edges_of(pass.tile);
    const bool is_new_fold = pass.ends_fold && pass.fold == next_uncounted_fold_;
    if (is_new_fold) ++next_uncounted_fold_;
    for (int64_t first = 0; first < count; first += team_size) {
      int64_t team_folds = 0;
      for (int64_t index = first; index < first + team_size; ++index) {
        arrays_[index].passes.push_back({shares_.deal(edges.tile, pass, index), &edges, 0});
        if (!arrays_[index].passes.back().is_idle()) ++team_folds;
      }
      arrays_[first].passes.back().team_folds = team_folds;
      if (is_new_fold) folds_ += team_folds;
    }
  }
}

template <typename T>
void PeGrid<T>::advance(std::span<const ColumnControl> controls, const std::deque<Pass>& passes,
                        const Watch* watch) {
  controls_.start_batch(controls, passes);
  deal(passes);

  int64_t left_reads = 0;
  const int64_t arrays = std::ssize(arrays_), rows = mapping_.rows;
  const bool is_threaded =
      watch == nullptr &&
      std::ssize(controls) * arrays * rows * mapping_.cols >= kLeastThreadedWork;
#pragma omp parallel num_threads(is_threaded ? threads_ : 1)
  {
#pragma omp for collapse(2) reduction(+ : left_reads)
    for (int64_t array = 0; array < arrays; ++array) {
      for (int64_t row = 0; row < rows; ++row) left_reads += arrays_[array].feed_row(row);
    }
#pragma omp for nowait
    for (size_t task = 0; task < tasks_.size(); ++task) advance_strips(tasks_[task], watch);
  }
  left_reads_ += left_reads;
}

template <typename T>
void PeGrid<T>::advance_strips(std::span<TeamStrip> neighbours, const Watch* watch) {
  const int64_t first_array = neighbours.front().first_array;
  const auto members = std::span(arrays_).subspan(first_array, shares_.team_size());
  for (PeArray<T>& array : members)
    array.advance_strips(neighbours.front().strip, neighbours.size());

  const bool is_watched = watch != nullptr && watch->array >= first_array &&
                          watch->array < first_array + std::ssize(members);
  const std::vector<FedPass>& passes = members.front().passes;
  for (TeamStrip& team : neighbours) {
    const T* leaving = sums_leaving(team);
    for (size_t i = 0; i < passes.size(); ++i) {
      if (is_watched && !arrays_[watch->array].passes[i].is_idle()) {
        const typename Accumulators<T>::Report report{arrays_[watch->array].leaving(team.strip),
                                                      watch->results};
        team.accumulators.collect(passes[i], controls_.batch, leaving, &report);
      } else {
        team.accumulators.collect(passes[i], controls_.batch, leaving, nullptr);
      }
    }
  }
}

// An idle array multiplies bubbles, and so adds zeros.
template <typename T>
const T* PeGrid<T>::sums_leaving(TeamStrip& team) const {
  const T* first = arrays_[team.first_array].leaving(team.strip);
  if (shares_.team_size() == 1) return first;
  const int64_t ticks = controls_.batch.count;
  T* joined = team.joined.template data<T>();
  std::copy_n(first, ticks * kernel_.lanes, joined);
  for (int64_t member = 1; member < shares_.team_size(); ++member) {
    kernel_.accumulate(arrays_[team.first_array + member].leaving(team.strip), joined, ticks);
  }
  return joined;
}

template <typename T>
AccessCounts PeGrid<T>::accesses() const {
  AccessCounts counts;
  int64_t top_reads = 0;
  for (const PeArray<T>& array : arrays_) top_reads += array.top_reads();
  for (const TeamStrip& team : strips_) {
    counts.output_writes += team.accumulators.writes();
    counts.accumulator_reads += team.accumulators.reads();
  }
  const bool inputs_on_top = mapping_.on_cols == kMAxis;
  counts.input_reads = inputs_on_top ? top_reads : left_reads_;
  counts.weight_reads = inputs_on_top ? left_reads_ : top_reads;
  return counts;
}

template class PeGrid<float>;
template class PeGrid<int32_t>;

}  // namespace systolab
