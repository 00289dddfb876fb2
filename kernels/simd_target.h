// Which instruction set the kernels and the stepped array dispatch to.
#pragma once

#include <string>
#include <vector>

namespace systolab {

// The targets that this build has and this CPU runs, best first, by Highway's names.
std::vector<std::string> simd_targets();

}  // namespace systolab
