#include "analysis/fold_key.h"

#include "analysis/model/host_address.h"

namespace cudump {
namespace {

struct Describer {
  enum class Mark : uint8_t { object, host_address, bits, end };

  const Process& process;
  ObjectTracker& tracker;
  std::vector<ObjectId>& objects;
  std::string shape = {};

  void number(uint64_t bits) { shape.append(reinterpret_cast<const char*>(&bits), sizeof bits); }
  void add(Mark mark, uint64_t bits = 0) {
    shape += static_cast<char>(mark);
    number(bits);
  }
  void text(std::string_view bytes) {
    number(bytes.size());
    shape += bytes;
  }
  void place(ObjectTracker::Place where) {
    objects.push_back(where.object);
    add(Mark::object, where.offset);
  }

  // Only a device pointer can mean memory that has been freed.
  void address(uint64_t bits, bool on_device, bool on_host) {
    const ObjectTracker::Place where = tracker.memory(bits);
    if (where.object != 0 && (on_device || tracker[where.object].alive)) return place(where);
    on_host ? add(Mark::host_address) : add(Mark::bits, bits);
  }
  void word(uint64_t bits) { address(bits, false, looks_like_host_address(bits)); }

  void opaque(std::string_view bytes) {
    for (; bytes.size() >= sizeof(uint64_t); bytes.remove_prefix(sizeof(uint64_t))) word(load<uint64_t>(bytes.data()));
    text(bytes);
  }

  void container(const Value& value) {
    for_each_field(value, [&](uint8_t index, const Value& field) {
      shape += static_cast<char>(index);
      walk(field);
    });
    for_each_child(value.items(), [&](const Value& child) { walk(child); });
    add(Mark::end);
  }

  void walk(const Value& value) {
    number(static_cast<uint64_t>(value.kind) << 16 | value.type);
    switch (value.kind) {
      case Kind::varying: return;
      case Kind::unread: return number(value.bits != 0);
      case Kind::host_pointer: return address(value.bits, false, value.bits >= smallest_address);
      case Kind::device_pointer: return address(value.bits, true, false);
      case Kind::hex:
      case Kind::word: return word(value.bits);
      case Kind::opaque: return opaque(value.body);
      case Kind::handle: {
        const ObjectId object = tracker.handle(value, *process.schema);
        return object != 0 ? place({object}) : add(Mark::bits, value.bits);
      }
      case Kind::kernel:
        if (const Kernel* kernel = process.kernel_of(value)) text(kernel->name);
        return walk(value.at(0));
      case Kind::image: return text(value.at(2).body);
      default:
        if (value.kind == Kind::structure || has_values(value.kind)) return container(value);
        return has_body(value.kind) ? text(value.body) : number(value.bits);
    }
  }
};

}  // namespace

FoldKey FoldKey::of(const Call& call, ObjectTracker& tracker, ObjectId last_before) {
  FoldKey key{.made_after = last_before, .made_through = tracker.last()};
  Describer describer{*call.process, tracker, key.objects};
  describer.text(call.function->name);
  describer.number(uint64_t{call.depth} << 8 | static_cast<uint8_t>(call.outcome));
  for (size_t index = 0; index < call.arguments.size(); ++index)
    if (!call.is_hidden(index)) describer.walk(call.arguments[index]);
  describer.walk(call.result);
  describer.walk(call.notes);
  key.shape = std::hash<std::string>()(describer.shape);
  return key;
}

}  // namespace cudump
