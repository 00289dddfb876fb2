#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command rtl_command();

}  // namespace systolab
