// The APIs that --api selects. Link cudump_schema.
#pragma once

#include "trace/format/schema.h"

namespace cudump {

using ApiNames = std::vector<std::string>;

// Names with commas between, or "all".
Result<ApiNames> parse_apis(std::string_view list);
// For checking options: only the functions that are traced, so their places are not their ids.
Schema schema_with(const ApiNames& apis);

// Generated. The schema of a trace with --api, whose ids go on from those of built_in_schema_text().
std::string_view full_schema_text();
// With spaces between.
std::string_view built_api_names();
std::string_view left_out_api_names();

}  // namespace cudump
