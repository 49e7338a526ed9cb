// A process's tensors on one device, and the memory that their allocator has reserved for them.
#pragma once

#include "analysis/memory/blocks.h"

namespace cudump::memory {

struct TensorMoment : When {
  Holdings alive;
  uint64_t reserved = 0;

  uint64_t unused() const { return reserved - alive.bytes; }
};

struct Refusal : TensorMoment {
  uint64_t ticks = 0;
  uint64_t asked = 0;
  std::optional<LineId> line;  // if the allocator refused; else the driver did
  bool is_followed_by_work = false;
};

class TensorAccount {
 public:
  void add(LineId line, uint64_t bytes, When when);
  void remove(LineId line, uint64_t bytes, When when);
  void reserve(uint64_t bytes, When when);
  void release(uint64_t bytes, When when);
  void note_refusal(const Refusal& refusal);
  void note_work() {
    if (last_refusal_) last_refusal_->is_followed_by_work = true;
  }
  void advance(int64_t time);

  bool is_used() const { return is_used_; }
  const Tally& tally() const { return alive_; }
  const Tally& reserved() const { return reserved_; }
  TensorMoment now(When when) const;
  TensorMoment peak() const;
  // The last, since a program may catch the earlier ones. The driver's count only while the allocator has made none:
  // an allocator that is refused empties its cache and asks again.
  const std::optional<Refusal>& last_refusal() const { return last_refusal_; }

 private:
  // A trace that lacks calls may lack the allocations of its tensors.
  uint64_t reserved_now() const { return std::max(reserved_.live(), alive_.live()); }

  Tally alive_, reserved_;
  When peak_;
  uint64_t reserved_at_peak_ = 0;
  std::optional<Refusal> last_refusal_;
  bool is_used_ = false;
};

}  // namespace cudump::memory
