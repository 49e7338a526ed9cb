#include "analysis/calls/symbolic.h"

namespace cudump {
namespace {

struct Rewriter {
  const ObjectTracker& objects;
  const SymbolicValues::Namer& namer;
  const SymbolicValues::AddressNamer& first;
  bool numbers_kernels;

  ObjectTracker::Place place_of(const Value& value) const {
    if (value.kind == Kind::handle) return {objects.known_handle(value)};
    if (value.kind == Kind::device_pointer) return objects.memory(value.bits);
    const bool may_point = value.kind == Kind::hex || value.kind == Kind::word || value.kind == Kind::host_pointer;
    const ObjectTracker::Place place = may_point ? objects.memory(value.bits) : ObjectTracker::Place{};
    return objects[place.object].alive ? place : ObjectTracker::Place{};
  }

  void write(Encoder& out, const Value& value) const {
    if (value.kind == Kind::kernel && !numbers_kernels) {
      const Encoder::Open kernel = out.open(Kind::kernel);
      out.text("kernel");
      write_value(out, value.at(1));
      return out.close(kernel);
    }
    if (const auto [object, offset] = place_of(value); object != 0) {
      const std::string name = first && value.kind != Kind::handle ? first(value.bits) : "";
      return out.text(name.empty() ? with_offset(namer(object), offset) : name);
    }
    if (value.kind != Kind::structure && !has_values(value.kind)) return write_value(out, value);
    const Encoder::Open container = out.open(value.kind, value.type);
    for_each_field(value, [&](uint8_t index, const Value& field) {
      out.index(index);
      write(out, field);
    });
    for_each_child(value, [&](const Value& child) { write(out, child); });
    out.close(container);
  }
};

}  // namespace

std::string with_offset(const std::string& name, uint64_t offset) {
  return offset == 0 ? name : fmt::format("{}+{:#x}", name, offset);
}

void SymbolicValues::apply(Call& call, ObjectTracker& objects) {
  for (const Value& argument : call.arguments)
    for_each_handle(argument, [&](const Value& handle) { objects.handle(handle, *call.process->schema); });
  rewrite(call, objects, [&](ObjectId object) { return objects.name(object); }, nullptr, true);
}

void SymbolicValues::rewrite(Call& call, const ObjectTracker& objects, const Namer& namer, const AddressNamer& first,
                             bool numbers_kernels) {
  arena_.clear();
  const Rewriter rewriter{objects, namer, first, numbers_kernels};
  const auto replace = [&](Value& value) {
    value = decode(arena_.emplace_back(encode([&](Encoder& out) { rewriter.write(out, value); })));
  };
  for (Value& argument : call.arguments) replace(argument);
  if (call.notes.kind == Kind::map) replace(call.notes);
}

}  // namespace cudump
