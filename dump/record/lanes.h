// Each thread records into a lane of its own, and hands it on when it ends.
#pragma once

#include "dump/kernels/kernel_registry.h"
#include "dump/stacks/stacks.h"
#include "trace/calls/call_assembler.h"
#include "trace/write/lane_writer.h"

namespace cudump {

struct alignas(128) Lane {
  Lane(LaneOwner& owner, const std::filesystem::path& folder, uint32_t number) : writer(owner, folder, number) {}

  bool writing = false;
  uint32_t depth = 0;
  uintptr_t outermost_frame = 0;
  Lane* spare = nullptr;  // for a signal handler that calls the driver in the middle of one of this lane's records
  std::unique_ptr<CallAssembler> live;
  LaneWriter writer;
  KernelCache kernels;
  StackCache stacks;
};

struct ThreadState {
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
void show_live(Lane& lane, const Record& record) noexcept;
// In the child of a fork: the lanes are the parent's.
void forget_lanes();

}  // namespace cudump
