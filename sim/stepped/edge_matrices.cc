#include "sim/stepped/edge_matrices.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "kernels/tensor/precision.h"
#include "sim/stepped/dram_weights.h"

namespace systolab {
namespace {

// Small enough that the lines read and the lines written all stay in the first cache.
constexpr int64_t kBlockPixels = 64, kBlockChannels = 16, kBlockPlaces = 16, kBlockFilters = 256;
constexpr int kNeighbours = 4;
constexpr int64_t kLeastThreadedValues = 1 << 15;

// Unsigned, so that one comparison finds the padding on both sides, and points there may wrap.
struct InputPlace {
  InputPlace() = default;
  InputPlace(const ConvParams& p, int64_t image, int64_t plane, int64_t row, int64_t column)
      : z(plane), y(row), x(column), point(((image * p.depth + z) * p.height + y) * p.width + x) {}

  uint64_t z, y, x, point;
};

struct WindowCorner : InputPlace {
  int64_t first_tap;
};

// Pixels that lie side by side in `target` are stored as vectors.
template <int AtOnce, typename Operand, typename Wide>
void copy_to_neighbours(const Operand* const* sources, int64_t first, Wide* target,
                        int64_t channel_stride) {
  Wide values[AtOnce][kNeighbours];
  for (int pixel = 0; pixel < kNeighbours; ++pixel) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, not characters
    for (int c = 0; c < AtOnce; ++c) values[c][pixel] = sources[pixel][first + c];
  }
  for (int c = 0; c < AtOnce; ++c) std::copy_n(values[c], kNeighbours, target + c * channel_stride);
}

// `count` channels from `first` on, of each pixel's source.
template <int AtOnce, typename Operand, typename Wide>
void copy_channels(std::span<const WindowCorner> corners, bool are_neighbours,
                   const Operand* const* sources, int64_t first, int64_t count, Wide* target,
                   int64_t channel_stride) {
  for (; count >= AtOnce; count -= AtOnce, first += AtOnce, target += AtOnce * channel_stride) {
    size_t pixel = 0;
    for (; are_neighbours && pixel + kNeighbours <= corners.size(); pixel += kNeighbours) {
      copy_to_neighbours<AtOnce>(sources + pixel, first, target + corners[0].first_tap + pixel,
                                 channel_stride);
    }
    for (; pixel < corners.size(); ++pixel) {
      const Operand* source = sources[pixel] + first;
      Wide* out = target + corners[pixel].first_tap;
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, not characters
      for (int c = 0; c < AtOnce; ++c) out[c * channel_stride] = source[c];
    }
  }
  if constexpr (AtOnce > 1) {
    copy_channels<AtOnce - 1>(corners, are_neighbours, sources, first, count, target,
                              channel_stride);
  }
}

}  // namespace

EdgeMatrix::EdgeMatrix(const Tile& tile, Axis across, Axis along)
    : along_(along),
      groups_(tile.extent[kGroupAxis]),
      length_(tile.extent[along]),
      panels_(tile.extent[across]) {}

EdgeMatrix EdgeMatrix::for_top_edge(const Tile& tile, const Mapping& mapping, int64_t lanes) {
  EdgeMatrix matrix(tile, mapping.on_cols, kKAxis);
  const int64_t lines = matrix.segment_lines_ = tile.segment[mapping.on_cols];
  matrix.fold_lines_ = std::min(mapping.cols, lines);
  matrix.width_ = std::min(lanes, matrix.fold_lines_);
  matrix.fold_panels_ = ceil_div(matrix.fold_lines_, matrix.width_);
  matrix.segment_panels_ = lines / matrix.fold_lines_ * matrix.fold_panels_ +
                           ceil_div(lines % matrix.fold_lines_, matrix.width_);
  matrix.panels_ = tile.extent[mapping.on_cols] / lines * matrix.segment_panels_;
  matrix.skew_ = mapping.holds_sums() ? 1 : -1;
  matrix.margin_ = lanes * (lanes + 1) - 1;  // the last lane of an aligned vector comes first
  return matrix;
}

