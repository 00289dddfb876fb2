// The loop nest that dense_plan.h draws. f32 input is read where it lies, in either layout. A tile
// holds its sums with filters along the lanes, so in NCHW they gather in a block of scratch and
// are turned as they leave it.
#include "systolab/kernels/direct/dense_packing.h"
#include "systolab/kernels/direct/kinds.h"
#include "systolab/kernels/simd/transpose.h"
#include "systolab/kernels/simd_target.h"
#include "systolab/kernels/threads.h"

namespace systolab {
namespace {

class DenseDirect : public Convolution {
 public:
  DenseDirect(const ConvProblem& problem, const TileKernels& kernels) : plan_(problem, kernels) {}

  ConvInfo info() const override {
    const int64_t words = checked_product({input_words() + scratch_words() * threads(), kWordBytes},
                                          "the size of the workspace");
    return {.packed_weight_bytes = plan_.packed_bytes(),
            .workspace_bytes =
                checked_sum({words, PixelPlan::bytes(shape())}, "the size of the workspace"),
            .simd_target = target_};
  }

  void prepare(const Tensor& weights) override {
    pixels_ = PixelPlan(
        shape(), {.blocks = plan_.blocks,
                  .max_rows = plan_.kernels.max_rows[plan_.panels.vectors(0)],
                  .input = plan_.input,
                  .output_pitch = is_nchw() ? plan_.panels.width() : shape().params().filters,
                  .output_per_block = is_nchw()});
    weights_ = pack_dense_weights(plan_, weights);
    if (plan_.kernels.format == WordFormat::kByteQuad) {
      corrections_ = unsigned_input_corrections(shape(), pixels_.windows(), weights);
    }
    words_ = Tensor(DType::kI32, {input_words()});
    scratch_ = Tensor(DType::kI32, {threads(), scratch_words()});
  }

  void run(const Tensor& input, Tensor& output) override {
    const bool converts = plan_.problem.dtype == DType::kI8;
    if (converts) input_to_words(plan_, input, words_);
    const std::byte* words = converts ? words_.bytes() : input.bytes();
    const int64_t panels = plan_.panels.count();
    const int64_t columns = shape().groups() * panels;
    split_among_threads(
        threads(), plan_.blocks * columns, [&](int thread, int64_t begin, int64_t end) {
          std::byte* scratch = scratch_.bytes() + thread * scratch_words() * kWordBytes;
          for (int64_t i = begin; i < end; ++i) {
            const Piece piece = {i / columns, i % columns / panels, i % panels};
            std::byte* sums =
                is_nchw() ? scratch : output.bytes() + first_filter(piece) * kWordBytes;
            for (int64_t word = 0; word < plan_.group_words; word += plan_.chunk_words) {
              multiply_chunk(piece, word, words, sums);
            }
            if (is_nchw()) store_planes(piece, scratch, output.bytes());
          }
        });
  }

 private:
  struct Piece {
    int64_t block, group, panel;
  };

  const ConvShape& shape() const { return plan_.problem.shape; }
  bool is_nchw() const { return plan_.problem.layout == Layout::kNchw; }
  int threads() const { return plan_.problem.threads; }
  int64_t first_filter(const Piece& piece) const {
    return piece.group * shape().n() + plan_.panels.first_filter(piece.panel);
  }
  int64_t first_pixel(int64_t block) const { return share_begin(shape().m(), plan_.blocks, block); }
  int64_t input_words() const {
    return plan_.problem.dtype == DType::kI8 ? shape().params().batch * plan_.input.batch : 0;
  }
  int64_t scratch_words() const { return is_nchw() ? first_pixel(1) * plan_.panels.width() : 0; }

