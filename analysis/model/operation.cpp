#include "analysis/model/operation.h"

#include "analysis/model/address_space.h"

namespace cudump::model {
namespace {

[[gnu::flatten]] void find_in_parameter(const Value& value, uint32_t parameter, const ObjectTracker& objects,
                                        std::vector<Pointer>& pointers) {
  const auto add = [&](uint64_t word) {
    const bool is_typed = value.kind == Kind::device_pointer;
    if (word < smallest_address) return;
    const ObjectId object = objects.memory(word).object;
    if (is_typed || object != 0) pointers.push_back({word, object, static_cast<uint16_t>(parameter), is_typed});
  };
  if (value.kind == Kind::opaque || value.kind == Kind::bytes) {
    for (size_t at = 0; at + sizeof(uint64_t) <= value.body.size(); at += sizeof(uint64_t))
      add(load<uint64_t>(&value.body[at]));
  } else if (!has_body(value.kind)) {
    add(value.bits);
  } else {
    for_each_field(value, [&](uint8_t, const Value& field) { find_in_parameter(field, parameter, objects, pointers); });
    for_each_child(value, [&](const Value& child) { find_in_parameter(child, parameter, objects, pointers); });
  }
}

}  // namespace

bool find_pointers(const Value& value, const ObjectTracker& objects, std::vector<Pointer>& pointers) {
  if (value.kind == Kind::host_pointer || value.kind == Kind::unread) return value.bits == 0;
  if (value.kind == Kind::parameters) {
    uint32_t index = 0;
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
