#include "systolab/kernels/onednn/trial.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>

#include "systolab/kernels/onednn/pipeline.h"

namespace systolab {
namespace {

// 127 is odd, which shows a kernel that halves its weights, and two of its products overflow
// int16, which shows one that saturates. Only so many weights are set that f32 stays exact.
Tensor telling_operand(DType dtype, const Dims& dims, int64_t period, int64_t set) {
  Tensor tensor(dtype, dims);
  visit_dtype(dtype, [&]<typename T>(T) {
    for (int64_t first = 0; first < tensor.size(); first += period) {
      std::fill_n(tensor.data<T>() + first, std::min(period, set), T{127});
    }
  });
  return tensor;
}

class Trial {
 public:
  // One thread is timed by its own clock, so that a busy machine can't make a slow kernel win.
  explicit Trial(const ConvProblem& problem)
      : clock_(problem.threads == 1 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC),
        checks_(problem.dtype == DType::kI8),
        output_(output_dtype(problem.dtype), problem.shape.output_dims(problem.layout)) {
    const Dims dims = problem.shape.input_dims(problem.layout);
    input_ = telling_operand(problem.dtype, dims, element_count(dims), element_count(dims));
    weights_ = telling_operand(problem.dtype, problem.shape.weight_dims(), problem.shape.k(), 1024);
  }

  // The best of a few runs; infinite for a formulation that fails or is inexact.
  double seconds(const Formulation& formulation, double to_beat) {
    try {
      Pipeline pipeline(formulation, weights_);
      double best = time_once(pipeline);
      if (checks_ && !is_exact(formulation)) return HUGE_VAL;
      double spent = 0;
      for (int runs = 0; runs < 2 || (runs < 20 && spent < 0.01); ++runs) {
        if (best > (runs == 0 ? 4 : 1.5) * to_beat + (runs == 0 ? 1e-3 : 0)) break;
        const double elapsed = time_once(pipeline);
        best = std::min(best, elapsed);
        spent += elapsed;
      }
      return best;
    } catch (const dnnl::error&) {
      return HUGE_VAL;
    }
  }

 private:
  double now() const {
    timespec time = {};
    clock_gettime(clock_, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  double time_once(Pipeline& pipeline) {
    const double start = now();
    pipeline.run(input_, output_);
    return now() - start;
  }

  bool is_exact(const Formulation& formulation) {
    if (formulation.primitive.src_desc(0).data_type() == dnnl::memory::data_type::f32) {
      if (expected_.size() == 0) expected_ = output_.clone();
      return true;
    }
    return expected_.size() > 0 && std::memcmp(expected_.bytes(), output_.bytes(),
                                               static_cast<size_t>(output_.size_bytes())) == 0;
  }

  clockid_t clock_;
  bool checks_;
  Tensor input_, weights_, output_, expected_;
};

}  // namespace

size_t fastest_formulation(const ConvProblem& problem,
                           const std::vector<Formulation>& formulations) {
  Trial trial(problem);
  std::vector<double> seconds(formulations.size(), HUGE_VAL);
  // The leaders run again, so that one disturbance doesn't decide.
  for (const bool leaders_only : {false, true}) {
    const double bar = 1.3 * std::ranges::min(seconds);
    if (leaders_only && std::ranges::count_if(seconds, [&](double s) { return s < bar; }) < 2)
      break;
    for (size_t i = 0; i < formulations.size(); ++i) {
      if (leaders_only && seconds[i] >= bar) continue;
      seconds[i] = std::min(seconds[i], trial.seconds(formulations[i], std::ranges::min(seconds)));
    }
  }
  const auto fastest = std::ranges::min_element(seconds);
  if (std::isinf(*fastest)) throw Unsupported("none of oneDNN's kernels for this layer ran");
  return static_cast<size_t>(fastest - seconds.begin());
}

}  // namespace systolab
