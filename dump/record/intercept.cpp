// The hot path: two records around the real call, or one word for a repeated query, with no lock and no system call.
#include <valgrind/valgrind.h>

#include "dump/gpu_times/gpu_times.h"
#include "dump/memcheck/memcheck.h"
#include "dump/record/clock.h"
#include "dump/record/control.h"
#include "dump/record/lanes.h"
#include "dump/record/queries.h"
#include "dump/record/settings.h"
#include "dump/record/watcher.h"
#include "dump/record/write_records.h"
#include "trace/calls/aftermath.h"
#include "trace/calls/python_stack.h"

namespace cudump {
namespace {

void write_numbers(ValueWriter& out, const Tags& tags) {
  for (const auto& [key, number] : std::span(tags.tags).first(tags.count))
    out.key(key).scalar(Kind::unsigned_int, number);
}

void write_entry_tags(ValueWriter& out, uint32_t python_stack, const Tags* tags) {
  out.within(Kind::map, [&] {
    if (python_stack != 0) out.key(python_tag).scalar(Kind::unsigned_int, python_stack);
    if (tags) write_numbers(out, *tags);
  });
}

// Queries and export tables are most of the calls, and get their Python stack only when they fail.
bool has_python_stack_at_entry(const Wrapper& wrapper) {
  return wrapper.name && !wrapper.answer && !wrapper.slot_entry;
}

// The lane is being written.
[[gnu::noinline]] void tag_failure(Lane& lane, const Wrapper& wrapper) {
  const uint32_t python_stack = has_python_stack_at_entry(wrapper) ? 0 : lane.python.find();
  if (python_stack == 0) return;
  lane.late.numbers.add(python_tag, python_stack);
  lane.has_late = true;
}

// The parts of a call that options add to. `introduce` and `annotate` add to its two records, and `conclude` runs
// between the call and the second.
struct CallInHand {
  const Wrapper& wrapper;
  void *args, *target;
  // Of a query that may be repeated: where its enter record is.
  uint32_t* place = nullptr;
  uint32_t python_stack = 0;
};

struct Plain : CallInHand {
  bool make_call() const { return wrapper.forward(args, target); }
  void introduce(ValueWriter& out) const {
    if (python_stack != 0) write_entry_tags(out, python_stack, nullptr);
  }
  void conclude(bool /*succeeded*/) const {}
  void annotate(ValueWriter& out, Lane& lane) const { write_late_tags(out, lane); }
};

// The arguments are in the trace before the driver is asked for a kernel's layout, which may hang or crash.
template <class Parts>
[[gnu::noinline]] Postponed revise(Lane& lane, Parts& call, uint32_t depth) {
  Postponed postponed;
  write_record(lane, call.wrapper.id, RecordKind::revised, 0, depth, Phase::revising, [&](ValueWriter& out) {
    postponed = call.wrapper.formatter->before(out, call.args);
    call.introduce(out);
  });
  return postponed;
}

template <class Parts>
[[gnu::always_inline]] inline bool record(Parts& call) {
  const Wrapper& wrapper = call.wrapper;
  Lane* lane = this_thread.lane;
  if (!lane || lane->writing) [[unlikely]] {
    lane = take_lane();
    if (!lane) {
      call.conclude(call.make_call());
      return false;
    }
  }
  // A call that is not below the outermost one on the stack is not inside it: something jumped out of that.
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const uint32_t depth = frame < lane->outermost_frame ? lane->depth : 0;
  start_writing(*lane);
  if (depth == 0) lane->outermost_frame = frame;
  if (depth == 0 && lane->writer.is_full()) [[unlikely]]
    take_next_chunk(*lane);
  if (call.place) *call.place = lane->writer.place();
  if (has_python_stack_at_entry(wrapper)) call.python_stack = lane->python.find();
  Postponed postponed;
  write_record(*lane, wrapper.id, RecordKind::enter, ticks(), depth, Phase::before, [&](ValueWriter& out) {
    postponed = wrapper.formatter->before(out, call.args);
    call.introduce(out);
  });
  if (postponed.needs_layout) [[unlikely]]
    postponed = revise(*lane, call, depth);
  lane->depth = depth + 1;
  stop_writing(*lane);

  const bool succeeded = call.make_call();
  if (!call.place) tell_of_work(*lane);
  const uint64_t end = ticks();
  if (wrapper.after) wrapper.after(call.args, succeeded);
  call.conclude(succeeded);
  start_writing(*lane);
  if (!succeeded) tag_failure(*lane, wrapper);
  write_leave(*lane, wrapper, call.args, succeeded, end, depth, postponed,
              [&](ValueWriter& out) { call.annotate(out, *lane); });
  lane->depth = depth;
  return succeeded;
}

struct Controlled : CallInHand {
  int error = injected_error(wrapper);
  std::span<Watcher* const> watching = watchers();
  Tags entry = {}, exit = {};

