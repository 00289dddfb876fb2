#include "kernels/onednn/candidates.h"

#include <optional>

#include "base/checked.h"
#include "kernels/host/threads.h"
#include "kernels/int8/float_sums.h"
#include "kernels/int8/worst_case.h"
#include "kernels/onednn/onednn.h"
#include "kernels/onednn/pipeline.h"
#include "kernels/simd/widened.h"
#include "kernels/tensor/lowering/epilogue.h"
#include "kernels/tensor/lowering/phases.h"
#include "kernels/tensor/operands/bf16.h"
#include "kernels/winograd/algorithm.h"

namespace systolab {
namespace {

class OneDnnKernel : public Convolution {
 public:
  OneDnnKernel(const ConvProblem& problem, OneDnnMode mode, DType weight_type,
               Formulation formulation)
      : problem_(problem),
        mode_(mode),
        weight_type_(weight_type),
        formulation_(std::move(formulation)) {}

  ConvInfo info() const override {
    ConvInfo info = {.packed_weight_bytes = Pipeline::packed_weight_bytes(formulation_),
                     .workspace_bytes = Pipeline::workspace_bytes(formulation_),
                     .simd_target = onednn_simd_target()};
    if (mode_ == OneDnnMode::kWinograd) {
      const int own_tile = winograd_tile_of(formulation_), tile = own_tile > 0 ? own_tile : 4;
      // Its own larger tile has the points 5/8 and 3/2, where Arm's library has 1 and 2.
      const double gain = tile == 2 ? 5 : own_tile > 0 ? 25 : 95;
      const ConvShape& shape = problem_.shape;
      info.multiplies = checked_product({winograd_tiles(shape, tile, tile), tile + 2, tile + 2,
                                         shape.group_channels(), shape.n()},
                                        "the number of multiplies");
      info.transform_error = winograd_error_bound(shape, gain, shape.group_channels());
    }
    info.fuses_epilogue = true;
    return info;
  }

  void set_bias(const Tensor& bias) override { bias_ = bias.clone(); }

  void prepare(const Tensor& weights) override {
    pipeline_.reset();
    // Its own reorder between the float types is very slow without AVX-512.
    const bool converts = is_float(weights.dtype()) && weights.dtype() != weight_type_;
    Tensor converted;
    if (converts) converted = weight_type_ == DType::kBf16 ? to_bf16(weights) : from_bf16(weights);
    in_onednn([&] { pipeline_.emplace(formulation_, converts ? converted : weights, bias_); });
  }

  void run(const Tensor& input, Tensor& output) override {
    in_onednn([&] { pipeline_->run(input, output); });
  }

 private:
  template <typename Work>
  void in_onednn(const Work& work) const {
    const ScopedThreadCount threads(problem_.threads);
    try {
      work();
    } catch (const dnnl::error& error) {
      throw Unsupported(std::string("oneDNN ") + error.what());
    }
  }

