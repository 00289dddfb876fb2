// The `context` of a result file: what a reader needs to repeat the run.
#pragma once

#include "systolab/bench/cli/arguments.h"
#include "systolab/reports/row.h"

namespace systolab {

// The build, the host, the date and the command. Loads no library, so a command that runs CPU
// kernels adds `openblas_core` itself.
Row result_context(const Arguments& arguments);

}  // namespace systolab
