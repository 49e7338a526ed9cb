#include "trace/effects/range.h"

#include "base/numbers.h"

namespace cudump {
namespace {

Range::Side side_named(std::string_view kind) {
  if (kind == "host") return Range::Side::host;
  if (kind == "device") return Range::Side::device;
  return kind == "array" ? Range::Side::array : Range::Side::unified;
}

}  // namespace

Range Range::of(const ResolvedEffect& effect, uint64_t array_element) {
  Range range;
  range.side = side_named(effect.kind);
  range.base = effect.number(range.side == Side::array ? Operand::array : Operand::address);
  range.element = effect.has(Operand::element_of) ? array_element : effect.number(Operand::element, 1);
  range.width = capped_product(effect.number(Operand::size), range.element);
  range.rows = effect.number(Operand::rows, 1);
  range.layers = effect.number(Operand::layers, 1);
  range.x = effect.number(Operand::x);
  range.y = effect.number(Operand::y);
  range.z = effect.number(Operand::z);
  range.pitch = effect.number(Operand::pitch, range.width);
  range.layer_rows = effect.number(Operand::layer_rows, range.rows);
  if (effect.has(Operand::in_elements)) {
    range.x = capped_product(range.x, range.element);
    range.pitch = effect.number(Operand::pitch) == 0 ? range.width : capped_product(range.pitch, range.element);
    if (range.layer_rows == 0) range.layer_rows = range.rows;
  }
  return range;
}

uint64_t Range::bytes() const { return capped_product(capped_product(width, rows), layers); }

uint64_t Range::row_address(uint64_t row, uint64_t layer) const {
  const uint64_t rows_before = capped_sum(capped_product(capped_sum(z, layer), layer_rows), capped_sum(y, row));
  return capped_sum(capped_sum(base, x), capped_product(rows_before, pitch));
}

uint64_t Range::end() const { return bytes() == 0 ? begin() : capped_sum(row_address(rows - 1, layers - 1), width); }

}  // namespace cudump
