// What a reader needs to know of the libraries behind the kernels to repeat a run.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace systolab {

// Name and version of "highway", "eigen", "openblas" and, if the build has it, "onednn". Loads none
// of them.
std::vector<std::pair<std::string, std::string>> kernel_library_versions();

// The kernels that OpenBLAS runs, such as "SkylakeX", or "" if it can't be loaded. OpenBLAS is
// loaded on first use, after it has been told the SIMD target, so main() has nothing to set up;
// call force_simd_target() before this.
std::string openblas_core();

}  // namespace systolab
