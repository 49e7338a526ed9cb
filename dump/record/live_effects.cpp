#include "dump/record/live_effects.h"

#include "dump/record/slow_path.h"
#include "trace/calls/call_assembler.h"

namespace cudump {

const Process& described_process() {
  static constinit Process* process = nullptr;
  const std::lock_guard lock(state_lock());
  if (!process) {
    auto schema = std::make_shared<const Schema>(Schema::parse(built_in_schema_text()).value());
    process = new Process;
    process->schema = std::move(schema);
  }
  return *process;
}

void for_each_live_effect(const Wrapper& wrapper, void* args, bool succeeded, const LiveVisitor& visit) {
  using Phase = ValueWriter::Phase;
  HeapRoom enter_room, leave_room;
  ValueWriter enter(enter_room, Phase::before), leave(leave_room, succeeded ? Phase::succeeded : Phase::failed);
  constexpr uint8_t depth = 0;
  enter.plain(depth);
  enter.plain(wrapper.id);
  wrapper.formatter->before(enter, args);
  leave.plain(depth);
  wrapper.formatter->after(leave, args);
  CallAssembler assembler(described_process());
  assembler.add({RecordKind::enter, 0, enter.written()});
  assembler.add({RecordKind::succeeded, 0, leave.written()});

  const std::lock_guard lock(state_lock());
  static EffectReader& reader = *new EffectReader;
  for (const Call& call : assembler.take().value_or(std::span<Call>()))
    reader.for_each(call, [&](const ResolvedEffect& effect) { visit(call, effect); });
}

}  // namespace cudump
