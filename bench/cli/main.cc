#include "systolab/bench/cli/conv_command.h"
#include "systolab/bench/cli/demo_command.h"
#include "systolab/bench/cli/dispatcher.h"
#include "systolab/bench/cli/infer_command.h"
#include "systolab/bench/cli/list_command.h"
#include "systolab/bench/cli/report_command.h"
#include "systolab/bench/cli/result_commands.h"
#include "systolab/bench/cli/rtl_command.h"
#include "systolab/bench/cli/run_command.h"
#include "systolab/bench/cli/scalesim_command.h"
#include "systolab/bench/cli/sim_command.h"
#include "systolab/bench/cli/sweep_command.h"
#include "systolab/bench/cli/trace_command.h"

int main(int argc, char** argv) {
  // In the order that --help lists them.
  // clang-format off
  const std::vector<systolab::Command> commands = {
      systolab::run_command(),
      systolab::sim_command(),
      systolab::conv_command(),
      systolab::trace_command(),
      systolab::rtl_command(),
      systolab::scalesim_command(),
      systolab::list_command(),
      systolab::infer_command(),
      systolab::demo_command(),
      systolab::sweep_command(),
      systolab::merge_command(),
      systolab::export_command(),
      systolab::compare_command(),
      systolab::report_command(),
  };
  // clang-format on
  return systolab::dispatch(commands, {argv + 1, argv + argc});
}
