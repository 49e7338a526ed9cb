#pragma once

#include <unistd.h>

#include "base/environment.h"

namespace cudump {

inline bool is_terminal(int descriptor) { return isatty(descriptor) == 1 && environment_text("TERM") != "dumb"; }

inline bool wants_color(int descriptor) { return is_terminal(descriptor) && environment_text("NO_COLOR").empty(); }

}  // namespace cudump
