#include "systolab/bench/cli/commands.h"

#include "systolab/bench/cli/conv_command.h"
#include "systolab/bench/cli/demo_command.h"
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

namespace systolab {

std::vector<Command> all_commands() {
  // clang-format off
  return {
      run_command(),
      sim_command(),
      conv_command(),
      trace_command(),
      rtl_command(),
      scalesim_command(),
      list_command(),
      infer_command(),
      demo_command(),
      sweep_command(),
      merge_command(),
      export_command(),
      compare_command(),
      report_command(),
  };
  // clang-format on
}

}  // namespace systolab