  bool make_call() const {
    if (error == 0) return wrapper.forward(args, target);
    std::memcpy(static_cast<char*>(args) + wrapper.status_offset, &error, sizeof error);
    return false;
  }

  void introduce(ValueWriter& out) const {
    if (python_stack != 0 || entry.count != 0) write_entry_tags(out, python_stack, &entry);
  }

  void conclude(bool succeeded) {
    for (size_t index = watching.size(); index > 0; --index) watching[index - 1]->leave(wrapper, args, succeeded, exit);
  }

  void annotate(ValueWriter& out, Lane& lane) const {
    if (exit.count != 0 || lane.has_late) write_exit_tags(out, lane, exit);
    const char* cause = std::exchange(this_thread.alteration, nullptr);
    if (error != 0) cause = "--inject";
    if (!cause) return;
    out.index(notes_index);
    out.within(Kind::map, [&] { out.key("altered").text(cause); });
  }
};

void record_controlled(const Wrapper& wrapper, void* args, void* target) {
  if (settings().gpu_times && gpu_times::is_cupti_calling(wrapper, args)) {
    this_thread.in_own_call = true;
    wrapper.forward(args, target);
    this_thread.in_own_call = false;
    return;
  }
  Controlled call{{wrapper, args, target}};
  if (wrapper.before && call.error == 0) wrapper.before(args, false);
  // A call that is made to fail is shown whatever the filters say.
  if (call.error == 0 && !is_recorded(wrapper)) {
    if (wrapper.after) save_images_of_unrecorded(wrapper, args);
    const bool succeeded = call.make_call();
    if (wrapper.after) wrapper.after(args, succeeded);
    this_thread.alteration = nullptr;
    return;
  }
  for (Watcher* watcher : call.watching) watcher->enter(wrapper, args, call.entry);
  record(call);
}

[[gnu::noinline]] void intercept_controlled(const Wrapper& wrapper, void* args, void* target) {
  const OpenCall outer = std::exchange(this_thread.open, {wrapper.id, target});
  record_controlled(wrapper, args, target);
  this_thread.open = outer;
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
    real.succeeded = succeeded;
    return succeeded;
  };
  VALGRIND_DISABLE_ERROR_REPORTING;
  const OpenCall outer = std::exchange(this_thread.open, {wrapper.id, target});
  if (is_recorded(wrapper)) take_lane();  // a kernel's layout is looked up through it
  memcheck::check_call(wrapper, args);
  record_controlled(audible, args, &call);
  memcheck::mark_written(wrapper, args, call.succeeded);
  this_thread.open = outer;
  VALGRIND_ENABLE_ERROR_REPORTING;
}

// One driver library passes the call in hand on to another, as a thin loader does.
bool is_relayed(const Wrapper& wrapper, void* target) {
  OpenCall& open = this_thread.open;
  if (open.id != wrapper.id || !open.target || wrapper.slot_entry) return false;
  if (target == open.target || target == open.relayed_to) return false;
  open.relayed_to = target;
  return true;
}

// With both stamps, so that later calls can repeat it.
[[gnu::noinline]] void time_query(const QueryInHand& query) {
  const Wrapper& wrapper = *query.wrapper;
  Lane& lane = *query.lane;
  this_thread.open = {wrapper.id, query.target};
  uint32_t place = 0;
  Plain call{{wrapper, query.args, query.target, &place}};
  const uint32_t chunks_before = lane.writer.chunks_taken() + lane.writer.is_full();
  const bool succeeded = record(call);
  start_writing(lane);
  lane.repeats.token = query.token;
  lane.repeats.time = query.time;
  // A signal handler's calls may have filled the chunk since.
  const bool can_repeat = succeeded && place < farthest_repeated && lane.writer.chunks_taken() == chunks_before;
  if (can_repeat) lane.repeats.add({query.question, wrapper.answer(query.args), place});
  if (Repeats::Query* known = can_repeat ? nullptr : lane.repeats.find(query.question)) *known = {};
  stop_writing(lane);
  this_thread.open.target = nullptr;
}

// It began as a repeat, and has ended in another way.
[[gnu::noinline]] void end_other_answer(const QueryInHand& query, bool succeeded) {
  const uint64_t end = ticks();
  const Wrapper& wrapper = *query.wrapper;
  Lane& lane = *query.lane;
  if (Repeats::Query* known = lane.repeats.find(query.question)) *known = {};
  stop_writing(lane);
  if (wrapper.after) wrapper.after(query.args, succeeded);
  start_writing(lane);
  if (!succeeded) tag_failure(lane, wrapper);
  write_leave(lane, wrapper, query.args, succeeded, end, 0, {}, [&](ValueWriter& out) { write_late_tags(out, lane); });
  lane.depth = 0;
  this_thread.open.target = nullptr;
}

}  // namespace

