#pragma once

#include "trace/calls/process.h"

namespace cudump {

// Shrinks the files of those processes that have ended, on this host. Each file is replaced whole, so the trace is
// readable throughout, and a damaged one is left as it is.
Result<> compact_processes(const std::filesystem::path& trace, const std::vector<const Process*>& processes);

}  // namespace cudump
