#pragma once

#include <string>
#include <vector>

#include "systolab/bench/cli/arguments.h"

namespace systolab {

// Call these before the work. InputError if the file that `--flag` names can't be written, or is
// one that the command reads.
void check_output_path(const Arguments& arguments, std::string_view flag, const std::string& path);

// Equal for two paths of one file, even if that doesn't exist yet. Standard output is "-".
std::string output_identity(const std::string& path);

// The --output files, which stand for the first of `names` in order. Also an InputError for too
// many, and for one that is named twice.
std::vector<std::string> checked_output_paths(const Arguments& arguments,
                                              const std::vector<std::string>& names);

}  // namespace systolab
