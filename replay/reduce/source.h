#pragma once

#include "replay/whole/script.h"

namespace cudump::replay {

// Writes main.cpp, which makes the calls of a script of one thread, and the modules/ and data/ that it reads.
Result<> write_source(const Script& script, std::string_view description, const std::filesystem::path& folder);

}  // namespace cudump::replay
