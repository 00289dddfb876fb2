// Depthwise 3x3 layers in NHWC, one band of output rows at a time. Costs one row of zeros.
#include "base/checked.h"
#include "kernels/direct/kinds.h"
#include "kernels/direct/sliding/kernels.h"
#include "kernels/host/cpu.h"
#include "kernels/host/simd_target.h"
#include "kernels/host/threads.h"

namespace systolab {
namespace {

class SlidingBands : public Convolution {
 public:
  SlidingBands(const ConvProblem& problem, int64_t lanes, const SlidingKernels& kernels)
      : problem_(problem),
        lanes_(lanes),
        kernels_(kernels),
        bands_(ceil_div(problem.shape.out_height(), kernels_.max_rows)) {}

  ConvInfo info() const override {
    return {.packed_weight_bytes = weight_count() * kWordBytes,
            .workspace_bytes = checked_product({row_size(), element_bytes(problem_.dtype)},
                                               "the size of the workspace"),
            .simd_target = target_,
            .fuses_epilogue = true};
  }

  void set_bias(const Tensor& bias) override { bias_ = bias.clone(); }

  void prepare(const Tensor& weights) override {
    zeros_ = Tensor(problem_.dtype, {row_size()});
    weights_ = sliding_weights(weights, lanes_);
  }

  void run(const Tensor& input, Tensor& output) override {
    const int64_t bands = problem_.shape.params().batch * bands_;
    split_among_threads(problem_.threads, bands, [&](int /*thread*/, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) run_band(i / bands_, i % bands_, input, output);
    });
  }

 private:
  int64_t row_size() const { return problem_.shape.params().width * problem_.shape.groups(); }
  int64_t weight_count() const {
    return round_up(problem_.shape.groups(), lanes_) * problem_.shape.k();
  }

  void run_band(int64_t image, int64_t index, const Tensor& input, Tensor& output) const {
    const ConvShape& shape = problem_.shape;
    const ConvParams& p = shape.params();
    const int64_t first = share_begin(shape.out_height(), bands_, index);
    const int64_t rows = share_begin(shape.out_height(), bands_, index + 1) - first;
    const int64_t row_bytes = zeros_.size_bytes();
    const std::byte* plane = input.bytes() + image * p.height * row_bytes;
    const int64_t first_pixel = (image * shape.out_height() + first) * shape.out_width();
    Band band = {.weights = weights_.data<float>(),
                 .output = output.bytes() + first_pixel * p.filters * kWordBytes,
                 .bias = bias_.bytes(),
                 .rectifies = problem_.epilogue == Epilogue::kBiasRelu,
                 .input_is_distant = input_is_distant_};
    int64_t y = first * p.stride_h - p.pad_top;
    for (int64_t i = 0; i < (rows - 1) * p.stride_h + kSlidingSide; ++i, ++y) {
      band.input_rows[i] = y >= 0 && y < p.height ? plane + y * row_bytes : zeros_.bytes();
    }
    kernels_.run[rows](shape, band);
  }

  ConvProblem problem_;
  int64_t lanes_;
  SlidingKernels kernels_;
  int64_t bands_;  // of one image
  bool input_is_distant_ = outgrows_level2(problem_.shape);
  std::string target_ = simd_target();
  Tensor weights_, bias_, zeros_;
};

}  // namespace

bool outgrows_level2(const ConvShape& shape) {
  return shape.input_pixels() > 2 * cache_sizes().level2 / kWordBytes / shape.params().channels;
}

std::unique_ptr<Convolution> make_sliding_bands(const ConvProblem& problem, int64_t lanes,
                                                Sliding way) {
  if (problem.layout != Layout::kNhwc || !slides(problem.shape)) return nullptr;
  const int64_t stride = problem.shape.params().stride_w;
  return std::make_unique<SlidingBands>(
      problem, lanes,
      way == Sliding::kAcrossChannels
          ? patch_kernels(problem.dtype, stride)
          : sliding_kernels(problem.dtype, stride, problem.epilogue != Epilogue::kNone));
}

}  // namespace systolab