  void multiply_chunk(const Piece& piece, int64_t first_word, const std::byte* input,
                      std::byte* sums) const {
    const int64_t words = std::min(plan_.chunk_words, plan_.group_words - first_word);
    const int64_t vectors = plan_.panels.vectors(piece.panel);
    const int64_t row_bytes = plan_.row_bytes(piece.panel);
    const DensePlan::RowSteps steps = plan_.row_steps(words);
    const std::byte* chunk =
        weights_.bytes() + plan_.chunk_offset_bytes(piece.group, piece.panel, first_word);
    TileJob job = {
        .input = input +
                 (piece.group * plan_.group_words + first_word) * plan_.input.channel * kWordBytes,
        .output = sums,
        .last_lanes = plan_.panels.filters(piece.panel) - (vectors - 1) * plan_.kernels.lanes,
        .accumulate = first_word > 0,
        .prefetch = what_comes_next(piece, first_word, words, input, chunk)};
    for (const TileRun& run : pixels_.runs(piece.block)) {
      const TapWindow& window = pixels_.windows()[run.window];
      job.pixels = pixels_.pixels() + run.first_pixel;
      job.tiles = run.tiles;
      job.weights = chunk + row_bytes * (window.rows.begin * steps.tap_row +
                                         window.columns.begin * steps.tap_column);
      if (corrections_.size() > 0) {
        job.initial = corrections_.bytes() +
                      (run.window * shape().params().filters + first_filter(piece)) * kWordBytes;
      }
      set_loops(job, window, words, steps);
      plan_.kernels.run[vectors][run.rows](job);
    }
  }

  // The next chunk of weights or, if those are all in cache, a share of the next block's input.
  Prefetch what_comes_next(const Piece& piece, int64_t first_word, int64_t words,
                           const std::byte* input, const std::byte* chunk) const {
    int64_t steps = 0;
    for (const TileRun& run : pixels_.runs(piece.block)) {
      const TapWindow& window = pixels_.windows()[run.window];
      steps += run.tiles * window.rows.count() * window.columns.count() * words;
    }
    if (!plan_.weights_stay_cached) {
      const int64_t bytes = plan_.taps() * words * plan_.row_bytes(piece.panel);
      return prefetch_over(chunk + bytes, bytes, steps);
    }
    if (is_nchw() || piece.block + 1 == plan_.blocks) return prefetch_over(chunk, 0, steps);
    const ConvParams& p = shape().params();
    const int64_t total = p.batch * plan_.input.batch;
    const int64_t columns = p.groups * plan_.panels.count();
    const int64_t share = total / plan_.blocks / columns;
    const int64_t lead =
        std::max<int64_t>(0, (p.kernel_h - 1) * p.dilation_h - p.pad_top) * plan_.input.row;
    const int64_t first = total / plan_.blocks * (piece.block + 1) + lead +
                          share * (piece.group * plan_.panels.count() + piece.panel) +
                          share * first_word / plan_.group_words;
    return prefetch_over(input + std::min(first, total) * kWordBytes,
                         share * words / plan_.group_words * kWordBytes, steps);
  }

  void set_loops(TileJob& job, const TapWindow& window, int64_t words,
                 const DensePlan::RowSteps& steps) const {
    const ConvParams& p = shape().params();
    // A dilation past the image is never stepped, and must not overflow.
    const int64_t down = std::min(p.dilation_h, p.height) * plan_.input.row;
    const int64_t across = std::min(p.dilation_w, p.width) * plan_.input.column;
    job.outer = {window.rows.count(), down, steps.tap_row};
    job.middle = {window.columns.count(), across, steps.tap_column};
    job.inner = {words, plan_.input.channel, steps.word};
    if (plan_.columns_innermost) {
      std::swap(job.middle, job.inner);
    } else if (across == words * plan_.input.channel) {  // a row of taps is one run of words
      job.inner.count *= job.middle.count;
      job.middle.count = 1;
    }
  }

  void store_planes(const Piece& piece, const std::byte* sums, std::byte* output) const {
    const int64_t plane = shape().out_height() * shape().out_width();
    const int64_t pitch = plan_.panels.width();
    const int64_t end = first_pixel(piece.block + 1);
    for (int64_t pixel = first_pixel(piece.block); pixel < end;) {
      const int64_t count = std::min(end - pixel, plane - pixel % plane);
      const int64_t first_plane = pixel / plane * shape().params().filters + first_filter(piece);
      transpose_words(sums, pitch, count, plan_.panels.filters(piece.panel),
                      output + (first_plane * plane + pixel % plane) * kWordBytes, plane);
      sums += count * pitch * kWordBytes;
      pixel += count;
    }
  }

  DensePlan plan_;
  std::string target_ = simd_target();
  PixelPlan pixels_;
  Tensor weights_, corrections_, words_, scratch_;
};

}  // namespace

std::unique_ptr<Convolution> make_dense_direct(const ConvProblem& problem,
                                               const TileKernels& kernels) {
  return std::make_unique<DenseDirect>(problem, kernels);
}

}  // namespace systolab
