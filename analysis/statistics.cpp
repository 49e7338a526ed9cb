#include "analysis/statistics.h"

#include <algorithm>

#include "analysis/call_filter.h"

namespace cudump {
namespace {

constexpr int significant_bits = 6;

void add_without_wrapping(uint64_t& sum, uint64_t value) { sum += std::min(value, UINT64_MAX - sum); }

// Nearly every call comes through the runtime, so to name that would say nothing.
std::string_view caller_of(const Stack* stack) {
  std::string_view name = "(no stack)";
  if (!stack) return name;
  for (const Frame& frame : stack->frames) {
    name = frame.object ? frame.object->name() : "(generated code)";
    // Python's wheels put a hash in the names of the libraries that they bundle.
    const std::string_view stem = name.substr(0, name.find_first_of(".-"));
    if (stem == name || (stem != "libcuda" && stem != "libcudart")) break;
  }
  return name;
}

}  // namespace

void LogHistogram::add(uint64_t value) {
  const int dropped = std::max(0, static_cast<int>(std::bit_width(value)) - significant_bits);
  ++buckets_[(value >> dropped << dropped) + (uint64_t{1} << dropped >> 1)];
  ++count_;
  least_ = std::min(least_, value);
  most_ = std::max(most_, value);
}

std::optional<uint64_t> LogHistogram::percentile(unsigned percent) const {
  const uint64_t rank = (count_ * percent + 99) / 100;
  uint64_t seen = 0;
  for (const auto& [middle, count] : buckets_) {
    seen += count;
    if (seen >= rank) return std::clamp(middle, least_, most_);
  }
  return std::nullopt;
}

CallStatistics::Row& CallStatistics::row_named(const std::string& name) {
  const auto [entry, is_new] = rows_.try_emplace(name);
  if (is_new) entry->second.name = name;
  return entry->second;
}

CallStatistics::Row* CallStatistics::row_of(const Call& call) {
  if (by_ == By::function) return &row_named(call.function->name);
  if (by_ == By::thread) return &row_named(fmt::format("pid {} tid {}", call.process->pid, call.tid));
  if (by_ == By::caller) return &row_named(std::string(caller_of(stacks_.of(call))));
  Row* row = nullptr;
  bool describes_node = false;
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    describes_node |= effect.verb == Verb::adds_node;
    if (effect.verb != Verb::launches || describes_node || row) return;
    const Operand launched = effect.number(Operand::function) != 0 ? Operand::function : Operand::kernel;
    const Kernel* kernel = call.process->kernel_of(effect.recorded(launched));
    row = &row_named(kernel ? kernel->signature : "(unknown kernel)");
  });
  return row;
}

void CallStatistics::add(const Call& call) {
  Row* row = row_of(call);
  if (!row) return;
  ++row->calls;
  if (is_error(call, effects_)) ++row->errors;
  if (!call.finished()) return;
  const auto time = static_cast<uint64_t>(std::max<int64_t>(call.duration(), 0));
  add_without_wrapping(row->total_ns, time);
  row->times.add(time);
}

std::vector<const CallStatistics::Row*> CallStatistics::rows() const {
  std::vector<const Row*> rows;
  rows.reserve(rows_.size());
  for (const auto& [name, row] : rows_) rows.push_back(&row);
  std::ranges::stable_sort(rows, std::greater(), &Row::total_ns);
  return rows;
}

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
