#include "systolab/bench/workloads/layer_filter.h"

#include <regex>

#include "systolab/kernels/tensor/error.h"

namespace systolab {

void keep_matching_layers(std::vector<Workload>& workloads, const std::string& pattern) {
  try {
    const std::regex wanted(pattern);
    for (Workload& workload : workloads) {
      workload.filter = pattern;
      std::erase_if(workload.layers,
                    [&](const Layer& layer) { return !std::regex_search(layer.name, wanted); });
    }
  } catch (const std::regex_error& error) {
    throw InputError("--filter '" + pattern + "' is not a regular expression: " + error.what());
  }
  std::erase_if(workloads, [](const Workload& workload) { return workload.layers.empty(); });
  if (workloads.empty()) throw InputError("--filter '" + pattern + "' matches no layer's name");
}

}  // namespace systolab
