#pragma once

#include <string>
#include <vector>

#include "systolab/bench/cli/arguments.h"

namespace systolab {

// The --output files, which stand for the first of `names` in order. Call it before the work:
// InputError for too many, for one that can't be written, and for one that another flag names too.
std::vector<std::string> checked_output_paths(const Arguments& arguments,
                                              const std::vector<std::string>& names);

}  // namespace systolab
