#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command report_command();

}  // namespace systolab
