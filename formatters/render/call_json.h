#pragma once

#include "trace/call.h"

namespace cudump {

// One object on one line, without the newline. Written directly: a tree for each of millions of calls is too slow.
void append_call_json(std::string& out, const Call& call);
void append_value_json(std::string& out, const Value& value, const Process& process);
// What a trace says about a process, as one object.
void append_process_json(std::string& out, const Process& process);
// {"name": value, ...}
void append_arguments_json(std::string& out, const Call& call);

}  // namespace cudump
