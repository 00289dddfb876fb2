// Turns a command line into one Command's Arguments, and the way it ends into an exit status.
#pragma once

#include <string>
#include <vector>

#include "systolab/bench/cli/command.h"

namespace systolab {

// `words` leaves out the program's name. Besides its own options, a command finds the whole
// line, quoted for a shell, under "command_line". An option whose name ends in `*` takes every
// word that starts with the rest of that name, as it was typed.
int dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words);

}  // namespace systolab
