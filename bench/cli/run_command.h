#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command run_command();

}  // namespace systolab
