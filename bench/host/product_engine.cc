#include "bench/host/product_engine.h"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/option_name.h"
#include "base/system/console.h"
#include "base/text/numbers.h"
#include "bench/host/host.h"
#include "kernels/host/simd_target.h"
#include "kernels/libraries.h"
#include "kernels/peak.h"
#include "kernels/tensor/operands/bf16.h"
#include "kernels/tensor/operands/rounded.h"
#include "reports/results/keys.h"
#include "reports/results/statistics.h"

namespace systolab {
namespace {

class RangeWatchedArray final : public SteppedArray {
 public:
  RangeWatchedArray(std::unique_ptr<SteppedArray> array, const Precision& precision,
                    bool& has_warned)
      : array_(std::move(array)), precision_(precision), has_warned_(has_warned) {}

  ConvInfo info() const override { return array_->info(); }
  const SteppedCounts& counts() const override { return array_->counts(); }
  void prepare(const Tensor& weights) override {
    has_warned_ = has_warned_ || warn_if_past_range(weights, precision_.weight, "weights");
    array_->prepare(weights);
  }
  void run(const Tensor& input, Tensor& output) override {
    has_warned_ = has_warned_ || warn_if_past_range(input, precision_.input, "inputs");
    array_->run(input, output);
  }
  void trace(const Tensor& input, CycleWindow window, const CycleObserver& observer,
             int64_t array) override {
    array_->trace(input, window, observer, array);
  }

 private:
  std::unique_ptr<SteppedArray> array_;
  Precision precision_;
  bool& has_warned_;
};

}  // namespace

bool warn_if_past_range(const Tensor& operands, const NumberFormat& format, std::string_view what) {
  const int64_t count = count_past_range(operands, format);
  if (count == 0) return false;
  constexpr float kMost = std::numeric_limits<float>::max();
  warn(fmt::format("{} of a product's {} {} are past the range of {}, and become {} or {}",
                   count_text(count), count_text(operands.size()), what, format.name,
                   format.round(-kMost), format.round(kMost)));
  return true;
}

void HostSpan::add(const HostSpan& other) {
  time_ns += other.time_ns;
  cycles += other.cycles;
}

HostSpan median_span(const std::vector<HostSpan>& spans) {
  std::vector<double> times_ns, cycles;
  for (const HostSpan& span : spans) {
    times_ns.push_back(span.time_ns);
    cycles.push_back(span.cycles);
  }
  return {median_of(times_ns), median_of(cycles)};
}

ProductEngine::ProductEngine(const EngineRequest& request)
    : implementation_(request.implementation != nullptr
                          ? *request.implementation
                          : implementation_named(name_of(request.hardware.dataflows[0]))),
      request_(request) {
  prepare_host(request.host);
}

bool ProductEngine::has_kernel_for(const Precision& floats) const {
  return floats == kF32Precision ||
         (floats == precision_of(DType::kBf16) && implementation_.takes_bf16);
}

Precision ProductEngine::check_precision(const Precision& precision) const {
  const Precision asked = request_.hardware.precision_for(precision);
  const bool is_cast = precision.input.is_float() && asked.weight.is_float();
  if (asked == precision || (is_cast && (dataflow() || has_kernel_for(asked)))) return asked;
  if (request_.insists_on_precision) {
    const bool of_weights =
        asked.weight != asked.input &&
        (asked.input == precision.input || asked.input.is_float() != asked.weight.is_float());
    throw InputError(fmt::format(
        "{} is {}, but the products here are {}, and {}",
        option_name(of_weights ? "weight_dtype" : "dtype"),
        of_weights ? asked.weight.name : asked.name, precision.description(),
        is_cast ? implementation_.name + " has no kernel for that type; the array has"
                : "they are never converted to or from an integer type, which takes scales"));
  }
  note(fmt::format(
      "the hardware's type is {0}, but the products here are {1}: they run and are counted as {1}",
      asked.description(), precision.description()));
  return precision;
}

std::unique_ptr<Convolution> ProductEngine::make_kernel(ConvProblem problem, Row& row) {
  problem.threads = request_.host.threads;
  try {
    return implementation_.make(problem, hardware());
  } catch (const Unsupported& reason) {
    if (!std::exchange(has_fallen_back_, true)) {
      note(fmt::format("direct takes the products that {} can't run: {}", implementation_.name,
                       reason.what()));
    }
    row.set(kKey.fallback_impl, "direct");
    return implementation_named("direct").make(problem, hardware());
  }
}

std::unique_ptr<SteppedArray> ProductEngine::make_array(ConvProblem problem,
                                                        std::optional<double> buffer_kib,
                                                        Placement placement) {
  problem.threads = request_.host.threads;
  Hardware hardware = request_.hardware.hardware;
  hardware.buffer_kib = buffer_kib;
  auto array = make_stepped_array(problem, hardware, *implementation_.dataflow, placement);
  if (!problem.narrowed) return array;
  return std::make_unique<RangeWatchedArray>(std::move(array), *problem.narrowed,
                                             has_warned_of_range_);
}

HostSpan ProductEngine::measure(const std::function<void()>& work) const {
  const uint64_t first_cycle = cycles_.now();
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return {time.count(), static_cast<double>(cycles_.now() - first_cycle)};
}

double ProductEngine::ns_at_peak(const Convolution& convolution, const ConvProblem& problem) const {
  if (dataflow()) return 0;
  const int64_t own = convolution.info().multiplies;
  return 2 * static_cast<double>(own > 0 ? own : problem.shape.macs_without_padding()) /
         peak_gflops(as_stored_for_cpu(problem).dtype, request_.host.threads);
}

void ProductEngine::add_host_keys(Row& row, const HostSpan& span, double ns_at_peak) const {
  if (dataflow()) {
    row.set(kKey.simulation_time_ns, span.time_ns);
    return;
  }
  row.set(kKey.impl, implementation_.name)
      .set(kKey.threads, request_.host.threads)
      .set(kKey.layout, std::string(name_of(Layout::kNchw)));
  if (simd_target_is_forced()) row.set(kKey.forced_simd_target, simd_target());
  if (!cycles_.source().empty()) {
    row.set(kKey.cycles, std::llround(span.cycles))
        .set(kKey.cycle_source, std::string(cycles_.source()));
  }
  row.set(kKey.utilization, ns_at_peak / span.time_ns).set(kKey.time_ns, span.time_ns);
  if (row.number(kKey.macs) > 0) row.set(kKey.gflops, 2 * *row.number(kKey.macs) / span.time_ns);
}

void ProductEngine::add_kernel_keys(Results& results) const {
  if (has_fallen_back_) results.totals.front().set(kKey.fallback_impl, "direct");
  if (implementation_.name != "img2col-openblas") return;
  if (const std::string core = openblas_core(); !core.empty()) {
    results.context.set(kKey.openblas_core, core);
  } else {
    results.context.erase(kKey.openblas_core);  // its products went to direct
  }
}

}  // namespace systolab
