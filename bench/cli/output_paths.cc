#include "systolab/bench/cli/output_paths.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "systolab/bench/text.h"
#include "systolab/kernels/tensor/error.h"
#include "systolab/reports/files.h"

namespace systolab {

std::vector<std::string> checked_output_paths(const Arguments& arguments,
                                              const std::vector<std::string>& names) {
  std::vector<std::string> paths = arguments.all("output");
  if (paths.size() > names.size()) {
    throw InputError(fmt::format("--output is given {} times, but the outputs are only: {}",
                                 paths.size(), joined(names, ", ")));
  }
  const auto file_of = [](const std::string& path) {
    std::error_code error;  // reading or writing the file gives the better message
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  };
  std::map<std::filesystem::path, const char*> uses;
  for (const char* flag : {"model", "input", "targets", "json"}) {
    for (const std::string& path : arguments.all(flag)) uses[file_of(path)] = flag;
  }
  for (const std::string& path : paths) {
    if (is_standard_output(path)) {
      throw InputError("--output must be a file: the table takes standard output");
    }
    check_writable(path);
    const auto [use, is_new] = uses.emplace(file_of(path), "other output");
    if (!is_new && is_replaceable(path)) {
      throw InputError(fmt::format("--output {} would overwrite the {} file", path, use->second));
    }
  }
  return paths;
}

}  // namespace systolab
