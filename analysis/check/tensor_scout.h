// To follow tensors is a third of a check, and most runs give the rules for them nothing to do. This finds out
// whether a run does, so that it can be checked again with them.
#pragma once

#include "analysis/model/process_state.h"

namespace cudump::check {

class TensorScout {
 public:
  TensorScout(Run& run, const Process& process, const model::ProcessState& state);

  void meet(const model::Operation& operation, const model::Occasion& occasion);
  // The process has made a graph, or let two streams into memory with tensors with nothing to order them.
  bool has_found_need() const { return has_found_need_; }

 private:
  struct Visits {
    model::Clock latest;  // of each timeline, in no order
    bool lacks_tensors = false;
  };

  void visit(ObjectId allocation, const model::Occasion& occasion);

  const model::ProcessState& state_;
  model::Tensors tensors_;  // only as far as they have been asked for
  model::ObjectTable<Visits> visits_;
  bool has_found_need_;
};

}  // namespace cudump::check
