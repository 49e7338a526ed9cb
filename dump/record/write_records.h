// The steps that the paths of a call share.
#pragma once

#include "dump/faults/gpu_core.h"
#include "dump/record/control.h"
#include "dump/record/lanes.h"

namespace cudump {

using Phase = ValueWriter::Phase;

// Meanwhile, a signal handler that calls the driver gets another lane.
[[gnu::always_inline]] inline void start_writing(Lane& lane) {
  lane.writing = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

[[gnu::always_inline]] inline void stop_writing(Lane& lane) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  lane.writing = false;
}

template <class Write>
[[gnu::always_inline]] inline void write_record(Lane& lane, uint16_t subject, RecordKind kind, uint64_t now,
                                                uint32_t depth, Phase phase, const Write& write) {
  const auto written_depth = static_cast<uint8_t>(std::min(depth, max_call_depth));
  auto out = lane.writer.begin<ValueWriter>(phase);
  write(out);
  lane.writer.commit(out, kind, now, written_depth, subject);
  if (lane.live) [[unlikely]]
    show_live(lane, {kind, lane.writer.last_ticks(), out.written(), written_depth, subject});
}

// Adds the lane's late tags to `tags`, and writes them all behind the result.
void write_exit_tags(ValueWriter& out, Lane& lane, const Tags& tags);

[[gnu::always_inline]] inline void write_late_tags(ValueWriter& out, Lane& lane) {
  if (lane.has_late) [[unlikely]]
    write_exit_tags(out, lane, {});
}

template <class Annotate>
[[gnu::always_inline]] inline void write_leave(Lane& lane, const Wrapper& wrapper, void* args, bool succeeded,
                                               uint64_t end, uint32_t depth, Postponed postponed,
                                               const Annotate& annotate) {
  start_writing(lane);
  write_record(lane, postponed.kernel, succeeded ? RecordKind::succeeded : RecordKind::failed, end, depth,
               succeeded ? Phase::succeeded : Phase::failed, [&](ValueWriter& out) {
                 wrapper.formatter->after(out, args, postponed);
                 annotate(out);
               });
  stop_writing(lane);
  if (!succeeded) [[unlikely]]
    await_gpu_core(wrapper, args);
}

// Before the second stamp of a call that is no query.
[[gnu::always_inline]] inline void tell_of_work(Lane& lane) {
  lane.repeats.token = ++lane.own_token;
  work_token.value.store(lane.own_token, std::memory_order_relaxed);
}

// The thread's lane, if a call may take a short path: it is outermost, and no option has a part in it.
[[gnu::always_inline]] inline Lane* ordinary_lane() {
  Lane* const lane = this_thread.lane;
  const bool is_ordinary =
      lane && lane->has_short_paths && !lane->writing && lane->depth == 0 && !this_thread.in_own_call;
  return is_ordinary && !calls_are_controlled.load(std::memory_order_relaxed) ? lane : nullptr;
}

}  // namespace cudump
