// The speed of the closed-form model alone, on one core and with unlimited memory: ResNet-50's
// layers on each array of `sweep --rows 1:128 --cols 1:128`. An item is one layer on one design.
#include <benchmark/benchmark.h>

#include "systolab/bench/workloads/load.h"
#include "systolab/sim/model.h"

namespace systolab {
namespace {

constexpr int64_t kLargestSide = 128;

void stall_free_layers(benchmark::State& state) {
  Arguments arguments;
  arguments.add("workload", "resnet50");
  const std::vector<Layer> layers = load_workloads(arguments).front().layers;
  Design design;
  for ([[maybe_unused]] auto iteration : state) {
    for (int64_t array = 0; array < kLargestSide * kLargestSide; ++array) {
      design.hardware.rows = 1 + array / kLargestSide;
      design.hardware.cols = 1 + array % kLargestSide;
      for (const Dataflow dataflow : kDataflows) {
        design.dataflow = dataflow;
        for (const Layer& layer : layers)
          benchmark::DoNotOptimize(model_layer(layer.shape, design));
      }
    }
  }
  state.SetItemsProcessed(state.iterations() * kLargestSide * kLargestSide *
                          std::ssize(kDataflows) * std::ssize(layers));
}

BENCHMARK(stall_free_layers)
    ->Unit(benchmark::kMillisecond)
    ->Repetitions(5)
    ->DisplayAggregatesOnly();

}  // namespace
}  // namespace systolab
