// A trace as one file, to send to someone.
#pragma once

#include "trace/read/run.h"

namespace cudump {

struct PackOptions {
  bool no_modules = false, no_buffers = false;
};

// Gives text that says what the file holds. A blob that nothing packed refers to is left out.
Result<std::string> pack(Run& run, const std::filesystem::path& file, PackOptions options);

}  // namespace cudump
