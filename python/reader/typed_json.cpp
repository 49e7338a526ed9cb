#include "python/reader/typed_json.h"

#include "base/text.h"
#include "formatters/render/value_text.h"

namespace cudump::reader {
namespace {

template <class... Parts>
void write_tagged(JsonWriter& json, const Parts&... parts) {
  json.object("$", [&] {
    json.open('[');
    (json.value(parts), ...);
    json.close(']');
  });
}

// Any text may be a key, "$" too, so members go as a list.
void write_members(JsonWriter& json, const Value& value, const Process& process) {
  const ValueText text(process, true);
  write_tagged(json, "members", [&] {
    const auto add = [&](const std::string& name, const Value& member) {
      json.value(name);
      write_typed(json, member, process);
    };
    for_each_field(value, [&](uint8_t index, const Value& field) { add(text.field_name(value, index), field); });
    for_each_entry(value, [&](const Value& key, const Value& entry) { add(text(key), entry); });
  });
}

}  // namespace

void write_typed(JsonWriter& json, const Value& value, const Process& process) {
  const ValueText text(process, true);
  const Type* const type = process.schema->type(value.type);
  const std::string type_name = type ? type->name : "";
  const auto child = [&](size_t index) { return [&, index] { write_typed(json, value.at(index), process); }; };
  switch (value.kind) {
    case Kind::boolean: return json.value(value.bits != 0);
    case Kind::unsigned_int:
    case Kind::hex:
    case Kind::word: return json.value(value.bits);
    case Kind::signed_int: return json.value(value.as_signed());
    case Kind::float32:
    case Kind::float64: return write_tagged(json, "float", text(value));
    case Kind::host_pointer: return write_tagged(json, "host", value.bits);
    case Kind::device_pointer: return write_tagged(json, "device", value.bits);
    case Kind::enumeration:
    case Kind::flags: return write_tagged(json, "constant", value.as_signed(), text(value));
    case Kind::handle: return write_tagged(json, "handle", value.bits, type_name);
    case Kind::string:
    case Kind::text: return json.value(value.body);
    case Kind::bytes:
    case Kind::opaque: return write_tagged(json, "bytes", hex_digits(value.body));
    case Kind::uuid:
    case Kind::luid: return json.value(text(value));
    case Kind::structure:
    case Kind::map: return write_members(json, value, process);
    case Kind::varying: return child(0)();
    case Kind::in_out: return write_tagged(json, "in_out", child(0), child(1));
    case Kind::image: return write_tagged(json, "image", value.at(2).body, value.at(1).bits);
    case Kind::kernel: {
      const Kernel* const kernel = process.kernel_of(value);
      return kernel ? write_tagged(json, "kernel", value.at(0).bits, kernel->signature, kernel->name) : child(0)();
    }
    case Kind::list:
    case Kind::parameters:
      json.open('[');
      for_each_child(value.items(), [&](const Value& item) { write_typed(json, item, process); });
      return json.close(']');
    default: return json.raw("null");
  }
}

void write_typed_arguments(JsonWriter& json, const Call& call) {
  json.open('{');
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    if (call.is_hidden(index)) continue;
    const std::string_view name = call.argument_name(index);
    write_typed(json.key(name.empty() ? std::to_string(index) : name), call.arguments[index], *call.process);
  }
  json.close('}');
}

}  // namespace cudump::reader
