#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command trace_command();

}  // namespace systolab
