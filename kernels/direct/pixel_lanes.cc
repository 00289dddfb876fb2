// Float layers in NCHW that are 1x1 or have few taps. The tile's roles are exchanged: its rows are
// filters and its lanes are pixels, so the sums leave as parts of planes and nothing is transposed.
// A plain 1x1 f32 layer is read where it lies. Any other costs each thread one block of gathered or
// paired planes.
#include <cstring>

#include "kernels/direct/dense_packing.h"
#include "kernels/direct/kinds.h"
#include "kernels/host/cpu.h"
#include "kernels/host/simd_target.h"
#include "kernels/host/threads.h"
#include "kernels/img2col/expansion.h"
#include "kernels/simd/panels.h"
#include "kernels/tensor/geometry.h"

namespace systolab {
namespace {

class PixelLanes : public Convolution {
 public:
  PixelLanes(const ConvProblem& problem, const TileKernels& kernels, Blocking blocking)
      : problem_(problem),
        kernels_(kernels),
        plane_(shape().m() / shape().params().batch),
        panels_(plane_, kernels),
        words_(ceil_div(shape().k(), channels_per_word(kernels.format))),
        weight_pitch_(spread_pitch(words_ + 1)),
        block_panels_(choose_block_panels(blocking)),
        output_is_distant_(blocking == Blocking::kUsual &&
                           shape().m() > cache_sizes().level2 / kWordBytes / shape().n()) {}

  ConvInfo info() const override {
    return {.packed_weight_bytes = checked_product({shape().n(), weight_pitch_, kWordBytes},
                                                   "the size of the packed weights"),
            .workspace_bytes = checked_product({problem_.threads, scratch_words(), kWordBytes},
                                               "the size of the workspace"),
            .simd_target = target_,
            .fuses_epilogue = true};
  }

  void set_bias(const Tensor& bias) override { bias_ = bias.clone(); }

  void prepare(const Tensor& weights) override {
    const int64_t bytes = weights.size_bytes() / shape().n();
    weights_ = Tensor(DType::kF32, {shape().n(), weight_pitch_});
    rows_.clear();
    for (int64_t filter = 0; filter < shape().n(); ++filter) {
      float* row = weights_.data<float>() + filter * weight_pitch_;
      std::memcpy(row, weights.bytes() + filter * bytes, static_cast<size_t>(bytes));
      if (bias_.size() > 0) row[words_] = bias_.data<float>()[filter];
      rows_.push_back({filter * weight_pitch_, filter * plane_});
    }
    scratch_ = Tensor(DType::kF32, {problem_.threads, scratch_words()});
  }

  void run(const Tensor& input, Tensor& output) override {
    const int64_t pieces = shape().params().batch * panels_.count();
    split_among_threads(problem_.threads, pieces, [&](int thread, int64_t begin, int64_t end) {
      float* scratch = scratch_.data<float>() + thread * scratch_words();
      for (int64_t i = begin; i < end;) {
        const int64_t first = i % panels_.count();
        // A last panel that is narrower is a block of its own.
        const int64_t alike = std::max<int64_t>(1, plane_ / panels_.width() - first);
        const int64_t count = std::min({block_panels_, alike, end - i});
        run_block(i / panels_.count(), {first, first + count}, input, scratch, output);
        i += count;
      }
    });
  }

 private:
  const ConvShape& shape() const { return problem_.shape; }

  bool is_bf16() const { return problem_.dtype == DType::kBf16; }
  bool gathers() const { return !is_plain_pointwise(shape()); }
  // In the input of a plain 1x1 layer, for its first channel.
  int64_t offset_of(int64_t image, int64_t pixel) const {
    return image * shape().k() * plane_ + pixel;
  }
  int64_t scratch_words() const {
    return is_bf16() || gathers() ? block_panels_ * words_ * panels_.width() : 0;
  }

  // A tile of filters goes along a whole block, so a large one writes long runs of few planes.
  int64_t choose_block_panels(Blocking blocking) const {
    const int64_t budget =
        blocking == Blocking::kLarge ? cache_sizes().level2 / 4 : cache_sizes().level1 / 2;
    return std::clamp<int64_t>(budget / kWordBytes / words_ / panels_.width(), 1, panels_.count());
  }

  // The input of a block of panels as the tiles read it, with its steps in words.
  struct Planes {
    const std::byte* first;
    int64_t panel_step, plane_step;
  };

