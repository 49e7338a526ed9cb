#include "analysis/stats/copy_statistics.h"

#include "base/sorting.h"
#include "base/text.h"

namespace cudump {

void CopyStatistics::Memory::apply(const ResolvedEffect& effect) {
  // A mapping is part of its reservation.
  const uint64_t address = effect.allocators.has(Allocator::mapped) ? 0 : effect.number(Operand::address);
  if (effect.verb == Verb::allocates && address != 0) addresses.occupy(address, AddressSpace::Span::of(effect));
  if (effect.verb == Verb::frees) addresses.vacate(address);
  if (effect.verb == Verb::destroys) array_elements.erase(effect.number(Operand::object));
  if (effect.verb != Verb::shapes) return;
  if (effect.has(Operand::element)) {
    array_elements[shaped] *= effect.number(Operand::element);
    return;
  }
  const auto whole = array_elements.find(effect.number(Operand::from));
  const uint64_t element = whole == array_elements.end() ? effect.number(Operand::channels, 1) : whole->second;
  shaped = effect.number(Operand::array);
  array_elements[shaped] = element;
}

Range CopyStatistics::Memory::range_of(const ResolvedEffect& effect) const {
  const auto array = array_elements.find(effect.number(Operand::element_of));
  return Range::of(effect, array == array_elements.end() ? 1 : array->second);
}

std::string_view CopyStatistics::Memory::side_of(const Range& range) const {
  if (range.side == Range::Side::host) return "host";
  if (range.side == Range::Side::device) return "device";
  if (range.side == Range::Side::array) return "array";
  const auto [span, offset] = addresses.before(range.base);
  if (!span) return "host";
  if (offset != 0 && offset >= span->size) return span->size_known ? "host" : "unknown";
  if (span->allocator == Allocator::pinned || span->allocator == Allocator::registered) return "host";
  return span->allocator == Allocator::managed ? "managed" : "device";
}

bool CopyStatistics::may_move_or_place(const Call& call) {
  const bool is_node = call.function->effect("adds_node");
  const auto matters = [&](const Effect& effect) {
    return lists("allocates frees destroys shapes", ' ', effect.verb) || (!is_node && !effect.operand("copy").empty());
  };
  return may_have_effect(*call.function, *call.process->schema, matters);
}

bool CopyStatistics::Memory::is_known(uint64_t address) const {
  const auto [span, offset] = addresses.before(address);
  return span && offset < span->size;
}

CopyStatistics::Pageable CopyStatistics::add(const Call& call, bool counted,
                                             const std::function<void(const Copy&)>& visit) {
  Pageable pageable;
  Memory& memory = memories_[call.process];
  std::string_view from = "unknown";
  Range source;
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    memory.apply(effect);
    if (effect.verb == Verb::adds_node) counted = false;
    if (!counted || !effect.has(Operand::copy)) return;
    const Range range = memory.range_of(effect);
    const std::string_view side = memory.side_of(range);
    if (side == "host" && !memory.is_known(range.base)) pageable = {range.bytes(), effect.verb == Verb::writes};
    if (effect.verb == Verb::reads) {
      from = side;
      source = range;
      return;
    }
    if (visit) visit({from, side, source, range});
    Row& row = rows_.try_emplace({from, side}, Row{from, side}).first->second;
    ++row.copies;
    row.bytes = capped_sum(row.bytes, range.bytes());
  });
  return pageable;
}

std::vector<CopyStatistics::Row> CopyStatistics::rows() const {
  std::vector<Row> rows;
  rows.reserve(rows_.size());
  for (const auto& [direction, row] : rows_) rows.push_back(row);
  sort_stably(rows, std::greater(), &Row::bytes);
  return rows;
}

}  // namespace cudump
