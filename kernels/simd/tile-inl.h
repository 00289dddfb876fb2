// The micro-kernel of tile.h, for any `Step`: a word format with the instruction that multiplies
// it.
#if defined(SYSTOLAB_KERNELS_SIMD_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SYSTOLAB_KERNELS_SIMD_TILE_INL_H
#undef SYSTOLAB_KERNELS_SIMD_TILE_INL_H
#else
#define SYSTOLAB_KERNELS_SIMD_TILE_INL_H
#endif

#include <utility>

#include "systolab/kernels/simd/tile.h"
#include "systolab/kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {

template <typename T, WordFormat kWordFormat>
struct WholeWordStep {
  using Lane = T;
  static constexpr WordFormat kFormat = kWordFormat;
  static constexpr int kRowLimit = kMaxTileRows;

  static HWY_INLINE Vector<T> load_weights(const std::byte* source) {
    return hn::Load(Tag<T>(), reinterpret_cast<const T*>(source));
  }
  static HWY_INLINE Vector<T> apply(Vector<T> input, Vector<T> weights, Vector<T> sum) {
    return multiply_add(input, weights, sum);
  }
};

template <typename Step, int kRows, int kVectors>
class RegisterTile {
 public:
  using Lane = typename Step::Lane;

  HWY_INLINE void start(const TileJob& job, const PixelOffsets* pixels) {
    const Tag<Lane> d;
    const bool from_row = Step::kFormat == WordFormat::kByteQuad && job.initial != nullptr;
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      inputs_[r] = reinterpret_cast<const Lane*>(job.input) + pixels[r].input;
      SYSTOLAB_UNROLL
      for (int v = 0; v < kVectors; ++v) sums_[r][v] = hn::Zero(d);
    }
    if (!job.accumulate && !from_row) return;
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Lane* source = job.accumulate ? reinterpret_cast<Lane*>(job.output) + pixels[r].output
                                          : reinterpret_cast<const Lane*>(job.initial);
      SYSTOLAB_UNROLL
      for (int v = 0; v < kVectors; ++v) sums_[r][v] = hn::LoadU(d, source + v * kLanes);
    }
  }

  HWY_INLINE void multiply(const TileJob& job, uintptr_t& prefetch) {
    const int64_t input_step = job.inner.input_step;
    const int64_t prefetch_step = job.prefetch.step_bytes;
    for (int64_t i = 0; i < job.outer.count; ++i) {
      for (int64_t j = 0; j < job.middle.count; ++j) {
        int64_t word = i * job.outer.input_step + j * job.middle.input_step;
        const std::byte* row =
            job.weights + (i * job.outer.weight_step + j * job.middle.weight_step) * kRowBytes;
        const std::byte* end = row + job.inner.count * kRowBytes;
        do {
          // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the buffer, as no pointer
          // may
          __builtin_prefetch(reinterpret_cast<const void*>(prefetch), 0, 2);
          prefetch += prefetch_step;
          step(word, row);
          word += input_step;
          row += kRowBytes;
        } while (row != end);
      }
    }
  }

  HWY_INLINE void store(const TileJob& job, const PixelOffsets* pixels) const {
    Lane* output = reinterpret_cast<Lane*>(job.output);
    const int64_t last_lanes = job.last_lanes;
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      Lane* target = output + pixels[r].output;
      SYSTOLAB_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        store_first(v + 1 < kVectors ? kLanes : last_lanes, sums_[r][v], target + v * kLanes);
      }
    }
  }

 private:
  static constexpr int64_t kVectorBytes = kLanes * weight_word_bytes(Step::kFormat);
  static constexpr int64_t kRowBytes = kVectors * kVectorBytes;

  HWY_INLINE void step(int64_t word, const std::byte* row) {
    Vector<Lane> weights[kVectors];
    SYSTOLAB_UNROLL
    for (int v = 0; v < kVectors; ++v) weights[v] = Step::load_weights(row + v * kVectorBytes);
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      Lane value;
      std::memcpy(&value, inputs_[r] + word, sizeof value);
      const auto input = hn::Set(Tag<Lane>(), value);
      SYSTOLAB_UNROLL
      for (int v = 0; v < kVectors; ++v) sums_[r][v] = Step::apply(input, weights[v], sums_[r][v]);
    }
  }

  const Lane* inputs_[kRows];
  Vector<Lane> sums_[kRows][kVectors];
};

template <typename Step, int kRows, int kVectors>
void run_tiles(TileJob& job) {
  uintptr_t prefetch = job.prefetch.address;
  const PixelOffsets* end = job.pixels + job.tiles * kRows;
  for (const PixelOffsets* pixels = job.pixels; pixels != end; pixels += kRows) {
    RegisterTile<Step, kRows, kVectors> tile;
    tile.start(job, pixels);
    if (job.inner.count > 0) tile.multiply(job, prefetch);
    tile.store(job, pixels);
  }
  job.prefetch.address = prefetch;
}

template <typename Step, int kVectors, int... kRow>
void add_tile_kernels(TileKernels& kernels, std::integer_sequence<int, kRow...> /*rows*/) {
  kernels.max_rows[kVectors] = sizeof...(kRow);
  kernels.run[kVectors] = {nullptr, &run_tiles<Step, kRow + 1, kVectors>...};
}

// Sums take three quarters of the registers; the rest hold weights, an input and a product.
template <typename Step, int kVectors = kRegisters / 8>
TileKernels tile_kernels_of() {
  if constexpr (kVectors == 0) {
    return {.format = Step::kFormat, .lanes = kLanes, .max_vectors = kRegisters / 8};
  } else {
    constexpr int kRows = HWY_MIN(Step::kRowLimit, kRegisters * 3 / 4 / kVectors);
    TileKernels kernels = tile_kernels_of<Step, kVectors - 1>();
    add_tile_kernels<Step, kVectors>(kernels, std::make_integer_sequence<int, kRows>());
    return kernels;
  }
}

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
