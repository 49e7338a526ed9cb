#pragma once

#include "replay/whole/script.h"

namespace cudump::replay {

// Makes a trace of a script of one thread, with just the kernels, modules and data that it names.
Result<> write_small_trace(const Script& script, const std::filesystem::path& folder);

}  // namespace cudump::replay
