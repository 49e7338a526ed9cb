// What the driver has given a process on one device.
#pragma once

#include <unordered_set>

#include "analysis/memory/tally.h"
#include "analysis/model/memory.h"

namespace cudump::memory {

struct When {
  uint64_t seq = 0;  // of the latest call
  int64_t time = 0;  // nanoseconds since the process began
};

class Blocks {
 public:
  struct Held : model::Block {
    LineId line;
    bool is_pooled;
  };
  // Blocks that one function made, of one size.
  struct Group {
    std::string_view function;
    uint64_t size = 0, count = 0;
    uint64_t first_seq = 0;
  };
  struct Moment : When {
    uint64_t live = 0;
    std::vector<Group> alive;  // the largest in sum first
  };
  struct Sample {
    uint64_t live = 0, peak = 0;  // at the end of its slice of time, and within it
  };
  static constexpr size_t most_samples = 32;

  void take(const Held& block, When when);
  // False if it is not here.
  bool give_back(ObjectId id, When when);
  void note_refusal(When when);
  // Extends the samples to a time.
  void sample(int64_t time);

  // A device's stream-ordered pools count as one. They give back what is beyond their threshold when the host waits.
  void trim_pools(uint64_t kept_bytes);
  // The most that can be freed and not given back.
  uint64_t kept_in_pools(uint64_t threshold) const;

  uint64_t live() const { return tally_.live(); }
  const Tally& tally() const { return tally_; }
  Moment peak() const;
  const std::optional<Moment>& first_refusal() const { return first_refusal_; }
  const std::vector<Sample>& samples() const { return samples_; }
  int64_t start_of_sample(size_t index) const { return sample_length_ * static_cast<int64_t>(index); }

 private:
  struct Pools {
    uint64_t used = 0, reserved = 0;
  };

  void halve_samples();

  Tally tally_;
  std::unordered_map<ObjectId, Held> alive_;
  Moment peak_;
  // What was alive at the peak is what is older than it and alive, and these.
  std::vector<model::Block> ended_since_peak_;
  std::unordered_set<ObjectId> taken_since_peak_;
  std::optional<Moment> first_refusal_;
  std::vector<Sample> samples_;
  int64_t sample_length_ = 1000;
  Pools pools_;
};

}  // namespace cudump::memory
