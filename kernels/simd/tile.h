// The micro-kernel under `direct` and `winograd`. It keeps the sums of a tile of a few pixels by a
// few vectors of filters in registers, and in each step broadcasts one word of each pixel's input
// against one row of packed weights:
//
//                weights: [ vector 0 | vector 1 | .. ]
//   pixel 0's word  ->      sum        sum
//   pixel 1's word  ->      sum        sum
//
// A word is the 32 bits that one lane multiplies in a step. Offsets are in words unless they say
// otherwise.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace systolab {

inline constexpr int64_t kWordBytes = 4;
inline constexpr int64_t kCacheLineBytes = 64;
inline constexpr int kMaxTileRows = 8;
inline constexpr int kMaxTileVectors = 4;

enum class WordFormat {
  kFloat,
  kFloatByBf16,  // as kFloat, with weights that are widened as they load: half the traffic
  kBf16Pair,
  kInt16Pair,
  kInt8Pair,        // as kInt16Pair, with weights that are widened as they load: half the traffic
  kByteQuad,        // for VNNI: the input is unsigned, x + 128, and the weights are signed
  kSignedByteQuad,  // the same, but 128 is added as the input loads
};

enum class TileForm {
  kUsual,
  kInPlace,  // the weights are not packed: their rows are TileJob::weight_step_bytes apart
  // A step takes two neighbouring words, and a filter two lanes, which are added at the end. So few
  // filters fill more vectors, and each input that is loaded serves twice as many of them.
  kTwoWords,
};

constexpr int64_t words_per_step(TileForm form) { return form == TileForm::kTwoWords ? 2 : 1; }

constexpr int64_t channels_per_word(WordFormat format) {
  if (format <= WordFormat::kFloatByBf16) return 1;
  return format >= WordFormat::kByteQuad ? 4 : 2;
}

constexpr int64_t weight_word_bytes(WordFormat format) {
  return format == WordFormat::kInt8Pair || format == WordFormat::kFloatByBf16 ? 2 : kWordBytes;
}

struct PixelOffsets {
  int64_t input, output;
};

// Where a run of steps begins, such as the channels of one tap.
struct Segment {
  int64_t input_bytes, weight_bytes;
};

// Memory that a later job needs, to be fetched a little in each step of this one.
struct Prefetch {
  uintptr_t address = 0;
  int64_t step_bytes = 0;
};

struct TileJob {
  const PixelOffsets* pixels;  // a tile's rows, then the next tile's
  int64_t tiles;
  const std::byte* input;
  const std::byte* weights;  // aligned to a vector
  std::byte* output;
  std::span<const Segment> segments;
  int64_t steps;  // in each segment, at least 1; they take consecutive rows of weights
  int64_t input_step_bytes;
  int64_t last_lanes;        // how much of a row's last vector is stored
  bool accumulate;           // the sums start from the output,
  const std::byte* initial;  // or else from this row, or else from zero
  Prefetch prefetch;         // is advanced
  bool output_is_distant;    // from the caches, so a tile fetches its lines before it multiplies
  bool rectifies;            // negative sums are stored as zeros
  bool initial_is_by_row;    // `initial` is then one word for each row, placed as its input is
  // For kInPlace. Each tile goes along so many panels, which lie side by side in the output.
  int64_t panels, weight_panel_bytes, weight_step_bytes;
  bool weights_are_used_once;  // and come from beyond the level-2 cache
};

using TileKernel = void (*)(TileJob&);

struct TileLimits {
  int64_t lanes;  // filters in a vector
  int usual_vectors;
  int max_vectors;  // worth using only if the filters divide into such panels
  std::array<int, kMaxTileVectors + 1> max_rows;  // [vectors]
};

struct TileKernels : TileLimits {
  WordFormat format;
  TileForm form;
  std::array<std::array<TileKernel, kMaxTileRows + 1>, kMaxTileVectors + 1> run;  // [vectors][rows]
};

// For the SIMD target in use; byte quads only if has_vnni(), and kBf16Pair if has_bf16().
// The form is kUsual where the one asked for isn't built.
TileKernels tile_kernels(WordFormat format, TileForm form = TileForm::kUsual);

struct EqualTiles {
  int64_t rows, count;
};

// Heights differ by one at most: 25 rows are 5 x 5, since 6 x 4 + 1 would end on a slow tile.
inline std::array<EqualTiles, 2> even_tiles(int64_t rows, int64_t max_rows) {
  const int64_t tiles = (rows + max_rows - 1) / max_rows;
  return {{{rows / tiles + 1, rows % tiles}, {rows / tiles, tiles - rows % tiles}}};
}

// The first `rows` of job.pixels, in even tiles.
inline void multiply_rows(const TileKernels& kernels, int64_t vectors, int64_t rows, TileJob& job) {
  for (const auto& [height, count] : even_tiles(rows, kernels.max_rows[vectors])) {
    job.tiles = count;
    if (count > 0) kernels.run[vectors][height](job);
    job.pixels += height * count;
  }
}

// An odd number of cache lines, in words, so that rows don't compete for a few of a cache's sets.
constexpr int64_t spread_pitch(int64_t words) {
  constexpr int64_t kLineWords = kCacheLineBytes / kWordBytes;
  return ((words + kLineWords - 1) / kLineWords | 1) * kLineWords;
}

}  // namespace systolab
