#pragma once

#include <filesystem>

#include "trace/result.h"

namespace cudump {

// Shrinks the files of the processes that have ended. Each file is replaced whole, so the trace is readable
// throughout, and a damaged one is left as it is.
Result<> compact_trace(const std::filesystem::path& folder);

}  // namespace cudump
