#include <set>

#include "dump/memcheck/faults.h"
#include "dump/record/live_effects.h"
#include "trace/effects/range.h"

namespace cudump::memcheck {
namespace {

// Used under the state lock.
std::multiset<uint64_t>& capturing_streams() {
  static auto& streams = *new std::multiset<uint64_t>;
  return streams;
}

void for_each_effect(const Process& process, const Wrapper& wrapper, void* args, const LiveVisitor& visit) {
  static constexpr std::array verbs{"reads", "writes", "includes", "begins_capture", "ends_capture"};
  const Function& function = *process.function(wrapper.id);
  if (std::ranges::any_of(verbs, [&](const char* verb) { return function.effect(verb); }))
    for_each_live_effect(wrapper, args, false, visit);
}

const void* as_pointer(uint64_t address) { return reinterpret_cast<const void*>(address); }

// Device memory cannot be read by the host. A freed block of Valgrind's heap can.
std::optional<Range> range_on_host(const ResolvedEffect& effect) {
  const Range range = Range::of(effect);
  // With the elements of an array as its unit, its size is not known here.
  if (range.side == Range::Side::array || effect.has(Operand::element_of)) return std::nullopt;
  // The driver refuses these.
  const bool overlaps = (range.rows > 1 && range.pitch < range.width) ||
                        (range.layers > 1 && (range.layer_rows < range.rows || range.pitch < range.width));
  if (range.base == 0 || range.bytes() == 0 || overlaps) return std::nullopt;
  if (range.side != Range::Side::host && !is_readable(as_pointer(range.begin()), 1)) return std::nullopt;
  return range;
}

// Until `visit(start, row, layer)` gives false.
template <class Visit>
void for_each_row(const Range& range, const Visit& visit) {
  for (uint64_t layer = 0; layer < range.layers; ++layer)
    for (uint64_t row = 0; row < range.rows; ++row)
      if (!visit(as_pointer(range.row_address(row, layer)), row, layer)) return;
}

// The way from a value to the address inside it, such as "[2].srcHost".
std::optional<std::string> path_to(uint64_t address, const Value& value, const Schema& schema) {
  if ((value.kind == Kind::host_pointer || value.kind == Kind::device_pointer) && value.bits == address) return "";
  std::optional<std::string> found;
  size_t position = 0;
  for_each_child(value, [&](const Value& item) {
    if (const auto rest = found ? std::nullopt : path_to(address, item, schema))
      found = fmt::format("[{}]{}", position, *rest);
    ++position;
  });
  for_each_field(value, [&](uint8_t index, const Value& field) {
    if (const auto rest = found ? std::nullopt : path_to(address, field, schema))
      found = fmt::format(".{}{}", schema.type(value.type)->fields[index].name, *rest);
  });
  return found;
}

std::string describe(const Call& call, Verb verb, const Range& range, uint64_t row, uint64_t layer) {
  std::string name;
  for (size_t index = 0; index < call.arguments.size() && name.empty(); ++index)
    if (const auto path = path_to(range.base, call.arguments[index], *call.process->schema))
      name = fmt::format(" {}{}", call.argument_name(index), *path);
  return fmt::format("{}{}the {}{}", range.rows > 1 ? fmt::format("row {} of ", row) : "",
                     range.layers > 1 ? fmt::format("layer {} of ", layer) : "",
                     verb == Verb::reads ? "source" : "destination", name);
}

}  // namespace

void check_copies(const Process& process, const Wrapper& wrapper, void* args, Faults& faults) {
  // A graph's source need not be filled before the graph is launched. A capture may have spread to any stream.
  bool may_be_node = process.function(wrapper.id)->effect("queues") == nullptr;
  for_each_effect(process, wrapper, args, [&](const Call& call, const ResolvedEffect& effect) {
    if (effect.verb == Verb::queues) may_be_node = effect.has(Operand::stream) && !capturing_streams().empty();
    if (effect.verb != Verb::reads && effect.verb != Verb::writes) return;
    const std::optional<Range> range = range_on_host(effect);
    if (!range || range->side == Range::Side::device) return;
    const auto need = effect.verb == Verb::reads && !may_be_node ? Faults::Need::defined : Faults::Need::addressable;
    for_each_row(*range, [&](const void* start, uint64_t row, uint64_t layer) {
      return faults.check(start, range->width, need, [&] { return describe(call, effect.verb, *range, row, layer); });
    });
  });
}

void mark_copies(const Process& process, const Wrapper& wrapper, void* args, bool succeeded) {
  for_each_effect(process, wrapper, args, [&](const Call& /*call*/, const ResolvedEffect& effect) {
    auto& capturing = capturing_streams();
    // A capture that was invalidated ends in a failure.
    if (effect.verb == Verb::ends_capture) capturing.extract(effect.number(Operand::stream));
    if (!succeeded) return;
    if (effect.verb == Verb::begins_capture) capturing.insert(effect.number(Operand::stream));
    const std::optional<Range> range = effect.verb == Verb::writes ? range_on_host(effect) : std::nullopt;
    if (!range) return;
    for_each_row(*range, [&](const void* start, uint64_t /*row*/, uint64_t /*layer*/) {
      mark_defined(start, range->width);
      return true;
    });
  });
}

}  // namespace cudump::memcheck
