#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>

#include "processor.h"

namespace cudump {

// Chosen before the first stamp.
[[gnu::visibility("hidden")]] extern constinit bool uses_system_clock;

[[gnu::noinline]] inline uint64_t system_nanoseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(now.tv_nsec);
}

// The trace's clock.
inline uint64_t ticks() {
  if (uses_system_clock) [[unlikely]]
    return system_nanoseconds();
  return processor::ticks();
}

// One moment on that clock and on another clock.
struct Moment {
  uint64_t ticks = 0, nanoseconds = 0;

  // The tightest of a few tries, in case the thread is interrupted between the two clocks.
  template <class Clock>
  static Moment on(const Clock& clock) {
    Moment best;
    for (uint64_t tries = 0, tightest = UINT64_MAX; tries < 4; ++tries) {
      const uint64_t before = cudump::ticks();
      const uint64_t time = clock();
      const uint64_t spread = cudump::ticks() - before;
      if (spread < tightest) best = {before + spread / 2, time};
      tightest = std::min(tightest, spread);
    }
    return best;
  }
};

}  // namespace cudump
