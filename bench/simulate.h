// What `systolab sim` computes.
#pragma once

#include "systolab/bench/cli/command.h"
#include "systolab/reports/row.h"

namespace systolab {

Options sim_options();

Results sim_results(const Arguments& arguments);

}  // namespace systolab
