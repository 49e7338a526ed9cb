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
    return earliest_ && earliest_->next.ticks <= ticks;
  }
  // After that has said yes.
  TimedTensorEvent take();

 private:
  struct Lane {
    uint32_t number;
    RecordReader records;
    TimedTensorEvent next = {};
    bool has_next = false;
  };

  void catch_up_with(uint64_t ticks);
  void poll();
  void advance(Lane& lane);
  void open_new_lanes();
  void choose_lane();

  Run& run_;
  const Process& process_;
  std::deque<Lane> lanes_;
  std::vector<Lane*> waiting_;  // a heap of the other lanes that have more
  Lane* earliest_ = nullptr;
  bool is_following_ = false;
  int64_t polled_at_ = 0;  // in nanoseconds since 1970
};

bool has_tensors(const Process& process);
// In any of its processes.
bool has_tensors(const Run& run);

}  // namespace cudump
