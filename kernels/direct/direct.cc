#include "kernels/direct/direct.h"

#include "kernels/direct/kinds.h"
#include "kernels/host/cpu.h"
#include "kernels/simd/through_nhwc.h"
#include "kernels/simd/widened.h"
#include "kernels/tensor/geometry.h"
#include "kernels/tensor/operands/bf16.h"

namespace systolab {
namespace {

WordFormat word_format_for(const ConvProblem& problem) {
  // With so few pixels the time goes to reading the weights.
  const bool waits_for_weights = problem.shape.m() <= 6;
  if (problem.dtype == DType::kBf16) {
    if (has_bf16()) return WordFormat::kBf16Pair;
    return waits_for_weights ? WordFormat::kFloatByBf16 : WordFormat::kFloat;
  }
  if (is_float(problem.dtype)) return WordFormat::kFloat;
  if (has_vnni()) {
    // A converted copy repays itself only if each input is loaded several times.
    const ConvShape& shape = problem.shape;
    const ConvParams& p = shape.params();
    const bool is_in_words = problem.layout == Layout::kNhwc && shape.group_channels() % 4 == 0;
    const bool is_loaded_seldom = shape.taps() * shape.n() / p.stride_h / p.stride_w <= 128;
    return is_in_words && is_loaded_seldom ? WordFormat::kSignedByteQuad : WordFormat::kByteQuad;
  }
  return waits_for_weights ? WordFormat::kInt8Pair : WordFormat::kInt16Pair;
}

TileKernels kernels_for(const ConvProblem& problem) {
  return tile_kernels(word_format_for(problem));
}

bool tiles_need_floats(const ConvProblem& problem) {
  return problem.dtype == DType::kBf16 && !has_bf16();
}

// Over few taps, the CPU overlaps a smaller tile's stores with the next one's arithmetic.
TileKernels small_tiles_for(const ConvProblem& problem) {
  TileKernels kernels = kernels_for(problem);
  for (int& rows : kernels.max_rows) rows -= rows / 3;
  const bool is_one_panel = problem.shape.n() <= kernels.max_vectors * kernels.lanes;
  if (!is_one_panel) kernels.max_vectors = kernels.usual_vectors;
  return kernels;
}

bool gains_by_small_tiles(const ConvProblem& problem) {
  const TileKernels kernels = kernels_for(problem);
  return kernels.format == WordFormat::kFloat && kernels.lanes == 8 && problem.shape.taps() == 1 &&
         problem.shape.k() <= 32;
}

TileKernels two_word_tiles_for(const ConvProblem& problem) {
  return tile_kernels(word_format_for(problem), TileForm::kTwoWords);
}

// Where the usual tile would be one or two vectors wide, or leave half of one of a few empty.
bool gains_by_two_words(const ConvProblem& problem) {
  const TileKernels kernels = two_word_tiles_for(problem);
  const int64_t words = ceil_div(problem.shape.group_channels(), channels_per_word(kernels.format));
  const int64_t vectors = ceil_div(problem.shape.n(), kernels.lanes);
  return kernels.form == TileForm::kTwoWords && problem.layout == Layout::kNhwc && words % 2 == 0 &&
         words * problem.shape.taps() >= 8 && (vectors <= 4 || (vectors % 2 == 1 && vectors < 16));
}

std::unique_ptr<Convolution> make_dense(const ConvProblem& problem, const TileKernels& kernels,
                                        Blocking blocking = Blocking::kUsual) {
  if (!tiles_need_floats(problem)) return make_dense_direct(problem, kernels, blocking);
  return widening(problem, make_dense_direct(in_floats(problem), kernels, blocking));
}

std::unique_ptr<Convolution> make_in_place(const ConvProblem& problem) {
  const TileKernels kernels = kernels_for(problem);
  // A stride leaves little arithmetic to hide a pass that uses only a part of each cache line.
  const bool reads_in_order = problem.shape.params().stride_w > 1 &&
                              kernels.lanes * kWordBytes < kCacheLineBytes &&
                              outgrows_level2(problem.shape);
  const Sliding way = reads_in_order ? Sliding::kAcrossChannels : Sliding::kAlongRows;
  if (auto sliding = make_sliding_bands(problem, kernels.lanes, way)) return sliding;
  if (auto sliding = make_sliding_down_planes(problem)) return sliding;
  if (auto groupwise = make_groupwise_direct(problem, kernels.lanes)) return groupwise;
  if (auto planar = make_planar_direct(problem, kernels.lanes)) return planar;
  if (gains_by_two_words(problem)) return make_dense(problem, two_word_tiles_for(problem));
  return make_dense(problem, gains_by_small_tiles(problem) ? small_tiles_for(problem) : kernels);
}

template <TileKernels (*kTilesFor)(const ConvProblem&), Blocking kBlocking>
std::unique_ptr<Convolution> make_dense_with(const ConvProblem& problem) {
  const ConvProblem plain = in_nhwc_if_alike(problem);
  return make_dense(plain, kTilesFor(plain), kBlocking);
}

std::unique_ptr<Convolution> make_reordered(const ConvProblem& problem) {
  return through_nhwc(problem, make_in_place);
}

template <Blocking kBlocking>
std::unique_ptr<Convolution> make_pixel_lanes(const ConvProblem& problem) {
  if (tiles_need_floats(problem) ||
      (problem.dtype == DType::kBf16 && !is_plain_pointwise(problem.shape))) {
    auto kernel = make_pixel_lanes<kBlocking>(in_floats(problem));
    return kernel ? widening(problem, std::move(kernel)) : nullptr;
  }
  return make_pixel_lanes_direct(
      problem, tile_kernels(word_format_for(problem), TileForm::kInPlace), kBlocking);
}

}  // namespace

std::unique_ptr<Convolution> make_direct(const ConvProblem& problem) {
  const ConvProblem plain = in_nhwc_if_alike(problem);
  const ConvShape& shape = plain.shape;
  const int64_t lanes = kernels_for(plain).lanes;
  // Short rows would leave lanes empty, and with few taps transposing the sums would show.
  const int64_t least_width = make_sliding_down_planes(plain) ? lanes / 2 : lanes;
  if (shape.group_channels() == 1 && shape.groups() >= lanes && shape.out_width() < least_width) {
    return make_reordered(plain);
  }
  if (is_plain_pointwise(shape) && shape.out_height() * shape.out_width() >= 16 * lanes &&
      shape.k() <= 16 * lanes) {
    if (auto pointwise = make_pixel_lanes<Blocking::kUsual>(plain)) return pointwise;
  }
  return make_in_place(plain);
}

std::vector<KernelVariant> direct_variants(const ConvProblem& problem) {
  if (in_nhwc_if_alike(problem).layout == Layout::kNhwc) {
    const int64_t lanes = kernels_for(problem).lanes;
    const auto sliding = [lanes](Sliding way) {
      return [=](const ConvProblem& layer) {
        return make_sliding_bands(in_nhwc_if_alike(layer), lanes, way);
      };
    };
    if (sliding(Sliding::kAlongRows)(problem)) {
      return {{"along rows", sliding(Sliding::kAlongRows)},
              {"across channels", sliding(Sliding::kAcrossChannels)}};
    }
    if (problem.shape.groups() > 1 || problem.shape.m() == 1) return {{"", make_direct}};
    std::vector<KernelVariant> variants = {
        {"", make_direct}, {"large blocks", make_dense_with<kernels_for, Blocking::kLarge>}};
    if (problem.shape.k() <= 128 && !gains_by_small_tiles(problem)) {
      variants.push_back({"small tiles", make_dense_with<small_tiles_for, Blocking::kUsual>});
    }
    if (gains_by_two_words(in_nhwc_if_alike(problem))) {
      variants.push_back(
          {"two words, large blocks", make_dense_with<two_word_tiles_for, Blocking::kLarge>});
    }
    return variants;
  }
  std::vector<KernelVariant> variants = {{"in place", make_in_place},
                                         {"reordered", make_reordered}};
  if (!make_pixel_lanes<Blocking::kUsual>(problem)) return variants;
  variants.push_back({"pixel lanes", make_pixel_lanes<Blocking::kUsual>});
  variants.push_back({"pixel lanes, large blocks", make_pixel_lanes<Blocking::kLarge>});
  return variants;
}

Tensor weights_as_lanes(const Tensor& weights) {
  if (weights.dtype() == DType::kBf16) return from_bf16(weights);
  if (is_float(weights.dtype())) return weights.clone();
  Tensor lanes(DType::kI32, weights.dims());
  std::ranges::transform(weights.values<int8_t>(), lanes.data<int32_t>(),
                         [](int8_t weight) { return static_cast<uint16_t>(int16_t{weight}); });
  return lanes;
}

}  // namespace systolab
