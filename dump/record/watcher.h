// How an option takes part in each recorded call. While there is no watcher, calls pay nothing for them.
#pragma once

#include <array>

#include "dump/record/wrapper.h"

namespace cudump {

// Numbers that are stored with a call, and are neither shown nor compared: Call::tag reads them.
struct Tags {
  struct Tag {
    const char* key;
    uint64_t number;
  };

  std::array<Tag, 6> tags{};
  size_t count = 0;

  void add(const char* key, uint64_t number) {
    if (count < tags.size()) tags[count++] = {key, number};
  }
};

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
