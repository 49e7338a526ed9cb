#include "formatters/render/call_json.h"

#include <cmath>

#include "base/text.h"
#include "formatters/render/value_text.h"
#include "trace/calls/aftermath.h"

namespace cudump {
namespace {

void write_container_json(JsonWriter& json, const Value& value, const Process& process) {
  if (value.kind == Kind::list || value.kind == Kind::parameters) {
    json.open('[');
    for_each_child(value.items(), [&](const Value& child) { write_value_json(json, child, process); });
    return json.close(']');
  }
  const ValueText text(process, true);
  const auto add = [&](std::string_view name, const Value& child) { write_value_json(json.key(name), child, process); };
  json.open('{');
  for_each_field(value, [&](uint8_t index, const Value& field) { add(text.field_name(value, index), field); });
  for_each_entry(value, [&](const Value& name, const Value& entry) { add(text(name), entry); });
  if (value.kind == Kind::kernel) add("handle", value.at(0));
  if (const Kernel* kernel = process.kernel_of(value)) json.fields("name", kernel->signature, "symbol", kernel->name);
  if (value.kind == Kind::image) {
    add("address", value.at(0));
    add("size", value.at(1));
    add("hash", value.at(2));
  }
  if (value.kind == Kind::in_out) {
    add("before", value.at(0));
    add("after", value.at(1));
  }
  json.close('}');
}

}  // namespace

void write_value_json(JsonWriter& json, const Value& value, const Process& process) {
  const ValueText text(process, true);
  switch (value.kind) {
    case Kind::boolean: return json.value(value.bits != 0);
    case Kind::unsigned_int: return json.value(value.bits);
    case Kind::signed_int: return json.value(value.as_signed());
    case Kind::float32:
    case Kind::float64: return std::isfinite(value.as_double()) ? json.raw(text(value)) : json.value(text(value));
    case Kind::string:
    case Kind::text: return json.value(value.body);
    case Kind::bytes:
    case Kind::opaque: return json.value(hex_digits(value.body));
    case Kind::varying: return write_value_json(json, value.at(0), process);
    default: break;
  }
  if (value.kind == Kind::structure || has_values(value.kind)) return write_container_json(json, value, process);
  const std::string shown = text(value);
  return shown == "NULL" ? json.raw("null") : json.value(shown);
}

void write_arguments_json(JsonWriter& json, const Call& call) {
  json.open('{');
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    if (call.is_hidden(index)) continue;
    const std::string_view name = call.argument_name(index);
    json.key(name.empty() ? std::to_string(index) : name);
    write_value_json(json, call.arguments[index], *call.process);
  }
  json.close('}');
}

void write_json(JsonWriter& json, const Process& process) {
  const auto job_size = process.rank ? std::optional(process.job_size) : std::nullopt;
  json.object("pid", process.pid, "exited", process.exited, "header_version", process.schema->header_version, "host",
              process.host, "rank", process.rank, "job_size", job_size, "command", process.command, "environment",
              process.environment, "setup", process.setup, "own_calls", process.own_calls, "remarks", process.remarks);
}

void write_call_fields(JsonWriter& json, const Call& call) {
  json.fields("seq", call.seq);
  call.process->write_fields(json);
  json.fields("tid", call.tid, "depth", call.depth, "time_ns", call.start_time(), "duration_ns", call.duration(),
              "name", call.function->name);
  write_arguments_json(json.key("args"), call);
  write_value_json(json.key("result"), call.result, *call.process);
  if (call.is_time_estimated) json.fields("time_estimated", true);
  if (call.failed()) json.fields("failed", true);
  for (const char* tag : {reason_tag, jit_log_tag})
    if (const Value text = call.exit_tags.find(tag); !text.body.empty()) json.fields(tag, text.body);
  if (!call.finished()) json.fields("unfinished", true);
  if (call.notes.kind == Kind::map) write_value_json(json.key("notes"), call.notes, *call.process);
}

}  // namespace cudump
