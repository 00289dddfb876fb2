#include "kernels/tensor/operands/bf16.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace systolab {
namespace {

// Eigen's conversion has a branch, which would keep this loop from being vectorized.
void round_into(const Tensor& floats, Tensor& halves) {
  std::ranges::transform(floats.values<float>(), halves.data<uint16_t>(), [](float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const uint32_t nearest = bits + 0x7FFF + (bits >> 16 & 1), quiet_nan = bits | 0x400000;
    return static_cast<uint16_t>((std::isnan(value) ? quiet_nan : nearest) >> 16);
  });
}

class GivenFloats final : public Convolution {
 public:
  GivenFloats(const ConvProblem& problem, std::unique_ptr<Convolution> kernel)
      : dims_(problem.shape.input_dims(problem.layout)), kernel_(std::move(kernel)) {}

  ConvInfo info() const override {
    ConvInfo info = kernel_->info();
    info.workspace_bytes += element_count(dims_) * element_bytes(DType::kBf16);
    return info;
  }
  void set_bias(const Tensor& bias) override { kernel_->set_bias(bias); }
  void prepare(const Tensor& weights) override {
    kernel_->prepare(to_bf16(weights));
    input_ = Tensor(DType::kBf16, dims_);
  }
  void run(const Tensor& input, Tensor& output) override {
    round_into(input, input_);
    kernel_->run(input_, output);
  }

 private:
  Dims dims_;
  std::unique_ptr<Convolution> kernel_;
  Tensor input_;
};

}  // namespace

ConvProblem as_stored_for_cpu(ConvProblem problem) {
  if (problem.narrowed != precision_of(DType::kBf16)) return problem;
  problem.dtype = DType::kBf16;
  problem.narrowed.reset();
  return problem;
}

std::unique_ptr<Convolution> given_floats(const ConvProblem& problem,
                                          std::unique_ptr<Convolution> kernel) {
  return std::make_unique<GivenFloats>(problem, std::move(kernel));
}

Tensor to_bf16(const Tensor& floats) {
  Tensor halves(DType::kBf16, floats.dims());
  round_into(floats, halves);
  return halves;
}

Tensor from_bf16(const Tensor& halves) {
  Tensor floats(DType::kF32, halves.dims());
  widen_bf16(halves.values<uint16_t>(), floats.data<float>());
  return floats;
}

void widen_bf16(std::span<const uint16_t> halves, float* floats) {
  std::ranges::transform(halves, floats,
                         [](uint16_t half) { return std::bit_cast<float>(uint32_t{half} << 16); });
}

}  // namespace systolab