int64_t EdgeMatrix::size_bytes() const {
  constexpr const char* kWhat = "the workspace";
  return checked_sum(
      {checked_product({groups_, panels_, width_, length_, 4}, kWhat), margin_bytes()}, kWhat);
}

void EdgeMatrix::allocate(DType sums, EdgeMatrix& used) {
  if (groups_ == 0 && used.groups_ == 0) return;  // neither is in use
  values_ = std::exchange(used.values_, {});
  if (values_.size_bytes() == size_bytes()) return;
  values_ = {};
  if (size_bytes() > 0) values_ = Tensor(sums, {size_bytes() / 4});
}

EdgeMatrix::TapStrides EdgeMatrix::tap_strides(const ScheduledLayer& layer,
                                               const Tile& tile) const {
  if (tile.is_tap_by_tap()) return {tap_stride(), tile.size[kChannelLoop] * tap_stride()};
  return {layer.taps_of(tile) * tap_stride(), tap_stride()};
}

template <typename Operand, typename Wide>
bool EdgeMatrix::gather_windows(const ScheduledLayer& layer, const Tile& tile, int64_t first_pixel,
                                OperandRing::View<Operand> buffer, const Operand* zeros,
                                Wide* target) const {
  const ConvParams& p = layer.params;
  const auto& [batch, height, width, filters, channels, kernel_h, kernel_w] = tile.size;
  std::array<WindowCorner, kBlockPixels> block;
  const auto corners =
      std::span(block).first(std::min(kBlockPixels, tile.extent[kMAxis] - first_pixel));
  InputPlace next{};
  for (int64_t pixel = first_pixel, x = width; WindowCorner & corner : corners) {
    if (x == width) {
      const int64_t line = pixel / width, plane = tile.begin[kBatchLoop] + line / height;
      x = pixel % width;
      next = {p, plane / layer.out_depth, plane % layer.out_depth * p.stride_d - p.pad_front,
              (tile.begin[kHeightLoop] + line % height) * p.stride_h - p.pad_top,
              (tile.begin[kWidthLoop] + x) * p.stride_w - p.pad_left};
    }
    corner = {next, first_tap(pixel++)};
    next.x += p.stride_w;
    next.point += p.stride_w;
    ++x;
  }

  const TapStrides strides = tap_strides(layer, tile);
  std::array<std::array<const Operand*, kBlockPixels>, kBlockPlaces> sources;
  const InputPlace end(p, 0, p.depth, p.height, p.width);
  const int64_t taps = layer.taps_of(tile);
  for (int64_t first = 0; first < taps; first += kBlockPlaces) {
    const int64_t places = std::min(kBlockPlaces, taps - first);
    for (int64_t place = 0; place < places; ++place) {
      const int64_t line = (first + place) / kernel_w;
      const InputPlace tap(p, 0, line / kernel_h * p.dilation_d,
                           (tile.begin[kKernelHLoop] + line % kernel_h) * p.dilation_h,
                           (tile.begin[kKernelWLoop] + (first + place) % kernel_w) * p.dilation_w);
      for (size_t pixel = 0; pixel < corners.size(); ++pixel) {
        const WindowCorner& corner = corners[pixel];
        const bool is_padding =
            corner.z + tap.z >= end.z || corner.y + tap.y >= end.y || corner.x + tap.x >= end.x;
        sources[place][pixel] =
            is_padding ? zeros : buffer.find(static_cast<int64_t>(corner.point + tap.point));
        if (sources[place][pixel] == nullptr) return false;
      }
    }
    for (int64_t group = 0; group < groups_; ++group) {
      for (int64_t from = 0; from < channels; from += kBlockChannels) {
        const int64_t count = std::min(kBlockChannels, channels - from);
        Wide* to = target + group * group_stride() + from * strides.channel + first * strides.place;
        for (int64_t place = 0; place < places; ++place, to += strides.place) {
          copy_channels<4>(corners, along_ != kKAxis, sources[place].data(),
                           group * channels + from, count, to, strides.channel);
        }
      }
    }
  }
  return true;
}

