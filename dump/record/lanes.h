// Each thread records into a lane of its own, and hands it on when it ends.
#pragma once

#include "dump/kernels/kernel_registry.h"
#include "dump/live/live_text.h"
#include "dump/python/python_stacks.h"
#include "dump/record/repeats.h"
#include "dump/record/tags.h"
#include "dump/stacks/stacks.h"
#include "trace/calls/process.h"
#include "trace/write/lane_writer.h"

namespace cudump {

class BreadcrumbWriter;

struct alignas(128) Lane {
  Lane(LaneOwner& owner, ChunkPool* pool, uint32_t number)
      : own_token(uint64_t{number} << 40), writer(owner, pool, number) {}

  bool writing = false;
  bool has_short_paths = false;  // for repeated queries and usual launches
  bool has_launch_hooks = false;
  bool has_late = false;
  uint32_t depth = 0;
  uintptr_t outermost_frame = 0;
  uint64_t own_token;  // the last that it has made the work token
  std::unique_ptr<LiveLane> live;
  Repeats repeats;
  LaneWriter writer;
  Lane* spare = nullptr;  // for a signal handler that calls the driver in the middle of one of this lane's records
  std::unique_ptr<LaneWriter> tensors;
  bool tells_of_tensors = false;  // to the options that scan them
  python::StackFinder python;
  KernelCache kernels;
  StackCache stacks;
  LateTags late;
  BreadcrumbWriter* breadcrumbs = nullptr;
};

// The innermost call that the thread is in.
struct OpenCall {
  FunctionId id = 0;
  void *target = nullptr, *relayed_to = nullptr;
};

struct ThreadState {
  OpenCall open;
  Lane* lane = nullptr;
  bool in_own_call = false;  // the tracer, not the program, is calling the driver
  uint32_t ordinal = UINT32_MAX;
  const char* alteration = nullptr;  // the option that has changed the outputs of the call in hand
};
extern constinit thread_local ThreadState this_thread __attribute__((tls_model("initial-exec")));

// While it lives, this thread's calls are not the program's.
class OwnCallScope {
 public:
  OwnCallScope() = default;
  OwnCallScope(const OwnCallScope&) = delete;
  OwnCallScope& operator=(const OwnCallScope&) = delete;
  ~OwnCallScope() { this_thread.in_own_call = outer_; }

 private:
  bool outer_ = std::exchange(this_thread.in_own_call, true);
};

// A lane of this thread's that is not in the middle of a record. Nothing if there is no memory for one.
Lane* take_lane() noexcept;
void take_next_chunk(Lane& lane) noexcept;
void show_live(Lane& lane, const Record& record) noexcept;
// In the child of a fork: the lanes are the parent's.
void forget_lanes();

}  // namespace cudump
