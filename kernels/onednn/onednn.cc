#include "systolab/kernels/onednn/onednn.h"

#include <mutex>
#include <optional>

#include "systolab/kernels/geometry.h"
#include "systolab/kernels/onednn/pipeline.h"
#include "systolab/kernels/onednn/trial.h"
#include "systolab/kernels/threads.h"
#include "systolab/kernels/winograd/algorithm.h"

namespace systolab {
namespace {

enum class OneDnnMode { kDirect, kWinograd };

// A problem is tried once in a process, so that its copies are quick to make and all alike.
size_t remembered_choice(const ConvProblem& problem, OneDnnMode mode,
                         const std::vector<Formulation>& formulations) {
  using Key = std::tuple<ConvShape, DType, Layout, int, OneDnnMode>;
  static std::mutex mutex;
  static std::vector<std::pair<Key, size_t>> choices;
  const std::scoped_lock lock(mutex);
  const Key key = {problem.shape, problem.dtype, problem.layout, problem.threads, mode};
  for (const auto& [known, choice] : choices) {
    if (known == key) return choice;
  }
  return choices.emplace_back(key, fastest_formulation(problem, formulations)).second;
}

class OneDnnConvolution : public Convolution {
 public:
  OneDnnConvolution(const ConvProblem& problem, OneDnnMode mode) : problem_(problem), mode_(mode) {
    const ConvParams& p = problem.shape.params();
    const int64_t extent = std::max(p.height + p.pad_top + p.pad_bottom + p.stride_h + p.dilation_h,
                                    p.width + p.pad_left + p.pad_right + p.stride_w + p.dilation_w);
    if (extent > kMaxDimension / 4 / std::max(p.channels, p.filters)) {
      throw Unsupported("oneDNN's kernels address a padded row with 32 bits");
    }
    const ScopedThreadCount threads(problem.threads);
    const bool winograd = mode == OneDnnMode::kWinograd;
    formulations_ = formulations_of(problem, winograd ? dnnl::algorithm::convolution_winograd
                                                      : dnnl::algorithm::convolution_direct);
    if (formulations_.empty()) {
      throw Unsupported(winograd ? "oneDNN has no Winograd kernel for this layer and SIMD target"
                                 : "oneDNN has no kernel for this layer");
    }
  }

  // Before prepare() has chosen, the most that any formulation takes.
  ConvInfo info() const override {
    ConvInfo info = {.simd_target = onednn_simd_target()};
    for (const Formulation& formulation : formulations_) {
      info.packed_weight_bytes =
          std::max(info.packed_weight_bytes, Pipeline::packed_weight_bytes(formulation));
      info.workspace_bytes = std::max(info.workspace_bytes, Pipeline::workspace_bytes(formulation));
    }
    if (mode_ == OneDnnMode::kWinograd) {
      const dnnl_memory_desc_t weights = formulations_.front().primitive.weights_desc(0).data;
      const int tile = weights.format_kind == dnnl_format_kind_wino
                           ? weights.format_desc.wino_desc.alpha - 2
                           : 4;
      info.multiplies = winograd_multiplies(problem_.shape, tile);
      info.transform_error = winograd_error_bound(problem_.shape, tile);
    }
    return info;
  }

  void prepare(const Tensor& weights) override {
    const ScopedThreadCount threads(problem_.threads);
    pipeline_.reset();
    if (formulations_.size() > 1) {
      formulations_ = {formulations_[remembered_choice(problem_, mode_, formulations_)]};
    }
    try {
      pipeline_.emplace(formulations_.front(), weights);
    } catch (const dnnl::error& error) {
      throw Unsupported(std::string("oneDNN ") + error.what());
    }
  }

  void run(const Tensor& input, Tensor& output) override {
    const ScopedThreadCount threads(problem_.threads);
    pipeline_->run(input, output);
    if (problem_.dtype == DType::kI8 && problem_.shape.k() > 1024) refuse_rounded_sums(output);
  }

 private:
  // All of oneDNN's int8 kernels pass their sums through f32. Only more than 1,024 taps can reach
  // 2^24, and beside that many products this scan costs next to nothing.
  static void refuse_rounded_sums(const Tensor& output) {
    int32_t magnitudes = 0;
    for (const int32_t sum : output.values<int32_t>()) magnitudes |= sum ^ (sum >> 31);
    if (magnitudes >= 1 << 24) throw Unsupported("oneDNN rounds int8 sums past 2^24");
  }

  ConvProblem problem_;
  OneDnnMode mode_;
  std::vector<Formulation> formulations_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace

std::unique_ptr<Convolution> make_onednn(const ConvProblem& problem) {
  return std::make_unique<OneDnnConvolution>(in_nhwc_if_alike(problem), OneDnnMode::kDirect);
}

std::unique_ptr<Convolution> make_onednn_winograd(const ConvProblem& problem) {
  require_winograd_applies(problem);
  return std::make_unique<OneDnnConvolution>(problem, OneDnnMode::kWinograd);
}

}  // namespace systolab
