#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command infer_command();

}  // namespace systolab