  ConvProblem problem_;
  OneDnnMode mode_;
  DType weight_type_;
  Formulation formulation_;
  std::optional<Pipeline> pipeline_;
  Tensor bias_;
};

std::vector<Candidate> onednn_kernels(const ConvProblem& problem, OneDnnMode mode,
                                      Arithmetic arithmetic) {
  const auto algorithm = mode == OneDnnMode::kWinograd ? dnnl::algorithm::convolution_winograd
                                                       : dnnl::algorithm::convolution_direct;
  std::vector<Candidate> kernels;
  for (const Formulation& formulation : formulations_of(problem, algorithm, arithmetic)) {
    kernels.push_back({[=] {
                         return std::make_unique<OneDnnKernel>(problem, mode, arithmetic.weights,
                                                               formulation);
                       },
                       "", formulation.primitive.impl_info_str()});
  }
  return kernels;
}

std::vector<Candidate> float_kernels(const ConvProblem& problem, OneDnnMode mode,
                                     Arithmetic arithmetic) {
  std::vector<Candidate> kernels = onednn_kernels(problem, mode, arithmetic);
  if (problem.epilogue == Epilogue::kNone || !kernels.empty()) return kernels;
  // Some of its kernels fuse no epilogue.
  kernels = onednn_kernels(without_epilogue(problem), mode, arithmetic);
  for (Candidate& kernel : kernels) {
    kernel.make = [=, make = kernel.make] { return followed_by_epilogue(problem, make()); };
  }
  return kernels;
}

// Its f32 kernels behind our widening or its own reorder, and those that multiply bf16.
std::vector<Candidate> bf16_kernels(const ConvProblem& problem, OneDnnMode mode) {
  constexpr int64_t kFewPixels = 64;  // for which narrow weights may repay their widening
  std::vector<Candidate> kernels;
  const auto add = [&](const ConvProblem& given, Arithmetic arithmetic) {
    for (Candidate& kernel : float_kernels(given, mode, arithmetic)) {
      // A reference kernel would lose the trial, and take minutes over it.
      if (!kernels.empty() && is_reference(kernel.variant)) continue;
      if (given.dtype != problem.dtype) {
        kernel.make = [=, make = kernel.make] { return widening(problem, make()); };
      }
      kernels.push_back(kernel);
    }
  };
  add(in_floats(problem), {DType::kF32});
  if (problem.shape.m() <= kFewPixels) add(in_floats(problem), {DType::kF32, DType::kBf16});
  add(problem, {DType::kF32});
  add(problem, {DType::kBf16});
  return kernels;
}

void require_addressable(const ConvShape& shape) {
  const ConvParams& p = shape.params();
  for (const AxisKeys& keys : kAxisKeys) {
    const int64_t size = p.transposed ? (shape.*keys.outputs)() : p.*keys.size;
    const int64_t extent =
        size + p.*keys.pad_before + p.*keys.pad_after + p.*keys.stride + p.*keys.dilation;
    if (extent > kMaxDimension / 4 / std::max(p.channels, p.filters)) {
      throw Unsupported("oneDNN's kernels address a padded row with 32 bits");
    }
  }
}

}  // namespace

std::vector<Candidate> onednn_candidates(const ConvProblem& problem, OneDnnMode mode) {
  require_addressable(problem.shape);
  const ScopedThreadCount threads(problem.threads);
  std::vector<Candidate> candidates;
  const ConvProblem bare = without_epilogue(problem);
  // Also as our kernels run it, so that they gain nothing by that alone.
  if (problem.shape.is_transposed()) {
    const auto make_phase = [](const ConvProblem& phase, size_t) { return make_onednn(phase); };
    candidates.push_back(
        {[=] { return followed_by_epilogue(problem, in_phases(bare, make_phase)); }, "", "phases"});
  }
  if (is_float(problem.dtype)) {
    const auto& kernels = problem.dtype == DType::kBf16
                              ? bf16_kernels(problem, mode)
                              : float_kernels(problem, mode, {DType::kF32});
    std::ranges::copy(kernels, std::back_inserter(candidates));
  } else {
    for (Candidate& kernel : onednn_kernels(channel_slice_of(bare), mode, {DType::kF32})) {
      kernel.make = [=, make = kernel.make] {
        return followed_by_epilogue(problem, exact_from_float_sums(bare, make));
      };
      candidates.push_back(kernel);
    }
    for (Candidate& kernel : onednn_kernels(problem, mode, {DType::kI8})) {
      kernel.make = [=, make = kernel.make] { return exact_from_float_results(problem, make()); };
      kernel.is_allowed = [=, make = kernel.make] { return is_exact_at_worst(problem, *make()); };
      candidates.push_back(kernel);
    }
  }
  if (!candidates.empty()) return candidates;
  throw Unsupported(mode == OneDnnMode::kWinograd
                        ? "oneDNN has no Winograd kernel for this layer and SIMD target"
                        : "oneDNN has no kernel for this layer");
}

}  // namespace systolab
