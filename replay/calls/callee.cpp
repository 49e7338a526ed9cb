#include "replay/calls/callee.h"

namespace cudump::replay {
namespace {

// Whatever number or text a `void*` leads to, a word has room for it or its address.
constexpr TypeShape any_word{TypeShape::Form::pointer, sizeof(void*), no_shape, 0, "void *"};
constexpr TypeShape no_value{TypeShape::Form::nothing, 0, no_shape, 0, "void"};

const Schema& own_schema() {
  static const std::shared_ptr<const Schema> schema = built_in_schema();
  return *schema;
}

Slot slot_of(const MemberShape& member, std::string_view name) {
  return {member.type == no_shape ? &no_value : &type_shapes[member.type], member.passing, member.offset, name};
}

}  // namespace

bool Slot::leads_to(const Value& value) const {
  // So is shown a `void*` to which no selector gives a type.
  const bool is_plain_null = type->element == no_shape && value.kind == Kind::host_pointer && value.bits == 0;
  return is_pointer() && !is_plain_null && value.kind != Kind::null && value.kind != Kind::unread &&
         (passing.depth != 0 || (has_body(value.kind) && value.kind != Kind::opaque));
}

bool Slot::gets_pointer_to(const Value& value) const {
  const bool points_to_pointer =
      type->element != no_shape && type_shapes[type->element].form == TypeShape::Form::pointer;
  return points_to_pointer && passing.is_output && !passing.is_counted && has_body(value.kind);
}

Slot Slot::item_for(const Value& value, const Schema& recorded) const {
  Slot item{type->element == no_shape ? &any_word : &type_shapes[type->element], passing, 0, name};
  if (is_pointer() && passing.depth != 0) --item.passing.depth;
  const Type* const structure = value.kind == Kind::structure ? recorded.type(value.type) : nullptr;
  if (type->element != no_shape || !structure) return item;
  if (const std::optional<TypeId> id = own_schema().find_type(structure->name)) item.type = &type_shapes[*id];
  return item;
}

std::optional<Slot> Slot::field(const Value& structure, uint8_t index, const Schema& recorded) const {
  const Type* const theirs = recorded.type(structure.type);
  if (type->form != TypeShape::Form::structure || !theirs || index >= theirs->fields.size()) return std::nullopt;
  const std::vector<Member>& ours = own_schema().types[type - type_shapes].fields;
  const auto found = std::ranges::find(ours, theirs->fields[index].name, &Member::name);
  if (found == ours.end()) return std::nullopt;
  Slot slot = slot_of(member_shapes[type->first_field + (found - ours.begin())], found->name);
  slot.passing.is_output |= passing.is_output;
  return slot;
}

std::optional<Callee> Callee::of(const Call& call) {
  static const auto ids = [] {
    std::unordered_map<std::string_view, size_t> by_name;
    for (const Function& function : own_schema().functions) by_name.emplace(function.name, by_name.size());
    return by_name;
  }();
  const auto found = ids.find(call.function->name);
  if (found == ids.end() || call.function->raw) return std::nullopt;
  const Callee callee{&own_schema().functions[found->second], &function_shapes[found->second]};
  return callee.function->arguments.size() == call.arguments.size() ? std::optional(callee) : std::nullopt;
}

Slot Callee::argument(size_t index) const {
  return slot_of(member_shapes[shape->first_argument + index], function->arguments[index].name);
}

Value given_value(Value value) {
  while (value.kind == Kind::in_out || value.kind == Kind::varying || value.kind == Kind::kernel) value = value.at(0);
  return value;
}

std::vector<std::string> parameter_list(const Value& parameters, const Process& process) {
  const Kernel* const kernel = process.kernel_of(parameters);
  std::vector<std::string> list;
  for_each_child(parameters.items(), [&](const Value& value) {
    const size_t index = list.size();
    const bool has_size = kernel && index < kernel->parameters.size();
    const size_t size = has_size ? kernel->parameters[index].size : sizeof(uint64_t);
    list.push_back(parameter_bytes(value, size));
    if (has_size) list.back().resize(size);
  });
  return list;
}

std::string extra_block(const Value& extra, const Process& process) {
  const Value buffer = extra.find("CU_LAUNCH_PARAM_BUFFER_POINTER");
  const Kernel* const kernel = process.kernel_of(buffer);
  if (!kernel) return std::string(buffer.body);
  const std::vector<std::string> list = parameter_list(buffer, process);
  std::string block;
  for (size_t index = 0; index < std::min(list.size(), kernel->parameters.size()); ++index) {
    block.resize(kernel->parameters[index].offset);
    block += list[index];
  }
  block.resize(std::min<uint64_t>(extra.find("CU_LAUNCH_PARAM_BUFFER_SIZE").bits, largest_parameter_block));
  return block;
}

std::optional<KeptCall> make_call(const Process& process, std::string_view name,
                                  const std::function<void(Encoder&)>& write) {
  Call call{.process = &process, .function = process.schema->find_function(name), .outcome = Call::Outcome::succeeded};
  if (!call.function) return std::nullopt;
  call.result = {Kind::enumeration, call.function->result.type};
  const std::string bytes = encode(write);
  for (std::string_view rest = bytes; !rest.empty();) call.arguments.push_back(take_value(rest));
  return KeptCall(call);
}

}  // namespace cudump::replay
