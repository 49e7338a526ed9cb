#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/numbers.h"
#include "trace/format/kind.h"

namespace cudump {

// The number behind the tag that `bytes` starts with. One load, where there are bytes enough.
[[gnu::always_inline]] inline uint64_t number_behind_tag(std::string_view bytes) {
  static constexpr std::array<uint64_t, 8> masks{0,          0xff,         0xffff,         0xffffff,
                                                 0xffffffff, 0xffffffffff, 0xffffffffffff, UINT64_MAX};
  const auto tag = static_cast<uint8_t>(bytes[0]);
  if (bytes.size() <= sizeof(uint64_t)) return load_number(bytes.data() + 1, number_length(tag));
  return load<uint64_t>(bytes.data() + 1) & masks[tag & 7];
}

// By tag: the bytes of the tag, the number and the type.
inline constexpr auto head_lengths = [] {
  std::array<uint8_t, 256> lengths{};
  for (unsigned tag = 0; tag < lengths.size(); ++tag)
    lengths[tag] = 1 + number_length(tag) + (has_type(static_cast<Kind>(tag >> 3)) ? sizeof(TypeId) : 0);
  return lengths;
}();

// A view of one encoded value. It owns nothing.
struct Value {
  Kind kind = Kind::null;
  TypeId type = no_type;
  uint64_t bits = 0;
  std::string_view body;

  int64_t as_signed() const { return static_cast<int64_t>(bits); }
  double as_double() const {
    return kind == Kind::float32 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
  }
  // The child at a position, or a null value.
  Value at(size_t position) const;
  // Parameters as a plain list, without their kernel. Any other value as it is.
  Value items() const;
  // In a map with text keys: the value of a key, or a null value.
  Value find(std::string_view key) const;
};

// Takes one value off the front of bytes that take_checked_value has accepted, or that this process wrote.
[[gnu::always_inline]] inline Value take_value(std::string_view& bytes) {
  const auto tag = static_cast<uint8_t>(bytes[0]);
  size_t used = head_lengths[tag];
  Value value{static_cast<Kind>(tag >> 3), no_type, number_behind_tag(bytes), {}};
  if (value.kind == Kind::signed_int) value.bits = (value.bits >> 1) ^ (0 - (value.bits & 1));
  if (has_type(value.kind)) value.type = load<TypeId>(bytes.data() + used - sizeof(TypeId));
  if (has_body(value.kind)) {
    value.body = {bytes.data() + used, value.bits};
    used += value.bits;
  }
  bytes.remove_prefix(used);
  return value;
}

// As take_value, field by field: copying a Value whole would read back what was just stored in parts, and stall.
[[gnu::always_inline]] inline void take_value_into(Value& value, std::string_view& bytes) {
  const auto [kind, type, bits, body] = take_value(bytes);
  value.kind = kind;
  value.type = type;
  value.bits = bits;
  value.body = body;
}

// As take_value, for one that is not wanted.
[[gnu::always_inline]] inline void skip_value(std::string_view& bytes) {
  const auto tag = static_cast<uint8_t>(bytes[0]);
  bytes.remove_prefix(head_lengths[tag] + (has_body(static_cast<Kind>(tag >> 3)) ? number_behind_tag(bytes) : 0));
}

// The bytes of the first value, or none if they are not all there. What is inside it is not checked.
[[gnu::always_inline]] inline std::string_view take_value_bytes(std::string_view& bytes) {
  if (bytes.empty()) return {};
  const auto tag = static_cast<uint8_t>(bytes[0]);
  const auto kind = static_cast<Kind>(tag >> 3);
  uint64_t size = head_lengths[tag];
  if (has_body(kind) && size <= bytes.size()) size = capped_sum(size, number_behind_tag(bytes));
  if (size > bytes.size()) return {};
  const std::string_view value(bytes.begin(), bytes.begin() + size);
  bytes.remove_prefix(size);
  return value;
}

inline Value decode(std::string_view bytes) { return take_value(bytes); }

inline Value Value::at(size_t position) const {
  if (!has_values(kind)) return {};
  std::string_view rest = body;
  for (; position != 0 && !rest.empty(); --position) skip_value(rest);
  return rest.empty() ? Value{} : take_value(rest);
}

// For bytes from a file: false if the first value, or any value inside it, is malformed.
bool starts_with_valid_value(std::string_view bytes, int nesting = 0);

inline std::optional<Value> take_checked_value(std::string_view& bytes, int nesting = 0) {
  return starts_with_valid_value(bytes, nesting) ? std::optional(take_value(bytes)) : std::nullopt;
}

template <class Visit>
void for_each_child(const Value& container, Visit&& visit) {
  if (!has_values(container.kind)) return;
  for (std::string_view rest = container.body; !rest.empty();) visit(take_value(rest));
}

template <class Visit>
void for_each_entry(const Value& map, Visit&& visit) {
  if (map.kind != Kind::map) return;
  for (std::string_view rest = map.body; !rest.empty();) {
    const Value key = take_value(rest);
    visit(key, take_value(rest));
  }
}

template <class Visit>
void for_each_field(const Value& structure, Visit&& visit) {
  if (structure.kind != Kind::structure) return;
  for (std::string_view rest = structure.body; !rest.empty();) {
    const auto index = static_cast<uint8_t>(rest[0]);
    rest.remove_prefix(1);
    visit(index, take_value(rest));
  }
}

}  // namespace cudump
