// The micro-kernel of tile.h, for any `Step`: a word format with the instruction that multiplies
// it.
#if defined(SYSTOLAB_KERNELS_SIMD_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SYSTOLAB_KERNELS_SIMD_TILE_INL_H
#undef SYSTOLAB_KERNELS_SIMD_TILE_INL_H
#else
#define SYSTOLAB_KERNELS_SIMD_TILE_INL_H
#endif

#include <algorithm>
#include <utility>

#include "kernels/simd/tile.h"
#include "kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {

template <typename T, WordFormat kWordFormat>
struct WholeWordStep {
  using Lane = T;
  static constexpr WordFormat kFormat = kWordFormat;
  static constexpr TileForm kForm = TileForm::kUsual;
  static constexpr int kRowLimit = kMaxTileRows;

  static HWY_INLINE Vector<T> load_weights(const std::byte* source) {
    return hn::LoadU(Tag<T>(), reinterpret_cast<const T*>(source));
  }
  static HWY_INLINE Vector<T> as_multiplied(Vector<T> input) { return input; }
  static HWY_INLINE Vector<T> apply(Vector<T> input, Vector<T> weights, Vector<T> sum) {
    if constexpr (SYSTOLAB_X86_BITS == 256 && std::is_same_v<T, float>) {
      add_product(input, weights, sum);
      return sum;
    }
    return multiply_add(input, weights, sum);
  }
};

template <typename Step, TileForm kTileForm>
struct InForm : Step {
  static constexpr TileForm kForm = kTileForm;
};

// What depends on how many neighbouring lanes belong to one filter.
template <typename T, int kWords>
struct FilterLanes {
  static HWY_INLINE Vector<T> spread(const std::byte* input) {
    T word;
    std::memcpy(&word, input, sizeof word);
    return hn::Set(Tag<T>(), word);
  }
  static HWY_INLINE Vector<T> load_sums(const T* source) { return hn::LoadU(Tag<T>(), source); }
};

#if SYSTOLAB_X86_BITS == 512
template <typename T>
struct FilterLanes<T, 2> {
  static HWY_INLINE Vector<T> spread(const std::byte* input) {
    double words;
    std::memcpy(&words, input, sizeof words);
    return hn::BitCast(Tag<T>(), hn::Set(Tag<double>(), words));
  }
  static HWY_INLINE Vector<T> load_sums(const T* source) {
    const hn::Half<Tag<T>> half;
    const auto bits = hn::BitCast(hn::RebindToUnsigned<decltype(half)>(), hn::LoadU(half, source));
    return hn::BitCast(Tag<T>(), hn::PromoteTo(Tag<uint64_t>(), bits));
  }
  static HWY_INLINE Vector<T> add_neighbours(Vector<T> low, Vector<T> high) {
    return hn::ConcatEven(Tag<T>(), high, low) + hn::ConcatOdd(Tag<T>(), high, low);
  }
};
#endif

// Whether a step is too short to hide the cost of the loops around it.
template <typename Step>
inline constexpr bool kHasShortSteps = (SYSTOLAB_X86_BITS == 256 &&
                                        channels_per_word(Step::kFormat) == 1) ||
                                       Step::kForm == TileForm::kTwoWords;

template <typename Step, int kRows, int kVectors>
class RegisterTile {
 public:
  using Lane = typename Step::Lane;
  // A small tile would wait for its own sums, so its steps take turns on several sets of them.
  static constexpr int kChains = HWY_MAX(1, HWY_MIN(4, 8 / (kRows * kVectors)));
  static constexpr bool kIsInPlace = Step::kForm == TileForm::kInPlace;
  static constexpr int kWords = words_per_step(Step::kForm);
  static constexpr int kOutputVectors = (kVectors + kWords - 1) / kWords;
  using Filters = FilterLanes<Lane, kWords>;
  // Steps in one pass of the loop.
  static constexpr int kTurns = HWY_MAX(kChains, !kHasShortSteps<Step>  ? 1
                                                 : kRows * kVectors < 8 ? 2
                                                                        : 4);

