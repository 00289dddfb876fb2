#include "systolab/bench/cli/dispatcher.h"

int main(int argc, char** argv) {
  // In the order that --help lists them.
  const std::vector<systolab::Command> commands = {
      // One line for each command.
  };
  return systolab::dispatch(commands, {argv + 1, argv + argc});
}
