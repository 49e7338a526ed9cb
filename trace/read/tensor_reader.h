#pragma once

#include <deque>

#include "trace/format/tensor_event.h"
#include "trace/read/lanes.h"

namespace cudump {

struct TimedTensorEvent : TensorEvent {
  uint64_t ticks;
};

// Streams the births and deaths of a process's tensors, in order. What is missing or damaged goes to the run's gaps.
class TensorReader {
 public:
  TensorReader(Run& run, const Process& process);

  bool has_event_until(uint64_t ticks) {
    if (is_following_) [[unlikely]]
      catch_up_with(ticks);
    return earliest_ && earliest_->next_ticks() <= ticks;
  }
  // After that has said yes. The event lives until the next is taken.
  const TimedTensorEvent& take() {
    taken_ = earliest_->events[earliest_->next];
    ++earliest_->next;
    const bool keeps_turn = earliest_->has_next() && earliest_->next_ticks() <= others_from_;
    if (!keeps_turn) [[unlikely]]
      pass_turn();
    return taken_;
  }

 private:
  struct Lane {
    uint32_t number;
    std::unique_ptr<LaneSource> blocks;
    std::vector<TimedTensorEvent> events = {};  // of one block
    size_t next = 0;

    bool has_next() const { return next < events.size(); }
    uint64_t next_ticks() const { return events[next].ticks; }
  };

  void catch_up_with(uint64_t ticks);
  void poll();
  void fill(Lane& lane);
  void pass_turn();

  Run& run_;
  const Process& process_;
  std::deque<Lane> lanes_;
  std::vector<Lane*> waiting_;  // a heap of the other lanes that have more
  Lane* earliest_ = nullptr;
  uint64_t others_from_ = 0;  // the ticks of their earliest
  TimedTensorEvent taken_ = {};
  bool is_following_ = false;
  int64_t polled_at_ = 0;  // in nanoseconds since 1970
};

bool has_tensors(const Process& process);
// In any of its processes.
bool has_tensors(const Run& run);

}  // namespace cudump
