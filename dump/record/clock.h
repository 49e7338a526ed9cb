#pragma once

#include <algorithm>
#include <cstdint>

#include "processor.h"

namespace cudump {

// One moment on the processor's counter and on another clock.
struct Moment {
  uint64_t ticks = 0, nanoseconds = 0;

  // The tightest of a few tries, in case the thread is interrupted between the two clocks.
  template <class Clock>
  static Moment on(const Clock& clock) {
    Moment best;
    for (uint64_t tries = 0, tightest = UINT64_MAX; tries < 4; ++tries) {
      const uint64_t before = processor::ticks();
      const uint64_t time = clock();
      const uint64_t spread = processor::ticks() - before;
      if (spread < tightest) best = {before + spread / 2, time};
      tightest = std::min(tightest, spread);
    }
    return best;
  }
};

}  // namespace cudump
