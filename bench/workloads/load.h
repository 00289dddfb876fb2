// From what the user names as a WORKLOAD to its layers.
#pragma once

#include <vector>

#include "systolab/bench/cli/command.h"
#include "systolab/bench/workloads/workload.h"

namespace systolab {

// WORKLOAD..., stored as "workload", with --batch and --filter.
Options workload_options();

// No two of the workloads share a name, nor two layers of one workload, and none is empty.
std::vector<Workload> load_workloads(const Arguments& arguments);

}  // namespace systolab
