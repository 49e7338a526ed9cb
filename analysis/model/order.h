// Happens-before between pieces of device work, by vector clocks.
#pragma once

#include <cstdint>
#include <vector>

namespace cudump::model {

// Work that runs in order: a stream, or a branch of a graph.
using Timeline = uint32_t;

struct Stamp {
  Timeline timeline = 0;
  uint64_t tick = 0;
};

// The latest work of each timeline that comes before something. Sorted by timeline.
using Clock = std::vector<Stamp>;

// What one thread knows to be done counts for all, since the trace does not show how threads wait for each other.
class Order {
 public:
  Timeline add_timeline();
  // Appends a piece of work.
  Stamp advance(Timeline timeline);
  Stamp latest(Timeline timeline) const { return {timeline, timelines_[timeline].tick}; }
  Clock clock_of(Timeline timeline) const;

  // Later work on the timeline comes after...
  void wait(Timeline timeline, const Clock& clock);
  // ...or after something that the trace does not show, such as a value in memory.
  void wait_for_unknown(Timeline timeline);

  // The host has seen this work end.
  void complete(const Clock& clock);
  void complete(Timeline timeline);

  // The host may have learnt of it with no call, as from a host function. It counts as done, but is not seen to be.
  void presume_complete(Timeline timeline);

  bool is_seen_done(Stamp work) const { return timelines_[work.timeline].seen >= work.tick; }
  bool is_done(Stamp work) const { return timelines_[work.timeline].done >= work.tick; }
  // True if `work` ends before what is now appended to `timeline` starts.
  bool precedes(Stamp work, Timeline timeline) const;
  // The timeline is behind a wait for something unknown, so any other work may come before it.
  bool is_blind(Timeline timeline) const;

  void merge(Clock& into, const Clock& other) const;

 private:
  struct State {
    uint64_t tick = 0, done = 0, seen = 0;
    Clock after;
    // The ticks of that timeline are this one's waits for something unknown, which end apart from those of others.
    Timeline unknown_waits = 0;
    bool is_unknown = false;
  };

  void mark_done(const Clock& clock);
  uint64_t awaited_tick(Timeline timeline, Timeline other) const;
  bool has_open_unknown(const Clock& clock) const;

  std::vector<State> timelines_{State{}};  // 0 stands for none
  mutable Clock merged_;
};

}  // namespace cudump::model
