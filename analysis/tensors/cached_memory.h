// The memory that caching allocators hand out as timing has it, for readers that do without the whole model.
#pragma once

#include "analysis/model/objects.h"
#include "analysis/tensors/tensors.h"

namespace cudump::model {

class CachedMemory final : TensorObserver {
 public:
  CachedMemory(Run& run, const Process& process, const ObjectTracker& objects) : objects_(objects) {
    tensors_.follow(run, process);
  }

  // Before the tracker observes the call.
  void advance_to(const Call& call) {
    if (!call.is_time_estimated) tensors_.advance(call.start_ticks, *this);
  }
  void add_allocation(ObjectId allocation) {
    if (allocation == 0 || has(allocation)) return;
    if (allocation >= is_cached_.size()) is_cached_.resize(allocation + 1);
    is_cached_[allocation] = 1;
    ++allocations_;
  }

  // Tensors have been born in it, or it was added.
  bool has(ObjectId allocation) const { return allocation < is_cached_.size() && is_cached_[allocation] != 0; }
  uint64_t allocations() const { return allocations_; }
  const Tensors& tensors() const { return tensors_; }

 private:
  void born(const Tensor& tensor, uint64_t /*ticks*/) override {
    add_allocation(objects_.memory(tensor.address).object);
  }

  const ObjectTracker& objects_;
  Tensors tensors_;
  std::vector<uint8_t> is_cached_;
  uint64_t allocations_ = 0;
};

}  // namespace cudump::model
