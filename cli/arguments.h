#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace cudump {

// Runs the command that the first word names, or prints help. Gives the exit status.
Result<int> dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words);

}  // namespace cudump
