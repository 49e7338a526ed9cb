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

// One step of a hash.
inline uint64_t mix(uint64_t hash, uint64_t value) {
  const auto product = static_cast<unsigned __int128>(hash ^ 0x2d358dccaa6c78a5) * (value ^ 0x8bb84b93962eacc9);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// LEB128: seven bits in each byte, the lowest first.
inline std::optional<uint64_t> take_varint(std::string_view& bytes) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

// A little-endian number of up to 8 bytes.
inline uint64_t load_number(const char* at, size_t length) {
  // Loads that overlap, where a loop would end as no branch could foresee.
  const auto part_at = [&]<class Part>(Part, size_t place) { return uint64_t{load<Part>(at + place)} << 8 * place; };
  if (length >= sizeof(uint32_t)) return part_at(uint32_t{}, 0) | part_at(uint32_t{}, length - sizeof(uint32_t));
  return length == 0 ? 0 : part_at(uint8_t{}, 0) | part_at(uint8_t{}, length / 2) | part_at(uint8_t{}, length - 1);
}

}  // namespace cudump
