#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace cudump {

// Runs the command that the first word names, or prints help. Gives the exit status.
Result<int> dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words);

// `form` is man, markdown, or bash for a completion script.
Result<std::string> reference(const std::vector<Command>& commands, std::string_view form);

// With its variable, if it has one.
std::string help_of(const Option& option);

}  // namespace cudump
