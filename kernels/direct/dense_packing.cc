#include "kernels/direct/dense_packing.h"

#include "kernels/tensor/operands/bf16.h"

namespace systolab {
namespace {

template <typename Source, typename Packed>
void pack_chunk(const DensePlan& plan, const Source* filters, int64_t panel, IndexRange words,
                Packed* chunk) {
  const ConvShape& shape = plan.problem.shape;
  const ConvParams& p = shape.params();
  const int64_t per_word = channels_per_word(plan.kernels.format);
  const int64_t per_step = per_word * plan.step_words();
  const int64_t row_size = plan.row_bytes(panel) / static_cast<int64_t>(sizeof(Packed));
  const DensePlan::RowSteps steps = plan.row_steps(words.count());
  const int64_t filter_count = plan.panels.filters(panel);
  const int64_t k = shape.k();
  const int64_t end = std::min(shape.group_channels(), words.end * per_word);
  for (int64_t channel = words.begin * per_word; channel < end; ++channel) {
    const Source* tap = filters + channel * plan.taps();
    const int64_t word = channel / per_step * plan.step_words() - words.begin;
    Packed* first_tap = chunk + word * steps.word * row_size + channel % per_step;
    for (int64_t y = 0; y < p.kernel_h; ++y) {
      for (int64_t x = 0; x < p.kernel_w; ++x, ++tap) {
        Packed* row = first_tap + (y * steps.tap_row + x * steps.tap_column) * row_size;
        for (int64_t f = 0; f < filter_count; ++f) row[f * per_step] = Packed{tap[f * k]};
      }
    }
  }
}

template <typename Source, typename Packed>
Tensor pack_panels(const DensePlan& plan, const Tensor& weights) {
  const ConvShape& shape = plan.problem.shape;
  Tensor packed(DType::kU8, {plan.packed_bytes()});
  for (int64_t group = 0; group < shape.groups(); ++group) {
    for (int64_t panel = 0; panel < plan.panels.count(); ++panel) {
      const int64_t filter = group * shape.n() + plan.panels.first_filter(panel);
      for (int64_t word = 0; word < plan.group_words; word += plan.chunk_words) {
        std::byte* chunk = packed.bytes() + plan.chunk_offset_bytes(group, panel, word);
        pack_chunk(plan, weights.data<Source>() + filter * shape.k(), panel,
                   {word, std::min(plan.group_words, word + plan.chunk_words)},
                   reinterpret_cast<Packed*>(chunk));
      }
    }
  }
  return packed;
}

}  // namespace

Tensor pack_dense_weights(const DensePlan& plan, const Tensor& weights) {
  const WordFormat format = plan.kernels.format;
  if (format == WordFormat::kFloat) return pack_panels<float, float>(plan, weights);
  if (format == WordFormat::kFloatByBf16)
    return pack_panels<uint16_t, uint16_t>(plan, to_bf16(weights));
  if (format == WordFormat::kBf16Pair) return pack_panels<uint16_t, uint16_t>(plan, weights);
  if (format == WordFormat::kInt16Pair) return pack_panels<int8_t, int16_t>(plan, weights);
  return pack_panels<int8_t, int8_t>(plan, weights);
}

Tensor unsigned_input_corrections(const ConvShape& shape, std::span<const TapWindow> windows,
                                  const Tensor& weights, const Tensor& bias) {
  const ConvParams& p = shape.params();
  Tensor corrections(DType::kI32, {std::ssize(windows), p.filters});
  std::vector<int32_t> tap_sums(static_cast<size_t>(p.kernel_h * p.kernel_w));
  const int8_t* weight = weights.data<int8_t>();
  for (int64_t filter = 0; filter < p.filters; ++filter) {
    std::ranges::fill(tap_sums, 0);
    for (int64_t channel = 0; channel < shape.group_channels(); ++channel) {
      for (int32_t& sum : tap_sums) sum += *weight++;
    }
    for (int64_t i = 0; i < std::ssize(windows); ++i) {
      int32_t& correction = corrections.data<int32_t>()[i * p.filters + filter];
      for (int64_t y = windows[i].rows.begin; y < windows[i].rows.end; ++y) {
        for (int64_t x = windows[i].columns.begin; x < windows[i].columns.end; ++x) {
          correction -= 128 * tap_sums[y * p.kernel_w + x];
        }
      }
      if (bias.size() == 0) continue;
      correction = static_cast<int32_t>(int64_t{correction} + bias.data<int32_t>()[filter]);
    }
  }
  return corrections;
}

}  // namespace systolab