  HWY_INLINE RegisterTile(const TileJob& job, const PixelOffsets* pixels) {
    const Tag<Lane> d;
    SYSTOLAB_UNROLL
    for (auto& row : sums_) {
      SYSTOLAB_UNROLL
      for (auto& sum : row) sum = hn::Zero(d);
    }
    if (HWY_LIKELY(!job.accumulate && job.initial == nullptr)) return;
    if (std::is_same_v<Lane, float> && job.initial_is_by_row) {
      SYSTOLAB_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const auto value = hn::Set(d, reinterpret_cast<const Lane*>(job.initial)[pixels[r].input]);
        SYSTOLAB_UNROLL
        for (int v = 0; v < kVectors; ++v) sums_[r][v] = value;
      }
      return;
    }
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Lane* source = job.accumulate ? reinterpret_cast<Lane*>(job.output) + pixels[r].output
                                          : reinterpret_cast<const Lane*>(job.initial);
      SYSTOLAB_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums_[r][v] = Filters::load_sums(source + v * kLanes / kWords);
    }
  }

  static HWY_INLINE void fetch_output(const TileJob& job, const PixelOffsets* pixels) {
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const std::byte* target = job.output + pixels[r].output * kWordBytes;
      SYSTOLAB_UNROLL
      for (int64_t byte = 0; byte < kOutputVectors * kLanes * kWordBytes; byte += kCacheLineBytes) {
        __builtin_prefetch(target + byte);
      }
    }
  }

  HWY_INLINE void multiply(const TileJob& job, const PixelOffsets* pixels, uintptr_t& prefetch) {
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      inputs_[r] = job.input + pixels[r].input * kWordBytes;
      keep_as_written(inputs_[r]);
    }
    input_step_ = kIsInPlace ? kWordBytes : job.input_step_bytes;
    row_step_ = kIsInPlace ? job.weight_step_bytes : kRowBytes;
    prefetch_step_ = job.prefetch.step_bytes;
    lead_ = std::clamp<int64_t>(
        static_cast<int64_t>(prefetch - reinterpret_cast<uintptr_t>(job.weights)), 0,
        kMaxLeadBytes);
    for (const Segment& segment : job.segments) {
      offset_ = segment.input_bytes;
      row_ = job.weights + segment.weight_bytes;
      const std::byte* end = row_ + job.steps * row_step_;
      if (kRows == 1 && job.weights_are_used_once) {
        multiply_in_streams(job.steps);
        continue;
      }
      if constexpr (kTurns == 1) {
        do {
          advance<0>(prefetch);
        } while (row_ != end);
      } else {
        for (int64_t odd = job.steps & (kTurns - 1); HWY_UNLIKELY(odd > 0); --odd) {
          keep_as_written(odd);  // or this loop too would be unrolled
          advance<0>(prefetch);
        }
        while (HWY_LIKELY(row_ != end)) advance<0, kTurns>(prefetch);
      }
    }
  }

  HWY_INLINE void store(const TileJob& job, const PixelOffsets* pixels) {
    SYSTOLAB_UNROLL
    for (int r = kRows; r < kChains * kRows; ++r) {
      SYSTOLAB_UNROLL
      for (int v = 0; v < kVectors; ++v) sums_[r % kRows][v] += sums_[r][v];
    }
    if constexpr (kWords == 2) {
      SYSTOLAB_UNROLL
      for (int r = 0; r < kRows; ++r) {
        SYSTOLAB_UNROLL
        for (int v = 0; v < kVectors; v += 2) {
          sums_[r][v / 2] =
              Filters::add_neighbours(sums_[r][v], sums_[r][HWY_MIN(v + 1, kVectors - 1)]);
        }
      }
    }
    if (job.rectifies) {
      SYSTOLAB_UNROLL
      for (int r = 0; r < kRows; ++r) {
        SYSTOLAB_UNROLL
        for (int v = 0; v < kOutputVectors; ++v) sums_[r][v] = rectified(sums_[r][v]);
      }
    }
    Lane* output = reinterpret_cast<Lane*>(job.output);
    const int64_t last_lanes = job.last_lanes + (kVectors - 1) % kWords * kLanes / kWords;
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      Lane* target = output + pixels[r].output;
      keep_as_written(target);
      SYSTOLAB_UNROLL
      for (int v = 0; v < kOutputVectors; ++v) {
        store_in_pieces(v + 1 < kOutputVectors ? kLanes : last_lanes, sums_[r][v],
                        target + v * kLanes);
      }
    }
  }

 private:
  static constexpr int64_t kVectorBytes = kLanes * weight_word_bytes(Step::kFormat);
  static constexpr int64_t kRowBytes = kVectors * kVectorBytes;
  // Planes often share a few sets of the level-1 cache, which would drop what came any earlier.
  static constexpr int64_t kMaxLeadBytes = 4 * kCacheLineBytes;

  // Not a lambda: if one captures `this`, GCC passes the sums through the stack for every tile.
  template <int kTurn, int kEnd = kTurn + 1>
  HWY_INLINE void advance(uintptr_t& prefetch) {
    if constexpr (kIsInPlace && kHasShortSteps<Step>) {
      __builtin_prefetch(row_ + lead_);  // no register is left for an address of its own
    } else {
      if (kChains > 1 || kTurn % 2 == 0) prefetch_to_level2(prefetch);
      prefetch += prefetch_step_;
    }
    step(kTurn % kChains);
    offset_ += input_step_;
    keep_as_written(offset_);
    row_ += row_step_;
    if constexpr (kTurn + 1 < kEnd) advance<kTurn + 1, kEnd>(prefetch);
  }

  // A core reads several distant streams faster than one, and faster than with prefetches.
  HWY_INLINE void multiply_in_streams(int64_t steps) {
    constexpr int kStreams = 4;
    // Streams that are a power of two apart would meet in the caches' sets.
    const int64_t length = HWY_MAX(0, steps / kStreams - 5), first_offset = offset_;
    const std::byte* first_row = row_;
    for (int64_t i = 0; i < length; ++i) {
      SYSTOLAB_UNROLL
      for (int stream = 0; stream < kStreams; ++stream) {
        offset_ = first_offset + (stream * length + i) * input_step_;
        row_ = first_row + (stream * length + i) * kRowBytes;
        step(stream % kChains);
      }
    }
    for (int64_t i = kStreams * length; i < steps; ++i) {
      offset_ = first_offset + i * input_step_;
      row_ = first_row + i * kRowBytes;
      step(0);
    }
  }

  HWY_INLINE void step(int chain) {
    Vector<Lane> weights[kVectors];
    SYSTOLAB_UNROLL
    for (int v = 0; v < kVectors; ++v) weights[v] = Step::load_weights(row_ + v * kVectorBytes);
    SYSTOLAB_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const auto input = Step::as_multiplied(Filters::spread(inputs_[r] + offset_));
      auto& sums = sums_[chain * kRows + r];
      SYSTOLAB_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[v] = Step::apply(input, weights[v], sums[v]);
    }
  }

  const std::byte* inputs_[kRows];
  const std::byte* row_;  // of weights
  int64_t offset_, input_step_, row_step_, prefetch_step_, lead_;
  Vector<Lane> sums_[kChains * kRows][kVectors];
};

