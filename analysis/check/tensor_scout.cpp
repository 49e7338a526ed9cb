#include "analysis/check/tensor_scout.h"

#include <algorithm>

namespace cudump::check {

TensorScout::TensorScout(Run& run, const Process& process, const model::ProcessState& state)
    : state_(state), has_found_need_(process.setup.contains("--find-nan")) {
  tensors_.follow(run, process);
}

void TensorScout::meet(const model::Operation& operation, const model::Occasion& occasion) {
  has_found_need_ |= !occasion.runs && occasion.call.succeeded() && (operation.kernel || operation.touches_range());
  if (!occasion.stamp) return;
  if (operation.touches_range() && occasion.target.allocation) visit(occasion.target.allocation->id, occasion);
  ObjectId last = 0;
  for (const model::Pointer& pointer : operation.pointers) {
    if (pointer.object != last) visit(pointer.object, occasion);
    last = pointer.object;
  }
}

void TensorScout::visit(ObjectId allocation, const model::Occasion& occasion) {
  const model::Stamp stamp = occasion.stamp.value_or(model::Stamp{});
  Visits& visits = visits_[allocation];
  if (visits.latest.size() == 1 && visits.latest.front().timeline == stamp.timeline) [[likely]] {
    visits.latest.front() = stamp;
    return;
  }
  if (visits.lacks_tensors) return;
  std::erase_if(visits.latest, [&](model::Stamp earlier) { return state_.order().precedes(earlier, stamp.timeline); });
  visits.latest.push_back(stamp);
  const model::Allocation* const memory = state_.memory().find(allocation);
  if (visits.latest.size() == 1 || !memory) return;
  // An allocator tells of a tensor before its first use, so memory that is in use without any is no allocator's.
  model::TensorObserver nobody;
  tensors_.advance(occasion.call.start_ticks, nobody);
  visits.lacks_tensors = !tensors_.has_any_within(memory->address, memory->size);
  has_found_need_ |= !visits.lacks_tensors;
}

}  // namespace cudump::check
