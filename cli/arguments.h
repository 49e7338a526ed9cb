#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace cudump {

// Runs the command that the first word names, or prints help. Gives the exit status.
Result<int> dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words);

// Empty if the variable is not set.
std::string environment_text(const std::string& name);

// Whether the variable is set to anything but "" or "0".
bool environment_flag(const std::string& name);

}  // namespace cudump