void EdgeMatrix::gather_inputs(const ScheduledLayer& layer, const Tile& tile,
                               const OperandRing& buffer, int threads) {
  visit_precision(
      layer.design.precision.input.dtype, [&]<typename Operand, typename Sum>(Operand, Sum) {
        const std::vector<Operand> zeros(groups_ * tile.size[kChannelLoop]);
        const auto view = buffer.view<Operand>(tile.begin[kChannelLoop]);
        const int64_t pixels = tile.extent[kMAxis];
        bool complete = true;
#pragma omp parallel for num_threads(values_.size() >= kLeastThreadedValues ? threads : 1) reduction(&& : complete)
        for (int64_t first = 0; first < pixels; first += kBlockPixels) {
          complete = complete &&
                     gather_windows(layer, tile, first, view, zeros.data(), values_.data<Sum>());
        }
        if (!complete) buffer.throw_missing(tile);
      });
}

std::span<EdgeMatrix::FilterRoute> EdgeMatrix::route_filters(const Tile& tile,
                                                             const OperandRing& buffer,
                                                             int64_t first,
                                                             std::span<FilterRoute> room) const {
  const int64_t filters = tile.size[kFilterLoop];
  const auto routes = room.first(std::min(std::ssize(room), groups_ * filters - first));
  for (int64_t lane = first; FilterRoute & route : routes) {
    const int64_t group = lane / filters, filter = lane++ % filters;
    route = {buffer.place_in_point(tile.first_group + group, tile.begin[kFilterLoop] + filter),
             group * group_stride() + first_tap(filter)};
  }
  return routes;
}

void EdgeMatrix::gather_weights(const ScheduledLayer& layer, const Tile& tile,
                                const OperandRing& buffer) {
  const int64_t filters = tile.size[kFilterLoop], kernel_w = tile.size[kKernelWLoop];
  const int64_t lanes = groups_ * filters, kernel_h = tile.size[kKernelHLoop];
  const TapStrides strides = tap_strides(layer, tile);
  const auto gather = [&]<typename Operand, typename Sum>(Operand, Sum) {
    const auto view = buffer.view<Operand>(tile.begin[kFilterLoop]);
    std::array<FilterRoute, kBlockFilters> room;
    for (int64_t first = 0; first < lanes; first += kBlockFilters) {
      const auto routes = route_filters(tile, buffer, first, room);
      for (int64_t c = 0; c < tile.size[kChannelLoop]; ++c) {
        Sum* out = values_.data<Sum>() + c * strides.channel;
        for (int64_t d = 0; d < layer.params.kernel_d; ++d) {
          const int64_t first_row = d * layer.params.kernel_h + tile.begin[kKernelHLoop];
          for (int64_t row = first_row; row < first_row + kernel_h; ++row) {
            for (int64_t s = 0; s < kernel_w; ++s, out += strides.place) {
              const int64_t tap = row * layer.params.kernel_w + tile.begin[kKernelWLoop] + s;
              const Operand* source =
                  view.find(tap * layer.lengths[kChannelLoop] + tile.begin[kChannelLoop] + c);
              if (source == nullptr) buffer.throw_missing(tile);
              // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, not characters
              for (const auto [from, to] : routes) out[to] = source[from];
            }
          }
        }
      }
    }
  };
  visit_precision(weight_carrier(layer), gather);
}

