#include "analysis/stats/line_statistics.h"

#include <algorithm>

#include "base/sorting.h"

namespace cudump {
namespace {

struct LineRow {
  uint64_t calls = 0, total_ns = 0, waits = 0, waited_ns = 0, pageable_copies = 0, pageable_bytes = 0;
};

// A copy to pageable memory returns only once it is done, whatever its name says.
bool waits_for_gpu(const Call& call, const CopyStatistics::Pageable& pageable, EffectReader& effects) {
  bool waits = pageable.is_written, waits_if_host = false, touches_host = pageable.bytes != 0;
  effects.for_each(call, [&](const ResolvedEffect& effect) {
    waits |= effect.verb == Verb::synchronises || effect.has(Operand::waits);
    waits_if_host |= effect.has(Operand::waits_if_host);
    touches_host |= effect.has(Operand::copy) && effect.has_kind("host");
  });
  return (waits || (waits_if_host && touches_host)) && !call.function->effect("polls");
}

}  // namespace

Table count_by_line(Run& run, CallFilter& filter, StackFormat& stacks, CopyStatistics& copies) {
  std::map<std::string, LineRow> rows;
  Memo<LineRow*> rows_of_stacks;
  EffectReader effects;
  const std::unique_ptr<CallSource> source = run.read();
  for (Call* call = source->next_outline(); call && !filter.is_past(*call); call = source->next_outline()) {
    if (!source->add_values(*call)) continue;
    const bool counted = filter.accepts(*call);
    const CopyStatistics::Pageable pageable =
        copies.concerns(*call) ? copies.add(*call, counted) : CopyStatistics::Pageable{};
    const uint64_t python = call->tag(python_tag), native = call->tag(stack_tag);
    // The calls of a library hold the driver's, which would count twice.
    if (counted && (python != 0 || native != 0) && call->function->api == "driver") {
      const uint64_t key = mix(reinterpret_cast<uintptr_t>(call->process), python << 32 | native);
      LineRow& row = *rows_of_stacks.get(key, [&] {
        const Origin origin = stacks.origin_of(*call);
        return &rows[origin ? origin.whole_line() : "(no line)"];
      });
      const auto time = static_cast<uint64_t>(std::max<int64_t>(call->duration(), 0));
      const bool waits = waits_for_gpu(*call, pageable, effects);
      ++row.calls;
      row.total_ns = capped_sum(row.total_ns, time);
      row.waits += waits;
      row.waited_ns = capped_sum(row.waited_ns, waits ? time : 0);
      row.pageable_copies += pageable.bytes != 0;
      row.pageable_bytes = capped_sum(row.pageable_bytes, pageable.bytes);
    }
    source->pass_repeats([](Repeat) { return true; });
  }

  Table table{"line",
              {{"calls"}, {"total", true}, {"waits"}, {"waited", true}, {"pageable_copies"}, {"pageable_bytes"}}};
  for (const auto& [line, row] : rows)
    table.rows.push_back(
        {line, {row.calls, row.total_ns, row.waits, row.waited_ns, row.pageable_copies, row.pageable_bytes}});
  sort_stably(table.rows, std::greater(),
              [](const Table::Row& row) { return std::pair(row.numbers[3], row.numbers[1]); });
  return table;
}

}  // namespace cudump
