// Values as JSON that keeps their types. What JSON has no type for is {"$": [TYPE, PARTS...]}.
#pragma once

#include "base/json.h"
#include "trace/calls/call.h"

namespace cudump::reader {

void write_typed(JsonWriter& json, const Value& value, const Process& process);
void write_typed_arguments(JsonWriter& json, const Call& call);

}  // namespace cudump::reader
