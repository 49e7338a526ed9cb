#include "replay/reduce/call_source.h"

#include <fmt/ranges.h>

#include "replay/calls/arguments.h"
#include "trace/data/capture.h"

namespace cudump::replay {
namespace {

constexpr std::string_view address_type = "CUdeviceptr";

std::string indented(const std::vector<std::string>& lines, size_t columns) {
  std::string text;
  for (const std::string& line : lines) text += std::string(columns, ' ') + line + '\n';
  return text;
}

std::string byte_list(std::string_view bytes) {
  constexpr size_t in_a_line = 16;
  bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
  std::string list;
  for (size_t at = 0; at < bytes.size(); ++at)
    list += fmt::format("{}0x{:02x},", at % in_a_line == 0 ? "\n        " : " ", static_cast<uint8_t>(bytes[at]));
  return "{" + list + "}";
}

}  // namespace

std::string CallSourceText::local(std::string_view name) {
  std::string unique(name);
  while (!locals_.insert(unique).second) unique += '_';
  return unique;
}

std::string CallSourceText::bytes_variable(std::string_view name, const std::string& bytes) {
  const std::string variable = local(name);
  before_.push_back(fmt::format("alignas(128) unsigned char {}[{}] = {};", variable, std::max<size_t>(bytes.size(), 1),
                                byte_list(bytes)));
  for_each_possible_pointer_in_parameter(bytes, [&](size_t offset, uint64_t word) {
    if (names_.pointee_of(word))
      before_.push_back(fmt::format("put_pointer({} + {}, {});", variable, offset, names_.address(word)));
  });
  return variable;
}

std::string CallSourceText::parameters(const Value& value) {
  std::vector<std::string> pointers;
  const Value values = value.items();
  for (const std::string& bytes : parameter_list(value, *call_.process)) {
    const Value parameter = values.at(pointers.size());
    const std::string name = fmt::format("parameter{}", pointers.size());
    const uint64_t bits = load_number(bytes.data(), std::min(bytes.size(), sizeof bits));
    std::string type = fmt::format("uint{}_t", 8 * bytes.size()),
                text = fmt::format(bits >> 32 == 0 ? fmt::runtime("{}") : fmt::runtime("{:#x}"), bits);
    if (!std::has_single_bit(bytes.size()) || bytes.size() > sizeof bits) {
      pointers.push_back(bytes_variable(name, bytes));
      continue;
    }
    if (const SourceNames::Variable* const handle = names_.handle_in(bytes)) {
      text = handle->name;
    } else if (bytes.size() == sizeof bits && names_.pointee_of(bits)) {
      type = address_type;
      text = names_.address(bits);
    } else if (parameter.kind == Kind::float32 || parameter.kind == Kind::float64) {
      type = parameter.kind == Kind::float32 ? "float" : "double";
      text = float_literal(parameter);
    } else if (parameter.kind == Kind::signed_int && parameter.as_signed() != INT64_MIN) {
      type.erase(0, 1);
      text = std::to_string(parameter.as_signed());
    }
    const std::string variable = local(name);
    before_.push_back(fmt::format("{} {} = {};", type, variable, text));
    pointers.push_back("&" + variable);
  }
  if (pointers.empty()) return "0";
  const std::string list = local("parameters");
  before_.push_back(fmt::format("void* {}[] = {{{}}};", list, fmt::join(pointers, ", ")));
  return list;
}

std::string CallSourceText::extra(const Value& map) {
  const std::string block = bytes_variable("block", extra_block(map, *call_.process)), size = local("size"),
                    list = local("extra");
  before_.push_back(fmt::format("size_t {} = sizeof {};", size, block));
  before_.push_back(fmt::format(
      "void* {}[] = {{CU_LAUNCH_PARAM_BUFFER_POINTER, {}, CU_LAUNCH_PARAM_BUFFER_SIZE, &{}, CU_LAUNCH_PARAM_END}};",
      list, block, size));
  return list;
}

std::string CallSourceText::pointer(const Value& value, const Slot& slot) {
  const std::string_view type = slot.type->spelling;
  if (value.kind == Kind::unread && value.bits == 0) return "0";
  if (value.kind == Kind::parameters) return parameters(value);
  if (value.kind == Kind::map) return extra(value);
  if (value.kind == Kind::image) {
    const std::string file = string_literal(image_file_(value));
    if (value.at(0).kind == Kind::string) return fmt::format("path_of({})", file);
    return fmt::format("{}contents_of({}).c_str()", type.starts_with("const") ? "" : "(void*)", file);
  }
  const bool is_list = value.kind == Kind::list && !slot.gets_pointer_to(value);
  const bool is_raw = has_body(value.kind) && !is_list && value.kind != Kind::structure && !slot.gets_pointer_to(value);
  const Slot item = slot.item_for(is_list ? value.at(0) : value, *call_.process->schema);
  const size_t items = std::max(is_list ? count_of(value) : 1, slot.passing.is_counted ? most_items_of(call_) : 1);
  if (value.kind == Kind::string && !slot.passing.is_output && !slot.passing.is_counted)
    return fmt::format("{}{}", type == "const char *" ? "" : fmt::format("({})", type), string_literal(value.body));
  if (value.kind == Kind::unread || (is_raw && slot.passing.is_counted))
    return fmt::format("({})std::calloc({}, {})", type, items + 1, item.type->size);
  if (is_raw) return fmt::format("({}){}", type, bytes_variable(slot.name, std::string(value.body)));
  if (is_list && value.body.empty() && !slot.passing.is_counted) return "0";
  const std::string name = local(slot.name);
  before_.push_back(fmt::format("{} {}{} = {{}};", item.type->spelling, name,
                                is_list || items > 1 ? fmt::format("[{}]", items) : ""));
  if (is_list) {
    size_t index = 0;
    for_each_child(value, [&](const Value& member) {
      assign(fmt::format("{}[{}]", name, index), member, item);
      ++index;
    });
  } else if (items == 1) {
    assign(name, value, item);
  }
  return is_list || items > 1 ? name : "&" + name;
}

std::string CallSourceText::expression(const Value& recorded, const Slot& slot) {
  const Value value = given_value(recorded);
  if (slot.leads_to(value) || (slot.is_pointer() && value.kind == Kind::unread)) return pointer(value, slot);
  if (!has_body(value.kind)) return names_.number(value, slot);
  const std::string name = local(slot.name);
  before_.push_back(fmt::format("{} {} = {{}};", slot.type->spelling, name));
  assign(name, value, slot);
  return name;
}

void CallSourceText::assign(const std::string& path, const Value& recorded, const Slot& slot) {
  const Value value = given_value(recorded);
  const Schema& schema = *call_.process->schema;
  // Only an output that the program has to make room for needs a value.
  if (slot.passing.is_output && !(slot.is_pointer() && slot.passing.depth != 0 && slot.passing.is_counted)) return;
  if (slot.leads_to(value) || !has_body(value.kind)) {
    if (const std::string text = expression(value, slot); text != "0")
      before_.push_back(fmt::format("{} = {};", path, text));
  } else if (value.kind == Kind::structure) {
    for_each_field(value, [&](uint8_t index, const Value& member) {
      if (const std::optional<Slot> field = slot.field(value, index, schema))
        assign(fmt::format("{}.{}", path, field->name), member, *field);
    });
  } else if (value.kind == Kind::list) {
    size_t index = 0;
    for_each_child(value, [&](const Value& member) {
      assign(fmt::format("{}[{}]", path, index), member, slot.item_for(member, schema));
      ++index;
    });
  } else if (const std::string_view bytes = value.body.substr(0, slot.type->size);
             bytes.find_first_not_of('\0') != std::string_view::npos) {
    before_.push_back(fmt::format("std::memcpy(&{}, {}, {});", path, string_literal(bytes), bytes.size()));
  }
}

// Gives the name of a variable for it, or nothing if no later call can name it.
std::string CallSourceText::declare_output(const Value& value, const Slot& slot) {
  std::string name;
  if (value.kind == Kind::handle && value.bits != 0 && !HandleKey::of(value, *call_.process).is_fixed()) {
    name = names_.add_handle(value, slot.type->spelling);
    declarations_.push_back(fmt::format("{} {};", slot.type->spelling, name));
  } else if (is_referent(value.kind) && deeds_.allocated && deeds_.allocated->span.begin == value.bits) {
    name = names_.add_memory(*deeds_.allocated);
    declarations_.push_back(fmt::format("{} {} = 0;", address_type, name));
  }
  return name;
}

void CallSourceText::learn(const std::string& path, const Value& recorded, const Slot& slot) {
  const Value value = plain_value(recorded);
  const Schema& schema = *call_.process->schema;
  const bool is_list = value.kind == Kind::list;
  if ((has_body(value.kind) && !is_list && value.kind != Kind::structure) ||
      (slot.is_pointer() && slot.type->element == no_shape && slot.leads_to(value)))
    return;
  if (is_list && !slot.gets_pointer_to(value)) {
    size_t index = 0;
    for_each_child(value, [&](const Value& member) {
      learn(fmt::format("{}[{}]", path, index), member, slot.item_for(member, schema));
      ++index;
    });
  } else if (slot.leads_to(value)) {
    learn(path.starts_with('&') ? path.substr(1) : path + "[0]", value, slot.item_for(value, schema));
  } else if (value.kind == Kind::structure) {
    for_each_field(value, [&](uint8_t index, const Value& member) {
      if (const std::optional<Slot> field = slot.field(value, index, schema))
        learn(fmt::format("{}.{}", path, field->name), member, *field);
    });
  } else if (const std::string name = slot.passing.is_output ? declare_output(value, slot) : ""; !name.empty()) {
    after_.push_back(fmt::format("{} = (decltype({})){};", name, name, path));
  }
}

std::string CallSourceText::text(const Callee& callee) {
  const Schema& schema = *call_.process->schema;
  std::vector<std::string> arguments(call_.arguments.size());
  const auto is_plain_output = [&](size_t index) {
    const Slot slot = callee.argument(index);
    const Value value = plain_value(call_.arguments[index]);
    return slot.passing.is_output && !slot.passing.is_counted && is_referent(value.kind) && slot.leads_to(value);
  };
  // Inputs come first, since an output may take the place of one.
  for (size_t index = 0; index < arguments.size(); ++index)
    if (!is_plain_output(index)) arguments[index] = expression(call_.arguments[index], callee.argument(index));
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Slot slot = callee.argument(index);
    const Value value = plain_value(call_.arguments[index]);
    if (!is_plain_output(index)) {
      if (call_.succeeded()) learn(arguments[index], value, slot);
      continue;
    }
    const Slot item = slot.item_for(value, schema);
    const std::string name = declare_output(value, item);
    const bool needs_cast = value.kind != Kind::handle && item.type->spelling != address_type;
    arguments[index] = name.empty()
                           ? expression(value, slot)
                           : fmt::format("{}&{}", needs_cast ? fmt::format("({})", slot.type->spelling) : "", name);
  }
  const std::string call = fmt::format("{}({})", callee.function->name, fmt::join(arguments, ", "));
  const bool has_locals = !before_.empty();
  // Its answer told the program that the work had ended.
  before_.push_back(deeds_.does(Verb::polls) ? fmt::format("while ({} == CUDA_ERROR_NOT_READY) continue;", call)
                                             : fmt::format("CHECK({});", call));
  before_.insert(before_.end(), after_.begin(), after_.end());
  return indented(declarations_, 2) + (has_locals ? "  {\n" + indented(before_, 4) + "  }\n" : indented(before_, 2));
}

}  // namespace cudump::replay
