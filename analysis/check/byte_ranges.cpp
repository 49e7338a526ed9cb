#include "analysis/check/byte_ranges.h"

namespace cudump::check {

Touch Touch::of(const model::Operation& operation, const model::Occasion& occasion, const model::Memory& memory) {
  Touch touch{operation.object, operation.range};
  Range& range = touch.range;
  if (range.side == Range::Side::array) {
    const model::Array* array = memory.array(operation.object);
    if (!array || array->element == 0) return {};
    range.base = 0;
    range.pitch = array->width * array->element;
    range.layer_rows = array->rows;
  } else {
    const model::Allocation* allocation = occasion.target.allocation;
    if (!allocation || allocation->ended() || range.base < occasion.target.origin) return {};
    touch.object = allocation->id;
    range.base -= occasion.target.origin;
  }
  const bool rows_overlap = (range.rows > 1 && range.pitch < range.width) ||
                            (range.layers > 1 && (range.layer_rows < range.rows || range.pitch < range.width));
  return range.bytes() == 0 || rows_overlap || range.end() == UINT64_MAX ? Touch{} : touch;
}

bool is_contiguous(const Range& range) { return range.end() - range.begin() == range.bytes(); }

bool overlaps(const Range& range, uint64_t begin, uint64_t end) {
  if (end <= range.begin() || begin >= range.end()) return false;
  if (begin <= range.begin() || is_contiguous(range)) return true;
  // Finds the first row that ends after `begin`.
  const uint64_t offset = begin - range.begin();
  const uint64_t slot = offset / range.pitch + (offset % range.pitch >= range.width);
  const uint64_t slots_in_layer = range.layers > 1 ? range.layer_rows : UINT64_MAX;
  uint64_t layer = slot / slots_in_layer, row = slot % slots_in_layer;
  if (row >= range.rows) {
    ++layer;
    row = 0;
  }
  return layer < range.layers && range.row_address(row, layer) < end;
}

bool overlaps(const Range& one, const Range& other) {
  if (one.end() <= other.begin() || other.end() <= one.begin()) return false;
  const bool walks_one =
      is_contiguous(one) || (!is_contiguous(other) && one.rows * one.layers <= other.rows * other.layers);
  bool found = false;
  for_each_stretch(walks_one ? one : other, [&](uint64_t begin, uint64_t end) {
    found = overlaps(walks_one ? other : one, begin, end);
    return !found;
  });
  return found;
}

}  // namespace cudump::check
