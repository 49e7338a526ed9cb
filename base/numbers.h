#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace cudump {

// Takes a number off the front of the text. `format` is that of std::from_chars: a base, for an integer.
template <class Number = uint64_t, class... Format>
std::optional<Number> take_number(std::string_view& text, Format... format) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, format...);
  text = {end, text.end()};
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

// Nothing unless the whole text is one number.
template <class Number = uint64_t, class... Format>
std::optional<Number> parse_number(std::string_view text, Format... format) {
  const std::optional<Number> number = take_number<Number>(text, format...);
  return text.empty() ? number : std::nullopt;
}

// These stop at UINT64_MAX, since their numbers come from files and programs that may hold anything.
inline uint64_t capped_sum(uint64_t a, uint64_t b) { return __builtin_add_overflow(a, b, &a) ? UINT64_MAX : a; }
inline uint64_t capped_product(uint64_t a, uint64_t b) { return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a; }

template <class T>
T load(const void* at) {
  T value;
  std::memcpy(static_cast<void*>(&value), at, sizeof value);  // NOLINT(bugprone-sizeof-expression)
  return value;
}

// A little-endian number of up to 8 bytes.
inline uint64_t load_number(const char* at, size_t length) {
  uint64_t number = 0;
  for (size_t i = 0; i < length; ++i) number |= uint64_t{static_cast<uint8_t>(at[i])} << (8 * i);
  return number;
}

}  // namespace cudump
