#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command scalesim_command();

}  // namespace systolab