void write_exit_tags(ValueWriter& out, Lane& lane, const Tags& tags) {
  LateTags& late = lane.late;
  out.index(tags_index);
  out.within(Kind::map, [&] {
    write_numbers(out, tags);
    write_numbers(out, late.numbers);
    if (!out.succeeded() && !late.reason.empty()) out.key(reason_tag).text(late.reason);
    if (!out.succeeded() && !late.jit_log.empty()) out.key(jit_log_tag).text(late.jit_log);
  });
  late.numbers.count = 0;
  late.reason.clear();
  late.jit_log.clear();
  lane.has_late = false;
}

void intercept(const Wrapper& wrapper, void* args, void* target) {
  if (this_thread.in_own_call || is_relayed(wrapper, target)) [[unlikely]]
    return static_cast<void>(wrapper.forward(args, target));
  // A tail call, since Memcheck tells places apart by four frames, and the program's must be among them.
  if (calls_are_controlled.load(std::memory_order_relaxed)) [[unlikely]]
    return (calls_are_memchecked ? intercept_memchecked : intercept_controlled)(wrapper, args, target);
  const OpenCall outer = std::exchange(this_thread.open, {wrapper.id, target});
  if (wrapper.before) wrapper.before(args, false);
  Plain call{{wrapper, args, target}};
  record(call);
  this_thread.open = outer;
}

[[gnu::hot]] bool begin_repeat(QueryInHand& query) {
  const uint64_t time = coarse_time();  // first, while no register needs saving
  query.lane = ordinary_lane();
  if (!query.lane) [[unlikely]]
    return false;
  Lane& lane = *query.lane;
  const uint64_t token = work_token.value.load(std::memory_order_relaxed);
  // A handle may have come to stand for another kernel.
  query.question = (query.question + 2 * KernelRegistry::epoch.load(std::memory_order_relaxed)) | 1;
  start_writing(lane);
  const Repeats::Query* known = lane.repeats.find(query.question);
  if (!known || token != lane.repeats.token || time != lane.repeats.time || lane.writer.is_full()) [[unlikely]] {
    stop_writing(lane);
    query.token = token;
    query.time = time;
    return false;
  }
  this_thread.open = {query.id, query.target};
  query.answer = known->answer;
  query.begun = lane.writer.begin_repeat(known->place);
  lane.outermost_frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  lane.depth = 1;
  stop_writing(lane);
  return true;
}

[[gnu::hot]] void end_repeat(const QueryInHand& query, bool succeeded, uint64_t answer) {
  Lane& lane = *query.lane;
  start_writing(lane);
  if (!succeeded || answer != query.answer || !lane.writer.finish_repeat(query.begun)) [[unlikely]]
    return end_other_answer(query, succeeded);
  lane.depth = 0;
  stop_writing(lane);
  this_thread.open.target = nullptr;
}

void intercept_new_query(const QueryInHand& query) {
  if (!query.lane) return intercept(*query.wrapper, query.args, query.target);
  time_query(query);
}

}  // namespace cudump
