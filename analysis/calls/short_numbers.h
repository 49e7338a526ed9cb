// A short number lies between 1e-12 and 1e9 in size, and four significant digits give it exactly. People write such
// numbers, and padding or a stale member almost never holds two different ones in two runs.
#pragma once

#include <cstdint>
#include <vector>

namespace cudump {

// In opaque bytes.
struct ShortNumber {
  uint64_t position;  // that of its first leaf
  uint64_t bits;

  bool is_double() const { return bits > UINT32_MAX; }

  bool operator==(const ShortNumber&) const = default;
};

// Is it of a size that a short number can have?
bool is_ordinary(double number);
bool is_short(float number);
bool is_short(double number);

// A float, and an address near the start of the heap of its process.
struct NearHeap {
  uint64_t bits, heap;
};
// Whether the floats of two runs are rather what is left of an address in the heap, which lies elsewhere in each.
bool have_moved_with_heap(NearHeap one, NearHeap other);

// As which short numbers eight bytes can be read.
struct ShortReadings {
  bool low_float, whole_double, high_float;

  static ShortReadings of(uint64_t word);
  bool has_any() const { return low_float || whole_double || high_float; }
  void list(uint64_t word, uint64_t position, std::vector<ShortNumber>& found) const;
};

// False for the small integers that fill most structs: neither half has the exponent of a short number.
inline bool may_hold_short_number(uint64_t word) { return (word & 0x6000'0000'6000'0000) != 0; }

}  // namespace cudump
