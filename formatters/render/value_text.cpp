#include "formatters/render/value_text.h"

#include <fmt/compile.h>

#include "base/text.h"

namespace cudump {
namespace {

void append_pointer(std::string& out, uint64_t address) {
  if (address == 0)
    out += "NULL";
  else
    append_address(out, address);
}

template <class Number>
void append_integer(std::string& out, Number number) {
  const fmt::format_int digits(number);
  out.append(digits.data(), digits.size());
}

}  // namespace

void append_address(std::string& out, uint64_t address) {
  std::array<char, 18> text;
  out.append(text.data(), fmt::format_to(text.data(), FMT_COMPILE("{:#x}"), address));
}

std::string uuid_text(std::string_view bytes) {
  std::string text = "{";
  for (size_t index = 0; index < bytes.size(); ++index) {
    if (index == 4 || index == 6 || index == 8 || index == 10) text += '-';
    text += fmt::format("{:02X}", static_cast<uint8_t>(bytes[index]));
  }
  return text + "}";
}

std::string ValueText::operator()(const Value& value) const {
  std::string text;
  append(text, value);
  return text;
}

std::string ValueText::field_name(const Value& structure, uint8_t index) const {
  const Type* type = process_.schema->type(structure.type);
  return type && index < type->fields.size() ? type->fields[index].name : fmt::format("?{}", index);
}

void ValueText::append(std::string& out, const Value& value) const {
  switch (value.kind) {
    case Kind::null: out += "NULL"; break;
    case Kind::boolean: out += value.bits != 0 ? "true" : "false"; break;
    case Kind::unsigned_int: append_integer(out, value.bits); break;
    case Kind::signed_int: append_integer(out, value.as_signed()); break;
    case Kind::hex:
    case Kind::word: append_address(out, value.bits); break;
    case Kind::float32: out += fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(value.bits))); break;
    case Kind::float64: out += fmt::format("{}", value.as_double()); break;
    case Kind::unread:
      if (value.bits != 0) out += '&';
      [[fallthrough]];
    case Kind::host_pointer:
    case Kind::device_pointer:
    case Kind::handle: append_pointer(out, value.bits); break;
    case Kind::enumeration: append_enumeration(out, value); break;
    case Kind::flags: append_flags(out, value); break;
    case Kind::string: append_quoted(out, value.body); break;
    case Kind::text: append_printable(out, value.body); break;
    case Kind::bytes:
    case Kind::opaque: append_bytes(out, value.body); break;
    case Kind::uuid: out += uuid_text(value.body); break;
    case Kind::luid:
      out += fmt::format("{{{:08X}-{:08X}}}", load<uint32_t>(value.body.data()), load<uint32_t>(value.body.data() + 4));
      break;
    default: append_container(out, value);
  }
}

void ValueText::append_enumeration(std::string& out, const Value& value) const {
  const Type* type = process_.schema->type(value.type);
  if (const Enumerator* known = type ? type->enumerator(value.bits) : nullptr)
    out += known->name;
  else
    append_integer(out, value.as_signed());
}

void ValueText::append_flags(std::string& out, const Value& value) const {
  const Type* type = process_.schema->type(value.type);
  const size_t start = out.size();
  const auto add = [&](std::string_view part) {
    if (out.size() != start) out += " | ";
    out += part;
  };
  uint64_t rest = value.bits;
  if (type) {
    const Enumerator* choice = type->enumerator(rest & type->choice_mask);
    if (choice && (type->choice_mask != 0 || rest == 0)) {
      out += choice->name;
      rest &= ~type->choice_mask;
    }
    for (const auto& [name, bits] : type->enumerators) {
      if (bits == 0 || (bits & type->choice_mask) != 0 || (rest & bits) != bits) continue;
      add(name);
      rest &= ~bits;
    }
  }
  if (rest != 0)
    add(fmt::format("{:#x}", rest));
  else if (out.size() == start)
    out += '0';
}

void ValueText::append_bytes(std::string& out, std::string_view bytes) const {
  const bool shortened = !full_ && bytes.size() > short_bytes;
  out += "x\"";
  out += hex_digits(shortened ? bytes.substr(0, short_bytes / 2) : bytes);
  out += shortened ? fmt::format("\"...({} bytes)", bytes.size()) : "\"";
}

void ValueText::append_container(std::string& out, const Value& value) const {
  const char* separator = "";
  const auto add = [&](std::string_view name, const Value& item) {
    out += separator;
    out += name;
    append(out, item);
    separator = ", ";
  };
  switch (value.kind) {
    case Kind::varying: return append(out, value.at(0));
    case Kind::kernel:
      append(out, value.at(0));
      if (const Kernel* kernel = process_.kernel_of(value)) out += " <" + printable(kernel->signature) + '>';
      return;
    case Kind::image:
      append(out, value.at(0));
      out += fmt::format(" <image {}, {} bytes>", printable(value.at(2).body.substr(0, short_hash)), value.at(1).bits);
      return;
    case Kind::in_out:
      add("", value.at(0));
      separator = " => ";
      return add("", value.at(1));
    case Kind::structure:
    case Kind::map:
      out += value.body.empty() ? "{" : "{ ";
      for_each_field(value, [&](uint8_t index, const Value& field) { add(field_name(value, index) + ": ", field); });
      for_each_entry(value, [&](const Value& key, const Value& entry) { add((*this)(key) + ": ", entry); });
      out += value.body.empty() ? "}" : " }";
      return;
    default:
      out += '[';
      for_each_child(value.items(), [&](const Value& child) { add("", child); });
      out += ']';
  }
}

}  // namespace cudump
