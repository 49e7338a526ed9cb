#include "dump/record/lanes.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <deque>

#include "dump/python/autograd.h"
#include "dump/record/clock.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"

namespace cudump {

constinit thread_local ThreadState this_thread;
// What every call reads lies together, in that section.
[[gnu::section(".data.hot")]] constinit bool uses_system_clock = false;
[[gnu::section(".data.hot.token")]] constinit WorkToken work_token;

namespace {

struct Pool {
  std::deque<Lane> lanes;
  std::vector<Lane*> idle;
  uint32_t threads = 0;
};
constinit Pool* pool = nullptr;

void release_lane(void* /*marker*/) {
  with_lock([] {
    for (Lane* lane = std::exchange(this_thread.lane, nullptr); lane; lane = std::exchange(lane->spare, nullptr)) {
      if (lane->live) Recording::get().live().flush(*lane->live);
      lane->python.end_thread();
      // One that was left in the middle of a record, by pthread_exit from a signal handler, is not used again.
      if (!lane->writing) pool->idle.push_back(lane);
    }
  });
}

void release_at_thread_exit(Lane* lane) {
  static pthread_key_t key;
  static const bool have_key = pthread_key_create(&key, release_lane) == 0;
  if (have_key) pthread_setspecific(key, lane);
}

}  // namespace

Lane* take_lane() noexcept {
  Lane** place = &this_thread.lane;
  while (*place && (*place)->writing) place = &(*place)->spare;
  if (*place) return *place;
  Lane* taken = nullptr;
  with_lock([&] {
    Recording& recording = Recording::get();
    if (!pool) pool = new Pool;  // NOLINT(bugprone-unhandled-exception-at-new): with_lock catches it
    if (!catalogue) install_catalogue();
    if (pool->idle.empty()) {
      pool->idle.push_back(&pool->lanes.emplace_back(recording, recording.pool(), pool->lanes.size() + 1));
      if (settings().live) pool->idle.back()->live = std::make_unique<LiveLane>(recording.process());
      pool->idle.back()->has_short_paths =
          !settings().live && !settings().times_all && !(recording.pool() && recording.pool()->file().is_copied());
      pool->idle.back()->has_launch_hooks = settings().breadcrumbs;
    }
    taken = pool->idle.back();
    pool->idle.pop_back();
    taken->depth = 0;
    taken->python.start_thread();
    if (this_thread.ordinal == UINT32_MAX) this_thread.ordinal = pool->threads++;
    const ThreadName thread{static_cast<uint32_t>(syscall(SYS_gettid)), this_thread.ordinal};
    taken->writer.set_thread(thread, ticks());
    taken->repeats.start_chunk(taken->writer.chunk_size());
    if (taken->live)
      taken->live->calls.add({RecordKind::thread, 0, {reinterpret_cast<const char*>(&thread), sizeof thread}});
    *place = taken;
    release_at_thread_exit(taken);
  });
  return taken;
}

void take_next_chunk(Lane& lane) noexcept {
  guarded([&] {
    lane.writer.take_next_chunk(ticks());
    lane.repeats.start_chunk(lane.writer.chunk_size());
  });
}

void show_live(Lane& lane, const Record& record) noexcept {
  std::string lines;
  with_lock([&] { lines = Recording::get().live().add(*lane.live, record); });
  print_to_stderr(lines);
}

void forget_lanes() {
  for (Lane* lane = this_thread.lane; lane; lane = lane->spare) {
    // The fork may have come from a callback, inside a call that will end in both processes.
    lane->writer.abandon();
    if (lane->tensors) lane->tensors->abandon();
    lane->live.reset();
  }
  this_thread = {.open = this_thread.open};
  python::autograd::forget_callers();
  keep_reachable(std::exchange(pool, nullptr));
}

}  // namespace cudump
