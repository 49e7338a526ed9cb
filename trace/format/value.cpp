#include "trace/format/value.h"

namespace cudump {
namespace {

bool has_valid_count(Kind kind, size_t children) {
  switch (kind) {
    case Kind::map: return children % 2 == 0;
    case Kind::varying: return children == 1;
    case Kind::in_out:
    case Kind::kernel: return children == 2;
    case Kind::parameters: return children >= 1;
    case Kind::image: return children == 3;
    default: return true;
  }
}

// The length of a whole value that has no body, else 0. Checking such a one needs no decoding.
size_t plain_length(std::string_view bytes) {
  if (bytes.empty()) return 0;
  const auto tag = static_cast<uint8_t>(bytes[0]);
  const auto kind = static_cast<Kind>(tag >> 3);
  const size_t length = 1 + number_length(tag) + (has_type(kind) ? sizeof(TypeId) : 0);
  return has_body(kind) || length > bytes.size() ? 0 : length;
}

bool has_valid_body(const Value& value, int nesting) {
  if (value.kind == Kind::uuid) return value.body.size() == 16;
  if (value.kind == Kind::luid) return value.body.size() == 8;
  if (value.kind != Kind::structure && !has_values(value.kind)) return true;
  size_t children = 0;
  for (std::string_view rest = value.body; !rest.empty(); ++children) {
    if (value.kind == Kind::structure) rest.remove_prefix(1);
    const size_t length = plain_length(rest);
    if (length != 0 && nesting < max_value_nesting)
      rest.remove_prefix(length);
    else if (!take_checked_value(rest, nesting + 1))
      return false;
  }
  return has_valid_count(value.kind, children);
}

}  // namespace

std::optional<Value> take_checked_value(std::string_view& bytes, int nesting) {
  if (bytes.empty() || nesting > max_value_nesting) return std::nullopt;
  const auto tag = static_cast<uint8_t>(bytes[0]);
  const auto kind = static_cast<Kind>(tag >> 3);
  const size_t head = 1 + number_length(tag) + (has_type(kind) ? sizeof(TypeId) : 0);
  if (kind >= Kind::invalid || head > bytes.size()) return std::nullopt;
  if (!has_body(kind)) return take_value(bytes);
  if (load_number(bytes.data() + 1, number_length(tag)) > bytes.size() - head) return std::nullopt;
  const Value value = take_value(bytes);
  return has_valid_body(value, nesting) ? std::optional(value) : std::nullopt;
}

Value Value::at(size_t position) const {
  if (!has_values(kind)) return {};
  for (std::string_view rest = body; !rest.empty();) {
    const Value child = take_value(rest);
    if (position-- == 0) return child;
  }
  return {};
}

Value Value::items() const {
  if (kind != Kind::parameters) return *this;
  std::string_view rest = body;
  take_value(rest);
  return {Kind::list, no_type, rest.size(), rest};
}

Value Value::find(std::string_view key) const {
  Value found;
  for_each_entry(*this, [&](const Value& name, const Value& value) {
    if (name.body == key) found = value;
  });
  return found;
}

std::optional<Value> Value::field(uint8_t index) const {
  if (kind != Kind::structure) return std::nullopt;
  for (std::string_view rest = body; !rest.empty();) {
    const auto found = static_cast<uint8_t>(rest[0]);
    rest.remove_prefix(1);
    const Value value = take_value(rest);
    if (found == index) return value;
  }
  return std::nullopt;
}

}  // namespace cudump
