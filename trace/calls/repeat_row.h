// Most calls of a run lie in rows of repeated queries. A reader that has met their bodies can take a row in one go.
#pragma once

#include <span>

#include "trace/calls/call.h"

namespace cudump {

// What is worked out once for a body of a block.
struct BodyOutline {
  const Function* function;
  uint64_t identity;       // as Call::body
  uint64_t sampled_ticks;  // what it took when it was last timed
  uint64_t idle_in;        // the circumstances in which the reader has last found it idle
  Call::Outcome outcome;
  bool counts_from_end, moves_range;
};

// A repeat has the process, thread and depth of the call before it.
struct Repeat {
  uint64_t body, ticks;
};

struct RepeatRow {
  std::span<const uint32_t> calls;  // the index of each one's body
  const BodyOutline* bodies = nullptr;
  uint64_t room = 0;  // ticks from the start of one to the next

  Repeat operator[](size_t index) const {
    const BodyOutline& outline = bodies[calls[index]];
    return {outline.identity, std::min(outline.sampled_ticks, room)};
  }
};

// The calls that follow the last one in its thread and at its depth, with no other call between.
struct CallsAhead {
  std::span<const uint32_t> calls;
  BodyOutline* bodies = nullptr;
};

}  // namespace cudump
