#include "kernels/direct/dense_plan.h"

#include <utility>

#include "kernels/host/cpu.h"

namespace systolab {
namespace {

int64_t choose_chunk_words(const DensePlan& plan) {
  const int64_t budget = cache_sizes().level2 / 8;
  const int64_t fitting = std::max<int64_t>(budget / plan.row_bytes(0) / plan.taps(), 16);
  const int64_t chunks = ceil_div(plan.group_words, fitting);
  return std::min(plan.group_words, round_up(ceil_div(plan.group_words, chunks), 16));
}

int64_t choose_blocks(const DensePlan& plan, Blocking blocking) {
  const ConvShape& shape = plan.problem.shape;
  const ConvParams& p = shape.params();
  const int64_t level2 = cache_sizes().level2;
  const int64_t new_taps = std::min(p.stride_h, p.kernel_h) * std::min(p.stride_w, p.kernel_w);
  const int64_t pixel_bytes =
      (new_taps * plan.group_words * p.groups + plan.panels.width()) * kWordBytes;
  const int64_t small = std::clamp<int64_t>(128 << 10, level2 / 16, level2 / 4);
  // Weights that don't stay cached are read again for each block, so blocks are then large.
  const int64_t budget =
      plan.weights_stay_cached && blocking == Blocking::kUsual ? small : level2 / 2;
  int64_t pixels = std::max<int64_t>(budget / pixel_bytes, 48);
  if (p.pad_left + p.pad_right > 0) {  // enough rows for the pixels at their ends to fill tiles
    pixels = std::max(pixels, std::min(6 * shape.out_width(), level2 / 2 / pixel_bytes));
  }
  const int64_t blocks = ceil_div(shape.m(), pixels);
  const int threads = plan.problem.threads;
  const bool shared_evenly = blocks * p.groups * plan.panels.count() % threads == 0;
  return shared_evenly ? blocks : std::min(shape.m(), round_up(blocks, threads));
}

}  // namespace

DensePlan::DensePlan(const ConvProblem& conv, const TileKernels& tile_kernels, Blocking blocking)
    : problem(conv),
      kernels(tile_kernels),
      panels(conv.shape.n(), kernels),
      group_words(ceil_div(conv.shape.group_channels(), channels_per_word(kernels.format))) {
  const ConvParams& p = conv.shape.params();
  input = activation_strides(conv.layout, group_words * p.groups, p.height, p.width);
  const bool row_of_taps_is_contiguous = input.column * p.dilation_w == group_words * input.channel;
  columns_innermost = step_words() == 1 && !row_of_taps_is_contiguous && group_words < p.kernel_w;
  weights_stay_cached = packed_bytes() <= cache_sizes().level2 / 2;
  // Up to twice the cache, fetching the output ahead gains too little to pay for itself.
  output_stays_cached = conv.layout == Layout::kNchw || blocking == Blocking::kLarge ||
                        conv.shape.m() <= 2 * cache_sizes().level2 / kWordBytes / p.filters;
  streams_weights = conv.shape.m() == 1 && !weights_stay_cached;
  chunk_words = streams_weights ? group_words : choose_chunk_words(*this);
  blocks = choose_blocks(*this, blocking);
}

bool DensePlan::converts_input() const {
  if (kernels.format != WordFormat::kBf16Pair) {
    return problem.dtype != DType::kF32 && kernels.format != WordFormat::kSignedByteQuad;
  }
  return problem.layout == Layout::kNchw || problem.shape.group_channels() % 2 != 0;
}

int64_t DensePlan::packed_bytes() const {
  return checked_product({problem.shape.groups(), panels.padded_filters(), taps(), group_words,
                          weight_word_bytes(kernels.format)},
                         "the size of the packed weights");
}

int64_t DensePlan::row_bytes(int64_t panel) const {
  return panels.vectors(panel) * kernels.lanes * weight_word_bytes(kernels.format);
}

int64_t DensePlan::chunk_offset_bytes(int64_t group, int64_t panel, int64_t first_word) const {
  const int64_t filters_before = group * panels.padded_filters() + panels.first_filter(panel);
  return taps() * (filters_before * group_words * weight_word_bytes(kernels.format) +
                   first_word * row_bytes(panel));
}

DensePlan::RowSteps DensePlan::row_steps(int64_t words_in_chunk) const {
  const int64_t kernel_w = problem.shape.params().kernel_w;
  if (columns_innermost) return {kernel_w * words_in_chunk, 1, kernel_w};
  return {kernel_w * words_in_chunk, words_in_chunk, 1};
}

void DensePlan::walk(const TapWindow& window, int64_t words_in_chunk, int64_t panel,
                     std::vector<Segment>& segments, TileJob& job) const {
  struct Loop {
    int64_t count, input_step, row_step;
  };
  const ConvParams& p = problem.shape.params();
  const RowSteps steps = row_steps(words_in_chunk);
  // A dilation past the image is never stepped, and must not overflow.
  const int64_t down = std::min(p.dilation_h, p.height) * input.row;
  const int64_t across = std::min(p.dilation_w, p.width) * input.column;
  Loop middle = {window.columns.count(), across, steps.tap_column};
  Loop inner = {words_in_chunk, input.channel, steps.word};
  if (columns_innermost) {
    std::swap(middle, inner);
  } else if (across == words_in_chunk * input.channel) {  // a row of taps is one run of words
    inner.count *= std::exchange(middle.count, 1);
  }
  const int64_t bytes = row_bytes(panel);
  segments.clear();
  for (int64_t y = 0; y < window.rows.count(); ++y) {
    const int64_t row =
        (window.rows.begin + y) * steps.tap_row + window.columns.begin * steps.tap_column;
    for (int64_t i = 0; i < middle.count; ++i) {
      segments.push_back(
          {(y * down + i * middle.input_step) * kWordBytes, (row + i * middle.row_step) * bytes});
    }
  }
  job.segments = segments;
  job.steps = inner.count / step_words();
  job.input_step_bytes = inner.input_step * step_words() * kWordBytes;
}

}  // namespace systolab
