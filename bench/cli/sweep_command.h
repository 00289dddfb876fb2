#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command sweep_command();

}  // namespace systolab
