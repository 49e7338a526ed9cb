#include "analysis/copy_statistics.h"

#include <algorithm>

#include "analysis/statistics.h"

namespace cudump {

void CopyStatistics::Memory::allocate(const ResolvedEffect& effect) {
  const uint64_t address = effect.number(Operand::address);
  // A mapping is part of its reservation.
  if (address == 0 || effect.has_kind("mapped")) return;
  const uint64_t size = effect.number(Operand::size) * effect.number(Operand::rows, 1);
  uint64_t end = address;
  add_without_wrapping(end, size);
  allocations.erase(allocations.lower_bound(address), allocations.lower_bound(end));
  const bool on_host = effect.has_kind("pinned") || effect.has_kind("registered");
  allocations[address] = {size, on_host ? "host" : effect.has_kind("managed") ? "managed" : "device"};
}

void CopyStatistics::Memory::apply(const ResolvedEffect& effect) {
  if (effect.verb == Verb::allocates) allocate(effect);
  if (effect.verb == Verb::frees && !effect.has_kind("mapped")) allocations.erase(effect.number(Operand::address));
  if (effect.verb == Verb::destroys) array_elements.erase(effect.number(Operand::object));
  if (effect.verb != Verb::shapes) return;
  if (effect.has(Operand::element)) {
    array_elements[shaped] *= effect.number(Operand::element);
    return;
  }
  const auto whole = array_elements.find(effect.number(Operand::from));
  const uint64_t element = whole == array_elements.end() ? effect.number(Operand::channels, 1) : whole->second;
  array_elements[shaped = effect.number(Operand::array)] = element;
}

Range CopyStatistics::Memory::range_of(const ResolvedEffect& effect) const {
  const auto array = array_elements.find(effect.number(Operand::element_of));
  return Range::of(effect, array == array_elements.end() ? 1 : array->second);
}

std::string_view CopyStatistics::Memory::side_of(const Range& range) const {
  if (range.side == Range::Side::host) return "host";
  if (range.side == Range::Side::device) return "device";
  if (range.side == Range::Side::array) return "array";
  const auto after = allocations.upper_bound(range.base);
  if (after == allocations.begin()) return "host";
  const auto& [start, allocation] = *std::prev(after);
  if (range.base == start || range.base - start < allocation.size) return allocation.side;
  return allocation.size == 0 ? "unknown" : "host";
}

void CopyStatistics::add(const Call& call, bool counted) {
  if (!call.succeeded() || call.function->effects.empty()) return;
  Memory& memory = memories_[call.process];
  std::string_view from = "unknown";
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    memory.apply(effect);
    if (effect.verb == Verb::adds_node) counted = false;
    if (!counted || !effect.has(Operand::copy)) return;
    const Range range = memory.range_of(effect);
    const std::string_view side = memory.side_of(range);
    if (effect.verb == Verb::reads) {
      from = side;
      return;
    }
    Row& row = rows_.try_emplace({from, side}, Row{from, side}).first->second;
    ++row.copies;
    add_without_wrapping(row.bytes, range.bytes());
  });
}

std::vector<CopyStatistics::Row> CopyStatistics::rows() const {
  std::vector<Row> rows;
  rows.reserve(rows_.size());
  for (const auto& [direction, row] : rows_) rows.push_back(row);
  std::ranges::stable_sort(rows, std::greater(), &Row::bytes);
  return rows;
}

}  // namespace cudump
