// The loop nest that dense_plan.h draws. Input that is in words already is read where it lies. A
// tile holds its sums with filters along the lanes, so in NCHW they gather in a block of scratch
// and are turned as they leave it.
#include <vector>

#include "base/system/console.h"
#include "kernels/direct/dense_packing.h"
#include "kernels/direct/kinds.h"
#include "kernels/host/simd_target.h"
#include "kernels/host/threads.h"
#include "kernels/simd/prefetch.h"
#include "kernels/simd/transpose.h"

namespace systolab {
namespace {

class DenseDirect : public Convolution {
 public:
  DenseDirect(const ConvProblem& problem, const TileKernels& kernels, Blocking blocking)
      : plan_(problem, kernels, blocking) {}

  ConvInfo info() const override {
    const int64_t words = checked_product({input_words() + scratch_words() * threads(), kWordBytes},
                                          "the size of the workspace");
    return {.packed_weight_bytes = plan_.packed_bytes(),
            .workspace_bytes =
                checked_sum({words, PixelPlan::bytes(shape())}, "the size of the workspace"),
            .simd_target = target_,
            .fuses_epilogue = true};
  }

  void set_bias(const Tensor& bias) override { bias_ = bias.clone(); }

  void prepare(const Tensor& weights) override {
    pixels_ = PixelPlan(
        shape(), {.blocks = plan_.blocks,
                  .max_rows = plan_.kernels.max_rows[plan_.panels.vectors(0)],
                  .input = plan_.input,
                  .output_pitch = is_nchw() ? plan_.panels.width() : shape().params().filters,
                  .output_per_block = is_nchw()});
    weights_ = pack_dense_weights(plan_, weights);
    if (plan_.kernels.format >= WordFormat::kByteQuad) {
      corrections_ = unsigned_input_corrections(shape(), pixels_.windows(), weights, bias_);
    }
    words_ = Tensor(DType::kI32, {input_words()});
    scratch_ = Tensor(DType::kI32, {threads(), scratch_words()});
  }

  void run(const Tensor& input, Tensor& output) override {
    const bool converts = plan_.converts_input();
    if (converts) input_to_words(plan_, input, words_);
    const Tensor& words = converts ? words_ : input;
    const int64_t pieces = plan_.blocks * shape().groups() * plan_.panels.count();
    split_among_threads(threads(), pieces, [&](int thread, int64_t begin, int64_t end) {
      run_pieces({begin, end}, words, scratch_.bytes() + thread * scratch_words() * kWordBytes,
                 output);
    });
  }

 private:
  struct Piece {
    int64_t block, group, panel;
  };

  // What one thread hands on from chunk to chunk.
  struct Progress {
    Prefetch prefetch;
    std::vector<Segment> segments;
  };

  const ConvShape& shape() const { return plan_.problem.shape; }
  bool is_nchw() const { return plan_.problem.layout == Layout::kNchw; }
  int threads() const { return plan_.problem.threads; }
  int64_t first_filter(const Piece& piece) const {
    return piece.group * shape().n() + plan_.panels.first_filter(piece.panel);
  }
  int64_t first_pixel(int64_t block) const { return share_begin(shape().m(), plan_.blocks, block); }
  int64_t input_words() const {
    return plan_.converts_input() ? shape().params().batch * plan_.input.batch : 0;
  }
  int64_t scratch_words() const { return is_nchw() ? first_pixel(1) * plan_.panels.width() : 0; }

  // A piece can take as little as a few microseconds, so stepping to the next needs no division.
  void run_pieces(IndexRange range, const Tensor& input, std::byte* scratch, Tensor& output) const {
    const int64_t groups = shape().groups(), panels = plan_.panels.count();
    Piece piece = {range.begin / panels / groups, range.begin / panels % groups,
                   range.begin % panels};
    Progress progress = {no_prefetch(weights_)};
    for (int64_t i = range.begin; i < range.end; ++i) {
      if (piece.group + piece.panel == 0) progress.prefetch = next_input(piece.block, input);
      std::byte* sums = is_nchw() ? scratch : output.bytes() + first_filter(piece) * kWordBytes;
      for (int64_t word = 0; word < plan_.group_words; word += plan_.chunk_words) {
        multiply_chunk(piece, word, input, sums, progress);
      }
      if (is_nchw()) {
        const int64_t filter = first_filter(piece);
        store_as_planes(scratch, plan_.panels.width(), shape(),
                        {first_pixel(piece.block), first_pixel(piece.block + 1)},
                        {filter, filter + plan_.panels.filters(piece.panel)}, output);
      }
      if (++piece.panel == panels) piece = {piece.block, piece.group + 1, 0};
      if (piece.group == groups) piece = {piece.block + 1, 0, 0};
    }
  }

