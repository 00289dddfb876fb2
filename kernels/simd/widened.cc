#include "kernels/simd/widened.h"

#include <utility>

#include "base/checked.h"
#include "kernels/host/threads.h"
#include "kernels/tensor/operands/bf16.h"

namespace systolab {
namespace {

class Widening final : public Convolution {
 public:
  Widening(const ConvProblem& problem, std::unique_ptr<Convolution> kernel)
      : dims_(problem.shape.input_dims(problem.layout)),
        threads_(problem.threads),
        kernel_(std::move(kernel)) {}

  ConvInfo info() const override {
    constexpr const char* kWhat = "the size of the workspace";
    ConvInfo info = kernel_->info();
    info.workspace_bytes = checked_sum(
        {info.workspace_bytes, checked_product({element_count(dims_), sizeof(float)}, kWhat)},
        kWhat);
    return info;
  }

  void set_bias(const Tensor& bias) override { kernel_->set_bias(bias); }

  void prepare(const Tensor& weights) override {
    kernel_->prepare(from_bf16(weights));
    input_ = Tensor(DType::kF32, dims_);
  }

  void run(const Tensor& input, Tensor& output) override {
    split_among_threads(threads_, input.size(), [&](int /*thread*/, int64_t begin, int64_t end) {
      widen_bf16(input.values<uint16_t>().subspan(begin, end - begin),
                 input_.data<float>() + begin);
    });
    kernel_->run(input_, output);
  }

 private:
  Dims dims_;
  int threads_;
  std::unique_ptr<Convolution> kernel_;
  Tensor input_;
};

}  // namespace

ConvProblem in_floats(ConvProblem problem) {
  problem.dtype = DType::kF32;
  return problem;
}

std::unique_ptr<Convolution> widening(const ConvProblem& problem,
                                      std::unique_ptr<Convolution> kernel) {
  return std::make_unique<Widening>(problem, std::move(kernel));
}

}  // namespace systolab