template <typename Step, int kRows, int kVectors>
HWY_INLINE void run_tile(const TileJob& job, const PixelOffsets* pixels, uintptr_t& prefetch) {
  RegisterTile<Step, kRows, kVectors> tile(job, pixels);
  // With narrower vectors it costs about what it saves.
  if (SYSTOLAB_X86_BITS == 512 && job.output_is_distant) tile.fetch_output(job, pixels);
  tile.multiply(job, pixels, prefetch);
  tile.store(job, pixels);
}

template <typename Step, int kRows, int kVectors>
HWY_INLINE void run_each_tile(TileJob& job) {
  constexpr int64_t kPanelBytes = kVectors * kLanes * kWordBytes;
  uintptr_t prefetch = job.prefetch.address;
  const PixelOffsets* end = job.pixels + job.tiles * kRows;
  for (const PixelOffsets* pixels = job.pixels; pixels != end; pixels += kRows) {
    if constexpr (Step::kForm == TileForm::kInPlace) {
      TileJob panel = job;
      for (int64_t i = 0; i < job.panels; ++i) {
        uintptr_t ahead = prefetch + i * kPanelBytes;
        run_tile<Step, kRows, kVectors>(panel, pixels, ahead);
        panel.weights += job.weight_panel_bytes;
        panel.output += kPanelBytes;
      }
    } else {
      run_tile<Step, kRows, kVectors>(job, pixels, prefetch);
    }
  }
  job.prefetch.address = prefetch;
}

// Not inlined, so that its registers are dealt apart from those of the plain copy below.
template <typename Step, int kRows, int kVectors>
HWY_NOINLINE HWY_FLATTEN void run_any_tiles(TileJob& job) {
  run_each_tile<Step, kRows, kVectors>(job);
}

template <typename Step, int kRows, int kVectors>
HWY_FLATTEN void run_tiles(TileJob& job) {
  // Over few channels, the tests around a tile of short steps cost 4%. A copy of the job whose
  // fields are constants lets the compiler drop them.
  constexpr int kTurns = RegisterTile<Step, kRows, kVectors>::kTurns;
  constexpr int64_t kFilters = kLanes / words_per_step(Step::kForm);
  if constexpr (kHasShortSteps<Step> && kRows * kVectors >= 8) {
    if (job.segments.size() == 1 && job.steps % kTurns == 0 && !job.accumulate &&
        job.last_lanes == kFilters) {
      const Segment segment = job.segments[0];
      TileJob plain = job;
      plain.segments = {&segment, 1};
      plain.steps &= -kTurns;
      plain.accumulate = false;
      plain.last_lanes = kFilters;
      run_each_tile<Step, kRows, kVectors>(plain);
      job.prefetch = plain.prefetch;
      return;
    }
  }
  run_any_tiles<Step, kRows, kVectors>(job);
}

template <typename Step, int kVectors, int... kRow>
void add_tile_kernels(TileKernels& kernels, std::integer_sequence<int, kRow...> /*rows*/) {
  kernels.max_rows[kVectors] = sizeof...(kRow);
  kernels.run[kVectors] = {nullptr, &run_tiles<Step, kRow + 1, kVectors>...};
}

// Sums take three quarters of the registers; the rest hold weights, an input and a product. A fused
// multiply-add needs no product, which on AVX2 makes room for a third vector.
template <typename Step>
constexpr int max_vectors_of() {
  const bool is_plain_float =
      Step::kFormat == WordFormat::kFloat && Step::kForm == TileForm::kUsual;
  return SYSTOLAB_X86_BITS == 256 && is_plain_float ? 3 : kRegisters / 8;
}

template <typename Step, int kVectors = max_vectors_of<Step>()>
TileKernels tile_kernels_of() {
  if constexpr (kVectors == 0) {
    return {{.lanes = kLanes / words_per_step(Step::kForm),
             .usual_vectors = kRegisters / 8,
             .max_vectors = max_vectors_of<Step>()},
            Step::kFormat,
            Step::kForm};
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
