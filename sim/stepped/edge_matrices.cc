#include "systolab/sim/stepped/edge_matrices.h"

#include <vector>

namespace systolab {
namespace {

// A pixel's window corner, or a tap's place in the window. The sum of the two is an input element.
struct WindowOffset {
  int64_t y, x, element;
};

std::vector<WindowOffset> pixel_offsets(const ConvShape& shape, const ActivationStrides& in) {
  const ConvParams& p = shape.params();
  std::vector<WindowOffset> offsets;
  offsets.reserve(static_cast<size_t>(shape.m()));
  for (int64_t image = 0; image < p.batch; ++image) {
    for (int64_t out_y = 0; out_y < shape.out_height(); ++out_y) {
      for (int64_t out_x = 0; out_x < shape.out_width(); ++out_x) {
        const int64_t y = out_y * p.stride_h - p.pad_top;
        const int64_t x = out_x * p.stride_w - p.pad_left;
        offsets.push_back({y, x, image * in.batch + y * in.row + x * in.column});
      }
    }
  }
  return offsets;
}

std::vector<WindowOffset> tap_offsets(const ConvShape& shape, const ActivationStrides& in) {
  const ConvParams& p = shape.params();
  std::vector<WindowOffset> offsets;
  offsets.reserve(static_cast<size_t>(shape.k()));
  for (int64_t channel = 0; channel < shape.group_channels(); ++channel) {
    for (int64_t y = 0; y < p.kernel_h * p.dilation_h; y += p.dilation_h) {
      for (int64_t x = 0; x < p.kernel_w * p.dilation_w; x += p.dilation_w) {
        offsets.push_back({y, x, channel * in.channel + y * in.row + x * in.column});
      }
    }
  }
  return offsets;
}

template <typename Operand, typename Wide>
void gather_windows(const ConvProblem& problem, const Operand* input, bool pixels_along,
                    Wide* target) {
  const ConvShape& shape = problem.shape;
  const ConvParams& p = shape.params();
  const auto in = activation_strides(problem.layout, p.channels, p.height, p.width);
  const auto across = pixels_along ? tap_offsets(shape, in) : pixel_offsets(shape, in);
  const auto along = pixels_along ? pixel_offsets(shape, in) : tap_offsets(shape, in);
  const auto lines = static_cast<int64_t>(across.size());
  const auto length = static_cast<int64_t>(along.size());
  const auto height = static_cast<uint64_t>(p.height);
  const auto width = static_cast<uint64_t>(p.width);
  constexpr int64_t kSpan = 256;  // short enough that the next line finds its inputs in cache

#pragma omp parallel num_threads(problem.threads)
  for (int64_t group = 0; group < p.groups; ++group) {
    const int64_t group_start = group * shape.group_channels() * in.channel;
    for (int64_t first = 0; first < length; first += kSpan) {
      const int64_t last = std::min(length, first + kSpan);
#pragma omp for nowait
      for (int64_t line = 0; line < lines; ++line) {
        const WindowOffset base = across[line];
        Wide* out = target + (group * lines + line) * length;
        for (int64_t i = first; i < last; ++i) {
          const bool inside = static_cast<uint64_t>(base.y + along[i].y) < height &&
                              static_cast<uint64_t>(base.x + along[i].x) < width;
          out[i] = inside ? input[group_start + base.element + along[i].element] : 0;
        }
      }
    }
  }
}

}  // namespace

EdgeMatrix::EdgeMatrix(const Mapping& mapping, Axis across, Axis along)
    : along_(along),
      dims_{mapping.length[kGroupAxis], mapping.length[across], mapping.length[along]} {}

void EdgeMatrix::expand_input(const ConvProblem& problem, const Tensor& input) {
  if (problem.dtype == DType::kF32) {
    gather_windows(problem, input.data<float>(), along_ == kMAxis, values_.data<float>());
  } else {
    gather_windows(problem, input.data<int8_t>(), along_ == kMAxis, values_.data<int32_t>());
  }
}

void EdgeMatrix::pack_weights(const ConvShape& shape, const Tensor& oihw) {
  const auto pack = [&](const auto* source, auto* target) {
    const int64_t taps = shape.k();
    const int64_t tap_stride = stride(kKAxis);
    for (int64_t filter = 0; filter < shape.params().filters; ++filter, source += taps) {
      auto* out =
          target + filter / shape.n() * shape.n() * taps + filter % shape.n() * stride(kNAxis);
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, not characters
      for (int64_t tap = 0; tap < taps; ++tap) out[tap * tap_stride] = source[tap];
    }
  };
  if (oihw.dtype() == DType::kF32) {
    pack(oihw.data<float>(), values_.data<float>());
  } else {
    pack(oihw.data<int8_t>(), values_.data<int32_t>());
  }
}

void EdgeMatrix::write_output(const ConvProblem& problem, Tensor& output) const {
  const ConvShape& shape = problem.shape;
  const int64_t image_pixels = shape.out_height() * shape.out_width();
  const auto out = activation_strides(problem.layout, shape.params().filters, shape.out_height(),
                                      shape.out_width());
  const int64_t filter_stride = stride(kNAxis);
  const auto scatter = [&](const auto* sums, auto* target) {
    for (int64_t pixel = 0; pixel < shape.m(); ++pixel) {
      auto* to = target + pixel / image_pixels * out.batch + pixel % image_pixels * out.column;
      for (int64_t group = 0; group < shape.groups(); ++group) {
        const auto* from = sums + group * dims_[1] * dims_[2] + pixel * stride(kMAxis);
        for (int64_t filter = 0; filter < shape.n(); ++filter) {
          to[(group * shape.n() + filter) * out.channel] = from[filter * filter_stride];
        }
      }
    }
  };
  if (problem.dtype == DType::kF32) {
    scatter(values_.data<float>(), output.data<float>());
  } else {
    scatter(values_.data<int32_t>(), output.data<int32_t>());
  }
}

}  // namespace systolab
