// The hot path: two records around the real call, with no lock and no system call.
#include "dump/lanes.h"
#include "dump/wrapper.h"
#include "processor.h"

namespace cudump {
namespace {

template <class Write>
[[gnu::always_inline]] inline void write_record(Lane& lane, RecordKind kind, uint64_t ticks, uint32_t depth,
                                                ValueWriter::Phase phase, const Write& write) {
  lane.writing = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  auto out = lane.writer.begin<ValueWriter>(kind, ticks, phase);
  out.plain(static_cast<uint8_t>(std::min(depth, max_call_depth)));
  write(out);
  if (lane.live) [[unlikely]]
    show_live(lane, lane.writer.peek(out));
  lane.writer.commit(out);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  lane.writing = false;
}

}  // namespace

void intercept(const Wrapper& wrapper, void* args, void* target) {
  Lane* lane = this_thread.lane;
  // A signal handler that calls the driver in the middle of a record gets a lane of its own.
  if (!lane || lane->writing || this_thread.in_own_call) [[unlikely]] {
    lane = this_thread.in_own_call ? nullptr : take_lane();
    if (!lane) return static_cast<void>(wrapper.forward(args, target));
  }
  // A call that is not below the outermost one on the stack is not inside it: something jumped out of that.
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const uint32_t depth = frame < lane->outermost_frame ? lane->depth : 0;
  if (depth == 0) lane->outermost_frame = frame;

  if (wrapper.before) wrapper.before(args, false);
  write_record(*lane, RecordKind::enter, processor::ticks(), depth, ValueWriter::Phase::before, [&](ValueWriter& out) {
    out.plain(wrapper.id);
    wrapper.formatter->before(out, args);
  });

  lane->depth = depth + 1;
  const bool succeeded = wrapper.forward(args, target);
  const uint64_t end = processor::ticks();
  lane->depth = depth;

  if (wrapper.after) wrapper.after(args, succeeded);
  write_record(*lane, succeeded ? RecordKind::succeeded : RecordKind::failed, end, depth,
               succeeded ? ValueWriter::Phase::succeeded : ValueWriter::Phase::failed,
               [&](ValueWriter& out) { wrapper.formatter->after(out, args); });
}

}  // namespace cudump
