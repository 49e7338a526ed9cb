// The commands and their options, written out from their own descriptions.
#pragma once

#include "cli/command.h"

namespace cudump {

// `form` is man, markdown, or bash for a completion script.
Result<std::string> reference(const std::vector<Command>& commands, std::string_view form);

// With its variable, if it has one.
std::string help_of(const Option& option);

}  // namespace cudump
