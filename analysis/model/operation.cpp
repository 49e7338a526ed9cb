#include "analysis/model/operation.h"

#include "analysis/model/address_space.h"

namespace cudump::model {
namespace {

// It is filled in place: to copy one that has just been written field by field stalls the processor.
[[gnu::always_inline]] inline Pointer* add_pointer(uint64_t address, bool is_typed, uint16_t parameter,
                                                   const ObjectTracker& objects, std::vector<Pointer>& pointers) {
  if (address < smallest_address) return nullptr;
  const ObjectId object = objects.memory(address).object;
  if (!is_typed && object == 0) return nullptr;
  Pointer& pointer = pointers.emplace_back();
  pointer.address = address;
  pointer.object = object;
  pointer.parameter = parameter;
  pointer.typed = is_typed;
  return &pointer;
}

// Few words of a struct are addresses, so they are first sifted four at a time.
[[gnu::noinline, gnu::flatten]] void find_in_bytes(std::string_view bytes, uint16_t parameter,
                                                   const ObjectTracker& objects, std::vector<Pointer>& pointers) {
  constexpr size_t word = sizeof(uint64_t), group = 4 * word;
  const AddressSpace::Bounds bounds = objects.memory_bounds();
  const auto may_point = [&](size_t at) { return unsigned{bounds.may_hold(load<uint64_t>(&bytes[at]))}; };
  for (size_t start = 0; start < bytes.size(); start += group) {
    const size_t end = std::min(bytes.size(), start + group);
    const bool is_group = end == start + group;
    if (is_group &&
        may_point(start) + may_point(start + word) + may_point(start + 2 * word) + may_point(start + 3 * word) == 0)
      continue;
    for (size_t at = start; at + word <= end; at += word) {
      if (may_point(at) == 0) continue;
      if (Pointer* const added = add_pointer(load<uint64_t>(&bytes[at]), false, parameter, objects, pointers))
        added->offset = static_cast<uint16_t>(at);
    }
  }
}

void find_in_parameter(const Value& value, uint16_t parameter, const ObjectTracker& objects,
                       std::vector<Pointer>& pointers) {
  if (value.kind == Kind::opaque || value.kind == Kind::bytes) {
    find_in_bytes(value.body, parameter, objects, pointers);
  } else if (!has_body(value.kind)) {
    add_pointer(value.bits, value.kind == Kind::device_pointer, parameter, objects, pointers);
  } else {
    for_each_field(value, [&](uint8_t, const Value& field) { find_in_parameter(field, parameter, objects, pointers); });
    for_each_child(value, [&](const Value& child) { find_in_parameter(child, parameter, objects, pointers); });
  }
}

}  // namespace

bool find_pointers(const Value& value, const ObjectTracker& objects, std::vector<Pointer>& pointers) {
  if (value.kind == Kind::host_pointer || value.kind == Kind::unread) return value.bits == 0;
  if (value.kind == Kind::parameters) {
    uint16_t index = 0;
    for_each_child(value.items(), [&](const Value& parameter) {
      find_in_parameter(parameter, index, objects, pointers);
      ++index;
    });
    return true;
  }
  if (!has_values(value.kind)) {
    find_in_parameter(value, 0, objects, pointers);
    return true;
  }
  bool whole = true;
  for_each_child(value, [&](const Value& child) { whole &= find_pointers(child, objects, pointers); });
  return whole;
}

}  // namespace cudump::model
