#include "replay/reduce/source_names.h"

#include "base/text.h"

namespace cudump::replay {
namespace {

// This build's names are those of its header. A trace's could be anything.
const Type* own_type(const Value& value, const Process& process) {
  const Type* const recorded = process.schema->type(value.type);
  const std::optional<TypeId> id = recorded ? built_in_schema()->find_type(recorded->name) : std::nullopt;
  return id ? built_in_schema()->type(*id) : nullptr;
}

}  // namespace

std::string string_literal(std::string_view bytes) {
  std::string literal = "\"";
  for (const char byte : bytes) {
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    literal += is_plain ? std::string(1, byte) : fmt::format("\\{:03o}", static_cast<uint8_t>(byte));
  }
  return literal + '"';
}

std::string comment_text(std::string_view text) {
  std::string safe = printable(text);
  // At the end of a line, either could join the next to it.
  std::ranges::replace_if(safe, [](char byte) { return byte == '\\' || byte == '?'; }, '_');
  return safe;
}

std::string float_literal(const Value& value) {
  const double number = value.as_double();
  const bool is_single = value.kind == Kind::float32;
  if (!std::isfinite(number))
    return fmt::format("__builtin_bit_cast({}, {:#x}{})", is_single ? "float" : "double", value.bits,
                       is_single ? "u" : "ull");
  return is_single ? fmt::format("{:#}f", static_cast<float>(number)) : fmt::format("{:#}", number);
}

std::string SourceNames::fresh(std::string_view noun) {
  size_t& count = counts_[std::string(noun)];
  ++count;
  return fmt::format("{}{}", noun, count);
}

std::string SourceNames::add_handle(const Value& handle, std::string_view type) {
  const Type* const own = own_type(handle, process_);
  Variable& variable = handles_[HandleKey::of(handle, process_)];
  variable = {fresh(own && !own->noun.empty() ? own->noun : "handle"), std::string(type)};
  return variable.name;
}

std::string SourceNames::add_memory(Allocation allocation) {
  allocation.maker = memory_names_.size();
  memory_.add(allocation);
  return memory_names_.emplace_back(fresh(allocation.kind == Allocation::Kind::variable ? "variable" : "memory"));
}

std::string SourceNames::add_pageable(Span span) {
  pageable_.add({.span = span, .actual = span.begin, .maker = memory_names_.size()});
  return memory_names_.emplace_back(fresh("host"));
}

std::string SourceNames::address(uint64_t recorded) const {
  const Allocation* allocation = memory_.at(recorded);
  if (!allocation) allocation = pageable_.at(recorded);
  if (!allocation) allocation = memory_.at(recorded - 1);
  if (allocation && allocation->is_inside_other()) {
    const uint64_t start = allocation->span.begin;
    allocation = allocation->kind == Allocation::Kind::mapped ? memory_.reservation_at(start) : pageable_.at(start);
  }
  if (!allocation) return fmt::format("{:#x}", recorded);
  const std::string& name = memory_names_[allocation->maker];
  return recorded == allocation->span.begin ? name : fmt::format("{} + {:#x}", name, recorded - allocation->span.begin);
}

std::string SourceNames::enumerator(const Value& value) const {
  const Type* const own = own_type(value, process_);
  const Enumerator* const known = own ? own->enumerator(value.bits) : nullptr;
  return known ? known->name : "";
}

std::string SourceNames::number(const Value& value, const Slot& slot) const {
  using Form = TypeShape::Form;
  const std::string_view type = slot.type->spelling;
  const auto cast = [&](const std::string& text) {
    return text.find(' ') == std::string::npos ? fmt::format("({}){}", type, text)
                                               : fmt::format("({})({})", type, text);
  };
  const bool is_enumeration = slot.type->form == Form::enumeration;
  if (value.kind == Kind::enumeration || (value.kind == Kind::flags && value.bits != 0)) {
    const std::string name = enumerator(value);
    const Type* const own = own_type(value, process_);
    if (!name.empty()) return is_enumeration && own->name != type ? cast(name) : name;
  }
  if (value.bits == 0 && !is_enumeration) return "0";
  if (slot.type->form == Form::callback) return cast("(void*)do_nothing");
  if (value.kind == Kind::float32 || value.kind == Kind::float64) return slot.is_pointer() ? "0" : float_literal(value);
  if (value.kind == Kind::handle) {
    const auto known = handles_.find(HandleKey::of(value, process_));
    if (known == handles_.end()) return cast(std::to_string(value.bits));
    return known->second.type == type ? known->second.name : cast(known->second.name);
  }
  std::string text = value.kind == Kind::signed_int                                ? std::to_string(value.as_signed())
                     : is_referent(value.kind)                                     ? address(value.bits)
                     : value.kind == Kind::unsigned_int && value.bits <= INT64_MAX ? std::to_string(value.bits)
                                                                                   : fmt::format("{:#x}", value.bits);
  return is_enumeration || slot.is_pointer() ? cast(text) : text;
}

}  // namespace cudump::replay
