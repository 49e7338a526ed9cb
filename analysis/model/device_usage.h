// How much memory a process holds on each device, over time.
#pragma once

#include "analysis/model/process_state.h"

namespace cudump::model {

class DeviceUsage final : Observer {
 public:
  // Blocks that one function made, of one size.
  struct Group {
    std::string_view function;
    uint64_t size = 0, count = 0;
    uint64_t first_seq = 0;
  };
  struct Moment {
    uint64_t seq = 0;
    int64_t time = 0;  // nanoseconds since the process began
    uint64_t live = 0;
    std::vector<Group> alive;  // the largest in sum first
  };
  struct Sample {
    uint64_t live = 0, peak = 0;  // at the end of its slice of time, and within it
  };
  struct Device {
    uint64_t live = 0;
    Moment peak;
    std::optional<Moment> out_of_memory;  // the first
    std::vector<Sample> samples;
  };
  static constexpr size_t most_samples = 32;

  // True if the call has changed what some device holds.
  bool observe(const Call& call, EffectReader& effects);
  uint64_t live(int device) const;
  std::vector<int> devices() const;
  // Once all calls are observed.
  Device summary(int device);
  int64_t slice_length() const { return slice_length_; }
  const ProcessState& state() const { return state_; }

 private:
  struct Ledger {
    Device device;
    std::unordered_map<ObjectId, Block> alive;
    // What was alive at the peak is what is older than it and alive, and these.
    std::vector<Block> ended_since_peak;
    std::unordered_set<ObjectId> taken_since_peak;
  };

  void took(const Block& block) override;
  void gave_back(ObjectId id) override;
  void keep_time();
  void sample(Device& device) const;
  Moment now(const Device& device) const { return {seq_, time_, device.live}; }

  ProcessState state_{*this};
  std::map<int, Ledger> ledgers_;
  uint64_t seq_ = 0;
  int64_t time_ = 0, slice_length_ = 1000;
  bool changed_ = false;
};

}  // namespace cudump::model
