#include "dump/record/live_effects.h"

#include "dump/record/slow_path.h"
#include "trace/calls/block_builder.h"
#include "trace/calls/block_cursor.h"

namespace cudump {

const Process& described_process() {
  static constinit Process* process = nullptr;
  const std::lock_guard lock(state_lock());
  if (!process) {
    auto schema = built_in_schema();
    process = new Process;
    process->schema = std::move(schema);
  }
  return *process;
}

void for_each_live_effect(const Wrapper& wrapper, void* args, bool succeeded, const LiveVisitor& visit) {
  using Phase = ValueWriter::Phase;
  HeapRoom enter_room, leave_room;
  ValueWriter enter(enter_room, Phase::before), leave(leave_room, succeeded ? Phase::succeeded : Phase::failed);
  const Postponed postponed = wrapper.formatter->before(enter, args);
  wrapper.formatter->after(leave, args, postponed);

  BlockBuilder builder;
  builder.add({RecordKind::enter, 0, enter.written(), 0, wrapper.id});
  builder.add({RecordKind::succeeded, 0, leave.written()});
  BlockCursor cursor(described_process());

  const std::lock_guard lock(state_lock());
  static EffectReader& reader = *new EffectReader;
  for_each_call(cursor, builder.take(), [&](const Call& call) {
    reader.for_each(call, [&](const ResolvedEffect& effect) { visit(call, effect); });
  });
}

}  // namespace cudump