  void multiply_chunk(const Piece& piece, int64_t first_word, const Tensor& input, std::byte* sums,
                      Progress& progress) const {
    const int64_t words = std::min(plan_.chunk_words, plan_.group_words - first_word);
    const int64_t vectors = plan_.panels.vectors(piece.panel);
    const int64_t chunk = plan_.chunk_offset_bytes(piece.group, piece.panel, first_word);
    TileJob job = {
        .input = input.bytes() +
                 (piece.group * plan_.group_words + first_word) * plan_.input.channel * kWordBytes,
        .weights = weights_.bytes() + chunk,
        .output = sums,
        .last_lanes = plan_.panels.filters(piece.panel) - (vectors - 1) * plan_.kernels.lanes,
        .accumulate = first_word > 0,
        .initial = bias_.size() > 0 ? bias_.bytes() + first_filter(piece) * kWordBytes : nullptr,
        .prefetch = plan_.weights_stay_cached || plan_.streams_weights
                        ? progress.prefetch
                        : next_weights(piece, chunk, words),
        .output_is_distant = first_word == 0 && !plan_.output_stays_cached,
        .rectifies = plan_.problem.epilogue == Epilogue::kBiasRelu &&
                     first_word + words == plan_.group_words,
        .weights_are_used_once = plan_.streams_weights};
    for (const TileRun& run : pixels_.runs(piece.block)) {
      job.pixels = pixels_.pixels() + run.first_pixel;
      job.tiles = run.tiles;
      if (corrections_.size() > 0) {
        job.initial = corrections_.bytes() +
                      (run.window * shape().params().filters + first_filter(piece)) * kWordBytes;
      }
      plan_.walk(pixels_.windows()[run.window], words, piece.panel, progress.segments, job);
      plan_.kernels.run[vectors][run.rows](job);
    }
    progress.prefetch = job.prefetch;
  }

  int64_t steps_in(int64_t block, int64_t words) const {
    int64_t taps = 0;
    for (const TileRun& run : pixels_.runs(block)) {
      const TapWindow& window = pixels_.windows()[run.window];
      taps += run.tiles * window.rows.count() * window.columns.count();
    }
    return taps * words / plan_.step_words();
  }

  Prefetch next_weights(const Piece& piece, int64_t chunk, int64_t words) const {
    constexpr int64_t kStreamLeadBytes = 4096;
    const int64_t rows = plan_.taps() * words, row_bytes = plan_.row_bytes(piece.panel);
    const int64_t bytes = rows * row_bytes, steps = steps_in(piece.block, words);
    // Weights that one tile uses once are fetched just ahead of it, if a prefetch can keep pace.
    const bool streams = steps <= rows && row_bytes <= kMaxPrefetchStepBytes;
    const int64_t lead = streams ? kStreamLeadBytes : bytes;
    return prefetch_over(weights_, (chunk + lead) % weights_.size_bytes(), bytes, steps);
  }

  // Weights that stay cached leave the steps of `block` free to fetch the next block's input.
  Prefetch next_input(int64_t block, const Tensor& input) const {
    if (is_nchw() || block + 1 == plan_.blocks) return no_prefetch(weights_);
    const ConvParams& p = shape().params();
    const int64_t bytes = input.size_bytes() / plan_.blocks;
    const int64_t rows_ahead =
        std::clamp<int64_t>((p.kernel_h - 1) * p.dilation_h - p.pad_top, 0, p.height);
    return prefetch_over(input, bytes * (block + 1) + rows_ahead * plan_.input.row * kWordBytes,
                         bytes,
                         steps_in(block, plan_.group_words) * p.groups * plan_.panels.count());
  }

  DensePlan plan_;
  std::string target_ = simd_target();
  PixelPlan pixels_;
  Tensor weights_, bias_, corrections_, words_, scratch_;
};

}  // namespace

std::unique_ptr<Convolution> make_dense_direct(const ConvProblem& problem,
                                               const TileKernels& kernels, Blocking blocking) {
  return std::make_unique<DenseDirect>(problem, kernels, blocking);
}

}  // namespace systolab
