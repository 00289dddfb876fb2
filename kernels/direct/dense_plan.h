// How the dense kernel cuts a layer to fit the caches, and where each piece lies.
//
//   for each block of pixels       its input stays in the level-2 cache
//     for each panel of filters
//       for each chunk of channels   its weights stay in cache, and the next ones are prefetched
//         for each tile of the block   its sums stay in registers
#pragma once

#include <vector>

#include "kernels/direct/pixel_plan.h"
#include "kernels/simd/panels.h"
#include "kernels/tensor/convolution.h"

namespace systolab {

// Which is faster depends on the CPU's own prefetcher, to which large blocks leave the output.
enum class Blocking { kUsual, kLarge };

struct DensePlan {
  DensePlan(const ConvProblem& conv, const TileKernels& tile_kernels, Blocking blocking);

  // Packed weights are [group][panel][chunk][row][filter], with a row for each tap and word. The
  // rows of one step are interleaved, a word at a time.
  int64_t packed_bytes() const;
  int64_t row_bytes(int64_t panel) const;
  int64_t chunk_offset_bytes(int64_t group, int64_t panel, int64_t first_word) const;
  struct RowSteps {
    int64_t tap_row, tap_column, word;
  };
  RowSteps row_steps(int64_t words_in_chunk) const;

  // Sets the steps of `job` to cover `window` and a chunk, in as few `segments` as can be.
  void walk(const TapWindow& window, int64_t words_in_chunk, int64_t panel,
            std::vector<Segment>& segments, TileJob& job) const;

  bool converts_input() const;  // to words, since they are not how it lies
  int64_t step_words() const { return words_per_step(kernels.form); }
  int64_t taps() const { return problem.shape.params().kernel_h * problem.shape.params().kernel_w; }

  ConvProblem problem;
  TileKernels kernels;
  Panels panels;
  int64_t group_words;      // one group's channels, rounded up to whole words
  ActivationStrides input;  // in words, which `channel` steps over
  bool columns_innermost;   // a row of taps is a longer inner loop than the channels are
  bool weights_stay_cached;
  bool streams_weights;      // for a single pixel
  bool output_stays_cached;  // where the tiles store it, which in NCHW is scratch
  int64_t chunk_words;
  int64_t blocks;
};

}  // namespace systolab
