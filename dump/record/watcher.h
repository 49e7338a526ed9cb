// How an option takes part in each recorded call. While there is no watcher, calls pay nothing for them.
#pragma once

#include "dump/record/tags.h"
#include "dump/record/wrapper.h"

namespace cudump {

// The wrapper of a raw call has no name. A call that something jumps out of is never left.
class Watcher {
 public:
  // Before the call's first time stamp.
  virtual void enter(const Wrapper& wrapper, void* args, Tags& tags) noexcept = 0;
  // After its second, with the watchers in reverse order.
  virtual void leave(const Wrapper& wrapper, void* args, bool succeeded, Tags& tags) noexcept = 0;

 protected:
  ~Watcher() = default;
};

// Those that the settings ask for. The first use starts them, before any call.
std::span<Watcher* const> watchers() noexcept;

}  // namespace cudump
