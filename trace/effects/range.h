#pragma once

#include "trace/effects/effects.h"

namespace cudump {

// What a `reads` or `writes` effect touches: layers of rows of bytes. Sums stop at UINT64_MAX and never wrap.
struct Range {
  enum class Side : uint8_t { host, device, unified, array };

  Side side = Side::unified;
  uint64_t base = 0;             // an address, or an array's handle
  uint64_t x = 0, y = 0, z = 0;  // where it starts: bytes, rows, layers
  uint64_t width = 0, rows = 1, layers = 1;
  uint64_t pitch = 0, layer_rows = 0;  // bytes from row to row, and rows from layer to layer
  uint64_t element = 1;                // bytes

  // `array_element` is the element size of the array that the effect's `element_of` names, if it has one.
  static Range of(const ResolvedEffect& effect, uint64_t array_element = 1);

  bool operator==(const Range&) const = default;
  uint64_t bytes() const;
  // These have no meaning for an array.
  uint64_t row_address(uint64_t row, uint64_t layer) const;
  uint64_t begin() const { return row_address(0, 0); }
  uint64_t end() const;
  // Calls `visit(address, size)` for each row, or once if they touch.
  template <class Visit>
  void for_each_stretch(const Visit& visit) const {
    if (bytes() == 0) return;
    if (end() - begin() == bytes()) return visit(begin(), bytes());
    for (uint64_t layer = 0; layer < layers; ++layer)
      for (uint64_t row = 0; row < rows; ++row) visit(row_address(row, layer), width);
  }
};

}  // namespace cudump
