// Enters a convolution of its own, `per-tap`: contest run resnet18 --impl per-tap,direct
#include <systolab/systolab.h>

#include <algorithm>

namespace {

// Adds each input value, times a row of weights, to all the filters of an output pixel.
class PerTap : public systolab::Convolution {
 public:
  explicit PerTap(const systolab::ConvShape& shape) : shape_(shape) {}

  systolab::ConvInfo info() const override {
    return {.packed_weight_bytes = shape_.k() * shape_.n() * int64_t{sizeof(float)}};
  }

  // From OIHW to IHWO, so that the innermost loop of run() is contiguous.
  void prepare(const systolab::Tensor& weights) override {
    packed_.resize(weights.size());
    for (int64_t filter = 0; filter < shape_.n(); ++filter) {
      for (int64_t tap = 0; tap < shape_.k(); ++tap) {
        packed_[tap * shape_.n() + filter] = weights.data<float>()[filter * shape_.k() + tap];
      }
    }
  }

  void run(const systolab::Tensor& input, systolab::Tensor& output) override {
    const systolab::ConvParams& p = shape_.params();
    auto* sums = output.data<float>();
    for (int64_t image = 0; image < p.batch; ++image) {
      const float* pixels = input.data<float>() + image * p.height * p.width * p.channels;
      for (int64_t y = 0; y < shape_.out_height(); ++y) {
        for (int64_t x = 0; x < shape_.out_width(); ++x, sums += p.filters) {
          sum_window(pixels, y * p.stride_h - p.pad_top, x * p.stride_w - p.pad_left, sums);
        }
      }
    }
  }

 private:
  void sum_window(const float* pixels, int64_t top, int64_t left, float* sums) const {
    const systolab::ConvParams& p = shape_.params();
    std::fill_n(sums, p.filters, 0.0F);
    for (int64_t i = 0; i < p.kernel_h; ++i) {
      for (int64_t j = 0; j < p.kernel_w; ++j) {
        const int64_t y = top + i * p.dilation_h, x = left + j * p.dilation_w;
        if (y < 0 || y >= p.height || x < 0 || x >= p.width) continue;  // padding
        for (int64_t channel = 0; channel < p.channels; ++channel) {
          const float value = pixels[(y * p.width + x) * p.channels + channel];
          const float* row = &packed_[((channel * p.kernel_h + i) * p.kernel_w + j) * p.filters];
          for (int64_t filter = 0; filter < p.filters; ++filter)
            sums[filter] += value * row[filter];
        }
      }
    }
  }

  systolab::ConvShape shape_;
  std::vector<float> packed_;
};

std::unique_ptr<systolab::Convolution> make_per_tap(const systolab::ConvProblem& problem) {
  if (problem.dtype != systolab::DType::kF32 || problem.layout != systolab::Layout::kNhwc ||
      problem.shape.groups() != 1 || problem.threads != 1) {
    throw systolab::Unsupported("per-tap takes f32 in NHWC, with one group and one thread");
  }
  return std::make_unique<PerTap>(problem.shape);
}

}  // namespace

int main(int argc, char** argv) {
  return systolab::run_program(argc, argv, {{"per-tap", "One tap at a time", make_per_tap}});
}
