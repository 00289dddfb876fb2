// The commands that read result files. The work is done in reports/.
#pragma once

#include "systolab/bench/cli/command.h"

namespace systolab {

Command merge_command();
Command export_command();
Command compare_command();

}  // namespace systolab
