#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command demo_command();

}  // namespace systolab
