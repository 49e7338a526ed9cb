#include "formatters/render/call_json.h"

#include <cmath>

#include "formatters/render/value_text.h"
#include "trace/text.h"

namespace cudump {
namespace {

std::string& separate(std::string& out) { return out.back() == '{' || out.back() == '[' ? out : out += ','; }

std::string& key(std::string& out, std::string_view name) {
  append_json_string(separate(out), name);
  return out += ':';
}

void append_container(std::string& out, const Value& value, const Process& process) {
  const ValueText text(process, true);
  const auto add = [&](std::string_view name, const Value& child) {
    append_value_json(key(out, name), child, process);
  };
  if (value.kind == Kind::list || value.kind == Kind::parameters) {
    out += '[';
    for_each_child(value.items(), [&](const Value& child) { append_value_json(separate(out), child, process); });
    out += ']';
    return;
  }
  out += '{';
  for_each_field(value, [&](uint8_t index, const Value& field) { add(text.field_name(value, index), field); });
  for_each_entry(value, [&](const Value& name, const Value& entry) { add(text(name), entry); });
  if (value.kind == Kind::kernel) add("handle", value.at(0));
  if (const Kernel* kernel = process.kernel_of(value)) {
    append_json_string(key(out, "name"), kernel->signature);
    append_json_string(key(out, "symbol"), kernel->name);
  }
  if (value.kind == Kind::image) {
    add("address", value.at(0));
    add("size", value.at(1));
    add("hash", value.at(2));
  }
  if (value.kind == Kind::in_out) {
    add("before", value.at(0));
    add("after", value.at(1));
  }
  out += '}';
}

}  // namespace

void append_value_json(std::string& out, const Value& value, const Process& process) {
  const ValueText text(process, true);
  switch (value.kind) {
    case Kind::boolean:
    case Kind::unsigned_int:
    case Kind::signed_int: return text.append(out, value);
    case Kind::float32:
    case Kind::float64:
      return std::isfinite(value.as_double()) ? text.append(out, value) : append_json_string(out, text(value));
    case Kind::string:
    case Kind::text: return append_json_string(out, value.body);
    case Kind::bytes:
    case Kind::opaque:
      append_hex(out += '"', value.body);
      out += '"';
      return;
    case Kind::varying: return append_value_json(out, value.at(0), process);
    default: break;
  }
  if (value.kind == Kind::structure || has_values(value.kind)) return append_container(out, value, process);
  const std::string shown = text(value);
  if (shown == "NULL")
    out += "null";
  else
    append_json_string(out, shown);
}

void append_arguments_json(std::string& out, const Call& call) {
  out += '{';
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    if (call.is_hidden(index)) continue;
    const std::string_view name = call.argument_name(index);
    append_value_json(name.empty() ? key(out, std::to_string(index)) : key(out, name), call.arguments[index],
                      *call.process);
  }
  out += '}';
}

void append_process_json(std::string& out, const Process& process) {
  out += fmt::format(R"({{"pid":{},"exited":{},"header_version":{})", process.pid, process.exited,
                     process.schema->header_version);
  append_json_string(key(out, "host"), process.host);
  key(out, "rank") += process.rank ? std::to_string(*process.rank) : "null";
  key(out, "job_size") += process.rank ? std::to_string(process.job_size) : "null";
  key(out, "command") += '[';
  for (const std::string& word : process.command) append_json_string(separate(out), word);
  out += ']';
  for (const auto& [name, entries] : {std::pair{"environment", &process.environment}, {"setup", &process.setup}}) {
    key(out, name) += '{';
    for (const auto& [entry, value] : *entries) append_json_string(key(out, entry), value);
    out += '}';
  }
  key(out, "own_calls") += '{';
  for (const auto& [function, count] : process.own_calls) key(out, function) += std::to_string(count);
  out += "}}";
}

void append_call_json(std::string& out, const Call& call) {
  fmt::format_to(std::back_inserter(out), R"({{"seq":{},)", call.seq);
  call.process->append_json(out);
  fmt::format_to(std::back_inserter(out), R"(,"tid":{},"depth":{},"time_ns":{},"duration_ns":{})", call.tid, call.depth,
                 call.start_time(), call.duration());
  append_json_string(key(out, "name"), call.function->name);
  append_arguments_json(key(out, "args"), call);
  append_value_json(key(out, "result"), call.result, *call.process);
  if (call.failed()) key(out, "failed") += "true";
  if (!call.finished()) key(out, "unfinished") += "true";
  if (call.notes.kind == Kind::map) append_value_json(key(out, "notes"), call.notes, *call.process);
  out += '}';
}

}  // namespace cudump
