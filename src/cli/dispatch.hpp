#pragma once

#include "cli/command.hpp"

namespace mlptrain::cli {

/// Parses the words after the program's name, and runs the command that they ask for.
ExitCode dispatch(std::vector<std::string> words, const Communicator& world);

}  // namespace mlptrain::cli
