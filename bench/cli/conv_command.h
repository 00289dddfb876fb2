#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command conv_command();

}  // namespace systolab
