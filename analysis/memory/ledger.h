// The memory that a process holds on each device: the driver's blocks, and the tensors inside them.
#pragma once

#include "analysis/calls/memo.h"
#include "analysis/memory/tensor_account.h"
#include "analysis/model/process_state.h"

namespace cudump::memory {

// What a call asks of the driver.
struct Request {
  int device = 0;
  uint64_t bytes = 0;
  bool is_on_host = false;
};

class Ledger final : model::Observer {
 public:
  struct Device {
    Blocks blocks;
    TensorAccount tensors;
    bool maps_tensors = false;  // They lie in mappings, which can grow and shrink.
  };

  Ledger(Run& run, const Process& process, StackFormat& stacks);

  // Takes each call of the process in order. True if it has changed the blocks of some device.
  bool observe(const Call& call);
  // The same for an outline, whose values are read only if they can matter.
  void observe(Call& outline, CallSource& source);
  void observe_tensors_before(const Call& call) { state_.observe_tensors_before(call); }
  // After the last call.
  void finish();

  Request request_of(const Call& call);
  uint64_t kept_in_pools(int device) const;
  const std::map<int, Device>& devices() const { return devices_; }
  Lines& lines() { return lines_; }
  const Lines& lines() const { return lines_; }
  When now() const { return {seq_, std::max(call_time_, tensor_time_)}; }

 private:
  // The blocks behind one range of addresses: an allocation itself, or those that are mapped into a reservation.
  struct Segment {
    std::unordered_map<ObjectId, uint64_t> blocks;  // their sizes
    std::optional<int> tensors_device;              // once a tensor is born in it
  };

  void took(const model::Block& block) override;
  void gave_back(ObjectId id) override;
  void meet(const model::Operation& operation, const model::Occasion& occasion) override;
  void born(const model::Tensor& tensor, uint64_t ticks) override;
  void freed(const model::Tensor& tensor, uint64_t ticks) override;
  void refused(const TimedTensorEvent& request) override;

  void keep_time(const Call& call);
  void keep_time(uint64_t ticks);
  void apply(const ResolvedEffect& effect);
  void note_refusal(const Call& call);
  void join_segment(ObjectId segment, ObjectId block, uint64_t bytes);
  void leave_segment(ObjectId block);

  const Process& process_;
  Lines lines_;
  EffectReader effects_;
  model::ProcessState state_{*this};
  std::map<int, Device> devices_;
  std::map<int, uint64_t> pool_thresholds_;  // by device
  std::unordered_map<ObjectId, Segment> segments_;
  std::unordered_map<ObjectId, ObjectId> segment_of_block_;
  std::unordered_map<ObjectId, uint64_t> unmapped_blocks_;  // their sizes
  Memo<bool> idle_calls_;
  const Call* call_ = nullptr;
  uint64_t seq_ = 0;
  int64_t call_time_ = 0, tensor_time_ = 0;
  bool has_changed_blocks_ = false, is_work_ = false;
};

}  // namespace cudump::memory
