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

bool has_valid_body(Kind kind, std::string_view body, int nesting);

// Of the first value, or 0 if that or any value inside it is malformed.
[[gnu::always_inline]] inline size_t checked_length(std::string_view bytes, int nesting) {
  if (bytes.empty()) return 0;
  const auto tag = static_cast<uint8_t>(bytes[0]);
  const auto kind = static_cast<Kind>(tag >> 3);
  const size_t head = head_lengths[tag];
  if (kind >= Kind::invalid || head > bytes.size()) return 0;
  if (!has_body(kind)) return head;
  const uint64_t size = number_behind_tag(bytes);
  if (size > bytes.size() - head) return 0;
  const bool holds_any_bytes = kind >= Kind::string && kind <= Kind::opaque;
  return holds_any_bytes || has_valid_body(kind, {bytes.begin() + head, size}, nesting) ? head + size : 0;
}

bool has_valid_body(Kind kind, std::string_view body, int nesting) {
  if (kind == Kind::uuid) return body.size() == 16;
  if (kind == Kind::luid) return body.size() == 8;
  if (kind != Kind::structure && !has_values(kind)) return true;
  if (!body.empty() && nesting >= max_value_nesting) return false;
  size_t children = 0;
  for (; !body.empty(); ++children) {
    if (kind == Kind::structure) body.remove_prefix(1);
    const size_t length = checked_length(body, nesting + 1);
    if (length == 0) return false;
    body.remove_prefix(length);
  }
  return has_valid_count(kind, children);
}

}  // namespace

[[gnu::flatten]] bool starts_with_valid_value(std::string_view bytes, int nesting) {
  return nesting <= max_value_nesting && checked_length(bytes, nesting) != 0;
}

Value Value::items() const {
  if (kind != Kind::parameters) return *this;
  std::string_view rest = body;
  skip_value(rest);
  return {Kind::list, no_type, rest.size(), rest};
}

Value Value::find(std::string_view key) const {
  Value found;
  for_each_entry(*this, [&](const Value& name, const Value& value) {
    if (name.body == key) found = value;
  });
  return found;
}

}  // namespace cudump
