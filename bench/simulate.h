// What `systolab sim` computes.
#pragma once

#include "systolab/bench/cli/command.h"
#include "systolab/bench/interrupt.h"
#include "systolab/reports/row.h"

namespace systolab {

Options sim_options();

Results sim_results(const Arguments& arguments,
                    const InterruptCheck& check_interrupt = never_interrupt);

}  // namespace systolab
