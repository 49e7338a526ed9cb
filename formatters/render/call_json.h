#pragma once

#include "base/json.h"
#include "trace/calls/call.h"

namespace cudump {

// The members of a call's object.
void write_call_fields(JsonWriter& json, const Call& call);
void write_value_json(JsonWriter& json, const Value& value, const Process& process);
// {"name": value, ...}
void write_arguments_json(JsonWriter& json, const Call& call);
// What a trace says about a process.
void write_json(JsonWriter& json, const Process& process);

}  // namespace cudump
