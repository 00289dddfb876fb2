// The factories stand on the reference until each kernel lands.
#include <cstring>

#include "systolab/kernels/direct/direct.h"
#include "systolab/kernels/img2col/img2col.h"
#include "systolab/kernels/onednn/onednn.h"
#include "systolab/kernels/peak.h"
#include "systolab/kernels/simd_target.h"
#include "systolab/kernels/tensor/reference.h"

namespace systolab {
namespace {

class Interim : public Convolution {
 public:
  explicit Interim(const ConvProblem& problem) : problem_(problem) {}
  ConvInfo info() const override { return {.simd_target = simd_target()}; }
  void prepare(const Tensor& weights) override { weights_ = weights.clone(); }
  void run(const Tensor& input, Tensor& output) override {
    const Tensor result = reference_convolution(problem_, input, weights_);
    std::memcpy(output.bytes(), result.bytes(), result.size_bytes());
  }

 private:
  ConvProblem problem_;
  Tensor weights_;
};

}  // namespace

std::unique_ptr<Convolution> make_direct(const ConvProblem& p) {
  return std::make_unique<Interim>(p);
}
std::unique_ptr<Convolution> make_img2col_eigen(const ConvProblem& p) { return make_direct(p); }
std::unique_ptr<Convolution> make_onednn(const ConvProblem& p) { return make_direct(p); }
std::unique_ptr<Convolution> make_img2col_openblas(const ConvProblem& p) {
  if (p.dtype != DType::kF32) throw Unsupported("OpenBLAS has no int8 GEMM");
  return make_direct(p);
}

}  // namespace systolab
