#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command list_command();

}  // namespace systolab
