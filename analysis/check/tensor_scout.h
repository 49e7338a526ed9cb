// To follow tensors is a third of a check, and most runs give the rules for them little or nothing to do. This finds
// out whether a run needs more than is being done, so that it can be checked again.
#pragma once

#include "analysis/model/process_state.h"

namespace cudump::check {

enum class TensorDepth : uint8_t {
  none,
  // Tensors are followed, but no use is kept in memory that the process's first stream was the first to use.
  side_streams,
  all
};

class TensorScout {
 public:
  // For any depth but `all`.
  TensorScout(Run& run, const Process& process, const model::ProcessState& state, TensorDepth depth);

  void meet(const model::Operation& operation, const model::Occasion& occasion);
  // More than the depth in hand, once the process has made a graph, or let two streams into spared memory that has
  // tensors, with nothing to order them.
  TensorDepth needed() const { return needed_; }
  // Of an allocation in an operation that has been met. So far, all its uses have been in order.
  bool spares(ObjectId allocation) const {
    const Visits* const visits = visits_.find(allocation);
    return visits && !visits->is_of_side_stream;
  }

 private:
  struct Visits {
    model::Clock latest;  // of each timeline, in no order
    bool is_of_side_stream = false, lacks_tensors = false;
  };

  void visit(ObjectId allocation, const model::Occasion& occasion);
  bool has_tensors_in(const model::Allocation& memory, Visits& visits, uint64_t ticks);

  const model::ProcessState& state_;
  TensorDepth needed_;
  std::optional<model::Tensors> tensors_;  // if the state has none; only as far as they have been asked for
  model::Timeline first_timeline_ = 0;
  model::ObjectTable<Visits> visits_;
};

}  // namespace cudump::check
