#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command sim_command();

}  // namespace systolab