  Planes planes_of(int64_t image, IndexRange block, const Tensor& input, float* scratch) const {
    const int64_t pixel = panels_.first_filter(block.begin);
    const int64_t width = panels_.vectors(block.begin) * kernels_.lanes;
    const auto* copy = reinterpret_cast<const std::byte*>(scratch);
    if (gathers()) {
      const int64_t first = image * plane_ + pixel;
      const int64_t count = std::min(block.count() * width, plane_ - pixel);
      expand_to_columns(shape(), input, 0, {first, first + count}, scratch);
      return {copy, width, count};
    }
    const int64_t first = offset_of(image, pixel);
    if (!is_bf16()) return {input.bytes() + first * kWordBytes, width, plane_};
    for (int64_t i = 0; i < block.count(); ++i) {
      pair_planes(input.data<uint16_t>() + first + i * width, plane_, shape().k(), width,
                  scratch + i * words_ * width);
    }
    return {copy, words_ * width, width};
  }

  void run_block(int64_t image, IndexRange block, const Tensor& input, float* scratch,
                 Tensor& output) const {
    const int64_t pixel = panels_.first_filter(block.begin);
    const int64_t vectors = panels_.vectors(block.begin), width = vectors * kernels_.lanes;
    const Planes planes = planes_of(image, block, input, scratch);
    const Segment whole = {};
    TileJob job = {.pixels = rows_.data(),
                   .input = weights_.bytes(),
                   .weights = planes.first,
                   .output = output.bytes() + (image * shape().n() * plane_ + pixel) * kWordBytes,
                   .segments = {&whole, 1},
                   .steps = words_,
                   .input_step_bytes = kWordBytes,
                   .last_lanes = panels_.filters(block.begin) - (vectors - 1) * kernels_.lanes,
                   .initial = bias_.size() > 0 ? weights_.bytes() + words_ * kWordBytes : nullptr,
                   .output_is_distant = output_is_distant_,
                   .rectifies = problem_.epilogue == Epilogue::kBiasRelu,
                   .initial_is_by_row = true,
                   .panels = block.count(),
                   .weight_panel_bytes = planes.panel_step * kWordBytes,
                   .weight_step_bytes = planes.plane_step * kWordBytes};
    // Each of the first tiles fetches one line of each panel of the next block, from a plane in
    // each step.
    const int64_t bytes = element_bytes(problem_.dtype);
    const uintptr_t source =
        reinterpret_cast<uintptr_t>(input.bytes()) + offset_of(image, pixel) * bytes;
    const int64_t lines = gathers() ? 0 : ceil_div(width * bytes, kCacheLineBytes);
    const int64_t halves = channels_per_word(kernels_.format);
    int64_t done = 0;
    for (const auto& [rows, tiles] : even_tiles(shape().n(), kernels_.max_rows[vectors])) {
      for (int64_t left = tiles; left > 0;
           left -= job.tiles, job.pixels += rows * job.tiles, ++done) {
        const bool fetches = done < lines * halves;
        const int64_t ahead = (block.count() * width + done % halves * plane_) * bytes +
                              done / halves * kCacheLineBytes;
        job.tiles = fetches ? 1 : left;
        job.prefetch = fetches ? Prefetch{source + ahead, halves * plane_ * bytes}
                               : Prefetch{reinterpret_cast<uintptr_t>(job.weights), 0};
        kernels_.run[vectors][rows](job);
      }
    }
  }

  ConvProblem problem_;
  TileKernels kernels_;
  int64_t plane_;
  Panels panels_;  // of pixels
  int64_t words_, weight_pitch_, block_panels_;
  bool output_is_distant_;
  std::string target_ = simd_target();
  Tensor weights_, bias_, scratch_;
  std::vector<PixelOffsets> rows_;
};

}  // namespace

std::unique_ptr<Convolution> make_pixel_lanes_direct(const ConvProblem& problem,
                                                     const TileKernels& kernels,
                                                     Blocking blocking) {
  // Gathering costs more with each tap, and transposing the sums, which it saves, does not.
  constexpr int64_t kMostGatheredTaps = 256;
  const ConvShape& shape = problem.shape;
  const bool takes_shape = problem.dtype == DType::kF32
                               ? is_unpadded_pointwise(shape) || shape.k() <= kMostGatheredTaps
                               : is_plain_pointwise(shape);
  if (problem.layout != Layout::kNchw || !is_float(problem.dtype) || shape.groups() != 1 ||
      !takes_shape) {
    return nullptr;
  }
  return std::make_unique<PixelLanes>(problem, kernels, blocking);
}

}  // namespace systolab
