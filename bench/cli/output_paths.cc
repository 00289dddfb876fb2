#include "systolab/bench/cli/output_paths.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "systolab/bench/text.h"
#include "systolab/kernels/tensor/error.h"
#include "systolab/reports/files.h"

namespace systolab {

void check_output_path(const Arguments& arguments, std::string_view flag, const std::string& path) {
  check_writable(path);
  if (!is_replaceable(path)) return;
  for (const char* name : {"workload", "hardware", "energy-table", "model", "input", "weights",
                           "bias", "targets", "file", "old", "new"}) {
    for (const std::string& input : arguments.all(name)) {
      std::error_code absent;
      if (!std::filesystem::equivalent(input, path, absent)) continue;
      throw InputError(fmt::format("--{} {} would overwrite the input {}", flag, path, input));
    }
  }
}

std::string output_identity(const std::string& path) {
  if (is_standard_output(path)) return "-";
  std::error_code error;  // writing the file gives the better message
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
}

std::vector<std::string> checked_output_paths(const Arguments& arguments,
                                              const std::vector<std::string>& names) {
  std::vector<std::string> paths = arguments.all("output");
  if (paths.size() > names.size()) {
    throw InputError(fmt::format("--output is given {} times, but the outputs are only: {}",
                                 paths.size(), joined(names, ", ")));
  }
  std::set<std::string> taken;
  if (const auto json = arguments.text("json")) taken.insert(output_identity(*json));
  for (const std::string& path : paths) {
    if (is_standard_output(path)) {
      throw InputError("--output must be a file: the table takes standard output");
    }
    check_output_path(arguments, "output", path);
    if (!taken.insert(output_identity(path)).second && is_replaceable(path)) {
      throw InputError(fmt::format("--output {} would overwrite another output", path));
    }
  }
  return paths;
}

}  // namespace systolab
