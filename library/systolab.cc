#include "systolab/systolab.h"

#include "systolab/bench/cli/commands.h"
#include "systolab/bench/cli/dispatcher.h"
#include "systolab/bench/console.h"
#include "systolab/bench/implementations.h"
#include "systolab/bench/program_name.h"

namespace systolab {

int run_program(int argc, const char* const* argv, const std::vector<CustomKernel>& kernels) {
  try {
    for (const CustomKernel& kernel : kernels) {
      add_implementation({kernel.name, kernel.description, kernel.make});
    }
  } catch (const InputError& error) {
    print_error(error.what());
    return kExitBadInput;
  }
  if (argc < 1) return dispatch(all_commands(), {});
  program_name = argv[0];
  return dispatch(all_commands(), {argv + 1, argv + argc});
}

}  // namespace systolab
