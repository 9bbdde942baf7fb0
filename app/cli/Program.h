#pragma once

#include "app/cli/Command.h"

namespace netsmith::cli {

/// Parses the arguments, runs the command that they name, prints its result and returns the exit code.
int runProgram(std::span<const std::unique_ptr<Command>> commands, int argc, char** argv);

} // namespace netsmith::cli