void EdgeMatrix::gather_slots(const ScheduledLayer& layer, const Tile& tile,
                              const OperandRing& buffer, EdgeMatrix& indices) {
  const int64_t filters = tile.size[kFilterLoop], lanes = groups_ * filters;
  const int64_t first_slot = layer.first_slot(tile);
  const auto view = buffer.view<int64_t>(tile.begin[kFilterLoop]);
  visit_precision(layer.design.precision.input.dtype, [&]<typename Sum>(auto, Sum) {
    std::array<FilterRoute, kBlockFilters> room;
    for (int64_t first = 0; first < lanes; first += kBlockFilters) {
      const auto routes = route_filters(tile, buffer, first, room);
      for (int64_t slot = 0; slot < tile.extent[kKAxis]; ++slot) {
        const int64_t* source = view.find(first_slot + slot);
        if (source == nullptr) buffer.throw_missing(tile);
        for (const auto [from, to] : routes) {
          const auto [weight, index] = WeightSlot::in(source[from]);
          const int64_t at = to + slot * tap_stride();
          values_.data<Sum>()[at] = static_cast<Sum>(weight);
          indices.values_.data<Sum>()[at] = static_cast<Sum>(index);
        }
      }
    }
  });
}

void EdgeMatrix::copy_results(Copy copy, const Tile& tile, std::byte* first,
                              const ActivationStrides& strides, int64_t group_stride) {
  const int64_t filters = tile.size[kFilterLoop];
  const int64_t filter_stride = along_ == kNAxis ? 1 : length_;
  const int64_t pixel_stride = along_ == kMAxis ? 1 : length_;
  const auto copy_pixel = [&](auto* here, auto* there) {
    for (int64_t group = 0; group < groups_; ++group) {
      if (copy == Copy::kOut) {
        for (int64_t f = 0; f < filters; ++f) there[f * strides.channel] = here[f * filter_stride];
      } else {
        for (int64_t f = 0; f < filters; ++f) here[f * filter_stride] = there[f * strides.channel];
      }
      here += panels_ * length_;
      there += group_stride;
    }
  };
  const auto copy_all = [&]<typename Sum>(Sum* here) {
    for (int64_t b = 0; b < tile.size[kBatchLoop]; ++b) {
      for (int64_t h = 0; h < tile.size[kHeightLoop]; ++h) {
        Sum* row = reinterpret_cast<Sum*>(first) + b * strides.batch + h * strides.row;
        for (int64_t w = 0; w < tile.size[kWidthLoop]; ++w, here += pixel_stride) {
          copy_pixel(here, row + w * strides.column);
        }
      }
    }
  };
  if (is_float(values_.dtype())) return copy_all(values_.data<float>());
  copy_all(values_.data<int32_t>());
}

TileEdges::TileEdges(const Tile& of_tile, const ScheduledLayer& layer, int64_t lanes)
    : tile(of_tile), inputs_on_top(layer.mapping.on_cols == kMAxis) {
  const Mapping& mapping = layer.mapping;
  Tile dense = tile;
  dense.extent[kKAxis] = tile.dense_k;
  left = EdgeMatrix(inputs_on_top ? tile : dense, mapping.on_rows, mapping.in_time);
  top = EdgeMatrix::for_top_edge(inputs_on_top ? dense : tile, mapping, lanes);
  if (layer.skips_zeros()) {
    indices = inputs_on_top ? EdgeMatrix(tile, mapping.on_rows, mapping.in_time)
                            : EdgeMatrix::for_top_edge(tile, mapping, lanes);
  }
  if (tile.writes) leaving = EdgeMatrix(tile, mapping.on_cols, SumLines::along_sums(mapping));
  if (tile.reads_back) returned = EdgeMatrix(tile, mapping.on_cols, SumLines::along_sums(mapping));
}

SumLines TileEdges::lines_of(EdgeMatrix& matrix, const Mapping& mapping) const {
  const int64_t length = tile.extent[SumLines::along_sums(mapping)];
  return {matrix.bytes(), 0, tile.extent[mapping.on_cols] * length, length};
}

}  // namespace systolab
