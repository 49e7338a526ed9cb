// A trace as a table, in a JSON Lines file for each process.
#pragma once

#include "analysis/call_filter.h"
#include "formatters/user/user_formatters.h"
#include "trace/trace.h"

namespace cudump {

// The folder must be new or empty, since a query reads all that is in it.
Result<> export_jsonl(Trace& trace, CallFilter& filter, UserFormatters& formatters,
                      const std::filesystem::path& folder);

}  // namespace cudump
