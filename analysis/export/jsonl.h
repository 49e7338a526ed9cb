// A trace as a table, in a JSON Lines file for each process.
#pragma once

#include "analysis/calls/call_filter.h"
#include "trace/read/run.h"

namespace cudump {

// The folder must be new or empty, since a query reads all that is in it.
Result<> export_jsonl(Run& run, CallFilter& filter, const std::filesystem::path& folder);

}  // namespace cudump
