// The hot path: two records around the real call, with no lock and no system call.
#include <valgrind/valgrind.h>

#include "dump/gpu_times/gpu_times.h"
#include "dump/memcheck/memcheck.h"
#include "dump/record/control.h"
#include "dump/record/lanes.h"
#include "dump/record/settings.h"
#include "dump/record/watcher.h"
#include "processor.h"

namespace cudump {
namespace {

using Phase = ValueWriter::Phase;

template <class Write>
[[gnu::always_inline]] inline void write_record(Lane& lane, const Wrapper& wrapper, RecordKind kind, uint64_t ticks,
                                                uint32_t depth, Phase phase, const Write& write) {
  lane.writing = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  // Both records start with the depth, and the first goes on with the function.
  const bool enters = phase == Phase::before;
  const uint64_t prefix = std::min(depth, max_call_depth) | (enters ? uint64_t{wrapper.id} << 8 : 0);
  auto out = lane.writer.begin<ValueWriter>(kind, ticks, prefix, enters ? 1 + sizeof wrapper.id : 1, phase);
  write(out);
  if (lane.live) [[unlikely]]
    show_live(lane, lane.writer.peek(out));
  lane.writer.commit(out);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  lane.writing = false;
}

// `make_call` makes or fakes the call, and says whether it succeeded. `introduce` and `annotate` may add to the two
// records. `conclude` runs between the call and the second.
template <class MakeCall, class Introduce, class Conclude, class Annotate>
[[gnu::always_inline]] inline void record(const Wrapper& wrapper, void* args, const MakeCall& make_call,
                                          const Introduce& introduce, const Conclude& conclude,
                                          const Annotate& annotate) {
  Lane* lane = this_thread.lane;

  if (!lane || lane->writing) [[unlikely]] {
    lane = take_lane();
    if (!lane) return conclude(make_call());
  }
  // A call that is not below the outermost one on the stack is not inside it: something jumped out of that.
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const uint32_t depth = frame < lane->outermost_frame ? lane->depth : 0;
  if (depth == 0) lane->outermost_frame = frame;

  write_record(*lane, wrapper, RecordKind::enter, processor::ticks(), depth, Phase::before, [&](ValueWriter& out) {
    wrapper.formatter->before(out, args);
    introduce(out);
  });

  lane->depth = depth + 1;
  const bool succeeded = make_call();
  const uint64_t end = processor::ticks();
  lane->depth = depth;

  if (wrapper.after) wrapper.after(args, succeeded);
  conclude(succeeded);
  write_record(*lane, wrapper, succeeded ? RecordKind::succeeded : RecordKind::failed, end, depth,
               succeeded ? Phase::succeeded : Phase::failed, [&](ValueWriter& out) {
                 wrapper.formatter->after(out, args);
                 annotate(out);
               });
}

void write_tags(ValueWriter& out, const Tags& tags) {
  if (tags.count == 0) return;
  out.within(Kind::map, [&] {
    for (const auto& [key, number] : std::span(tags.tags).first(tags.count))
      out.key(key).scalar(Kind::unsigned_int, number);
  });
}

[[gnu::noinline]] void intercept_controlled(const Wrapper& wrapper, void* args, void* target) {
  if (settings().gpu_times && gpu_times::is_cupti_calling(wrapper, args)) {
    this_thread.in_own_call = true;
    wrapper.forward(args, target);
    this_thread.in_own_call = false;
    return;
  }
  const int error = injected_error(wrapper);
  const auto make_call = [&] {
    if (error == 0) return wrapper.forward(args, target);
    std::memcpy(static_cast<char*>(args) + wrapper.status_offset, &error, sizeof error);
    return false;
  };
  if (wrapper.before && error == 0) wrapper.before(args, false);
  // A call that is made to fail is shown whatever the filters say.
  if (error == 0 && !is_recorded(wrapper)) {
    if (wrapper.after) save_images_of_unrecorded(wrapper, args);
    const bool succeeded = make_call();
    if (wrapper.after) wrapper.after(args, succeeded);
    this_thread.alteration = nullptr;
    return;
  }
  const std::span<Watcher* const> watching = watchers();
  Tags entry, exit;
  for (Watcher* watcher : watching) watcher->enter(wrapper, args, entry);
  const auto leave = [&](bool succeeded) {
    for (size_t index = watching.size(); index-- > 0;) watching[index]->leave(wrapper, args, succeeded, exit);
  };
  record(
      wrapper, args, make_call, [&](ValueWriter& out) { write_tags(out, entry); }, leave,
      [&](ValueWriter& out) {
        if (exit.count != 0) out.index(tags_index);
        write_tags(out, exit);
        const char* cause = std::exchange(this_thread.alteration, nullptr);
        if (error != 0) cause = "--inject";
        if (!cause) return;
        out.index(notes_index);
        out.within(Kind::map, [&] { out.key("altered").text(cause); });
      });
}

// Memcheck reports nothing of the tracer but what check_call finds. It still sees the driver and the program's
// callbacks, and reports are on if one of those jumps out.
[[gnu::noinline]] void intercept_memchecked(const Wrapper& wrapper, void* args, void* target) {
  struct Forwarded {
    const Wrapper& wrapper;
    void* target;
    bool succeeded;
  } call{wrapper, target, false};
  Wrapper audible = wrapper;
  audible.forward = [](void* frame, void* erased) {
    auto& real = *static_cast<Forwarded*>(erased);
    VALGRIND_ENABLE_ERROR_REPORTING;
    const bool succeeded = real.wrapper.forward(frame, real.target);
    VALGRIND_DISABLE_ERROR_REPORTING;
    return real.succeeded = succeeded;
  };
  VALGRIND_DISABLE_ERROR_REPORTING;
  if (is_recorded(wrapper)) take_lane();  // a kernel's layout is looked up through it
  memcheck::check_call(wrapper, args);
  intercept_controlled(audible, args, &call);
  memcheck::mark_written(wrapper, args, call.succeeded);
  VALGRIND_ENABLE_ERROR_REPORTING;
}

}  // namespace

void intercept(const Wrapper& wrapper, void* args, void* target) {
  if (this_thread.in_own_call) [[unlikely]]
    return static_cast<void>(wrapper.forward(args, target));
  if (calls_are_controlled.load(std::memory_order_relaxed)) [[unlikely]]
    return (calls_are_memchecked ? intercept_memchecked : intercept_controlled)(wrapper, args, target);
  if (wrapper.before) wrapper.before(args, false);
  record(
      wrapper, args, [&] { return wrapper.forward(args, target); }, [](ValueWriter&) {}, [](bool) {},
      [](ValueWriter&) {});
}

}  // namespace cudump
