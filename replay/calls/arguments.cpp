#include "replay/calls/arguments.h"

#include <cuda.h>

#include "trace/effects/effects.h"

namespace cudump::replay {
namespace {

size_t do_nothing() { return 0; }

void store_word(char* place, size_t size, uint64_t word) { std::memcpy(place, &word, std::min(size, sizeof word)); }

}  // namespace

size_t count_of(const Value& list) {
  size_t count = 0;
  for_each_child(list, [&](const Value& /*item*/) { ++count; });
  return count;
}

size_t most_items_of(const Call& call) {
  constexpr uint64_t longest_list = uint64_t{1} << 20;
  uint64_t most = 1;
  const auto take = [&](const Value& recorded) {
    const Value value = given_value(recorded);
    if (value.kind == Kind::unsigned_int || value.kind == Kind::signed_int) most = std::max(most, value.bits);
  };
  for (const Value& argument : call.arguments) {
    take(argument);
    if (argument.kind == Kind::list) for_each_child(argument, take);
  }
  return std::min(most, longest_list);
}

Arguments::Arguments(const Call& call, const Callee& callee, Referents& referents)
    : call_(call), callee_(callee), referents_(referents), frame_(room(callee.shape->frame_size)) {
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    const Slot slot = callee.argument(index);
    read(call.arguments[index], slot, frame_ + slot.offset);
  }
}

// It is zeroed, and longer than asked, so text in it ends.
char* Arguments::room(size_t size) { return rooms_.emplace_back(size / sizeof(Line) + 1).front().bytes.data(); }

char* Arguments::copy_of(std::string_view bytes) {
  char* const copy = room(bytes.size());
  bytes.copy(copy, bytes.size());
  return copy;
}

uint64_t Arguments::number_for(const Value& value, const Slot& slot) {
  if (slot.type->form == TypeShape::Form::callback)
    return value.bits == 0 ? 0 : reinterpret_cast<uintptr_t>(do_nothing);
  if (slot.passing.is_output || !is_referent(value.kind) || (value.kind == Kind::handle && value.bits == 0))
    return value.bits;
  return value.kind == Kind::handle ? referents_.handle(value) : referents_.address(value.bits);
}

void Arguments::read(const Value& recorded, const Slot& slot, char* place) {
  const Value value = given_value(recorded);
  const Schema& schema = *call_.process->schema;
  const size_t size = slot.type->size;
  if (slot.leads_to(value) || (slot.is_pointer() && value.kind == Kind::unread)) {
    store_word(place, size, reinterpret_cast<uintptr_t>(pointer_for(value, slot)));
  } else if (value.kind == Kind::structure) {
    for_each_field(value, [&](uint8_t index, const Value& member) {
      const std::optional<Slot> field = slot.field(value, index, schema);
      if (field) read(member, *field, place + field->offset);
      if (!field && !slot.passing.is_output) problem_ = fmt::format("{} has a field that this build lacks", slot.name);
    });
  } else if (value.kind == Kind::list) {
    size_t offset = 0;
    for_each_child(value, [&](const Value& member) {
      const Slot item = slot.item_for(member, schema);
      if (offset + item.type->size <= size) read(member, item, place + offset);
      offset += item.type->size;
    });
  } else if (has_body(value.kind)) {
    value.body.copy(place, size);
  } else {
    store_word(place, size, number_for(value, slot));
  }
}

const void* Arguments::pointer_for(const Value& value, const Slot& slot) {
  if (value.kind == Kind::unread && value.bits == 0) return nullptr;
  if (value.kind == Kind::image) return referents_.image(value);
  if (value.kind == Kind::parameters) return pointers_to_parameters(value);
  if (value.kind == Kind::map) return extra_for(value);

  const bool is_list = value.kind == Kind::list;
  const Slot item = slot.item_for(is_list ? value.at(0) : value, *call_.process->schema);
  const size_t items = std::max(is_list ? count_of(value) : 1, slot.passing.is_counted ? most_items_of(call_) : 1);
  const bool is_raw = has_body(value.kind) && !is_list && value.kind != Kind::structure;
  char* const place = room(std::max(items * item.type->size, is_raw ? value.body.size() : 0));
  if (slot.gets_pointer_to(value) || (!is_raw && !is_list && value.kind != Kind::unread)) {
    read(value, item, place);
  } else if (is_raw) {
    value.body.copy(place, value.body.size());
  } else {
    char* next = place;
    for_each_child(value, [&](const Value& member) {
      if (member.kind == Kind::text && !slot.passing.is_output) problem_ = fmt::format("{} is cut short", slot.name);
      read(member, item, next);
      next += item.type->size;
    });
  }
  return place;
}

const void* Arguments::pointers_to_parameters(const Value& parameters) {
  std::vector<std::string> list = parameter_list(parameters, *call_.process);
  auto* const pointers = reinterpret_cast<char**>(room(list.size() * sizeof(char*)));
  for (size_t index = 0; index < list.size(); ++index) {
    referents_.change_parameter(list[index]);
    pointers[index] = copy_of(list[index]);
  }
  return static_cast<const void*>(pointers);
}

const void* Arguments::extra_for(const Value& map) {
  std::string block = extra_block(map, *call_.process);
  if (block.empty()) return room(0);
  referents_.change_parameter(block);
  const size_t length = block.size();
  const std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, copy_of(block), CU_LAUNCH_PARAM_BUFFER_SIZE,
                                   copy_of({reinterpret_cast<const char*>(&length), sizeof length}),
                                   CU_LAUNCH_PARAM_END};
  return copy_of({reinterpret_cast<const char*>(extra.data()), sizeof extra});
}

void Arguments::learn_outputs() {
  for (size_t index = 0; index < call_.arguments.size(); ++index) {
    const Slot slot = callee_.argument(index);
    learn(call_.arguments[index], slot, frame_ + slot.offset);
  }
}

// It follows the pointers that are there now, since the driver may have put in its own.
void Arguments::learn(const Value& recorded, const Slot& slot, const char* place) {
  const Value value = plain_value(recorded);
  const Schema& schema = *call_.process->schema;
  const bool is_list = value.kind == Kind::list;
  if (has_body(value.kind) && !is_list && value.kind != Kind::structure) return;
  if (slot.leads_to(value) || is_list) {
    const Slot item = slot.item_for(is_list ? value.at(0) : value, schema);
    const char* next = slot.is_pointer() ? load<const char*>(place) : place;
    if (!next) return;
    if (!is_list || slot.gets_pointer_to(value)) return learn(value, item, next);
    for_each_child(value, [&](const Value& member) {
      learn(member, item, next);
      next += item.type->size;
    });
  } else if (value.kind == Kind::structure) {
    for_each_field(value, [&](uint8_t index, const Value& member) {
      if (const std::optional<Slot> field = slot.field(value, index, schema))
        learn(member, *field, place + field->offset);
    });
  } else if (slot.passing.is_output && is_referent(value.kind) && value.bits != 0) {
    referents_.learn(value, load_number(place, std::min<size_t>(slot.type->size, sizeof(uint64_t))));
  }
}

}  // namespace cudump::replay
