#include "analysis/check/tensor_scout.h"

#include <algorithm>

namespace cudump::check {

TensorScout::TensorScout(Run& run, const Process& process, const model::ProcessState& state, TensorDepth depth)
    : state_(state), needed_(process.setup.contains("--find-nan") ? TensorDepth::side_streams : depth) {
  if (depth == TensorDepth::none) tensors_.emplace().follow(run, process);
}

void TensorScout::meet(const model::Operation& operation, const model::Occasion& occasion) {
  const bool is_for_graph =
      !occasion.runs && occasion.call.succeeded() && (operation.kernel || operation.touches_range());
  if (is_for_graph) needed_ = std::max(needed_, TensorDepth::side_streams);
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
  if (first_timeline_ == 0) first_timeline_ = stamp.timeline;
  if (visits.latest.empty()) visits.is_of_side_stream = stamp.timeline != first_timeline_;
  if (visits.lacks_tensors) return;
  std::erase_if(visits.latest, [&](model::Stamp earlier) { return state_.order().precedes(earlier, stamp.timeline); });
  visits.latest.push_back(stamp);
  const model::Allocation* const memory = state_.memory().find(allocation);
  if (visits.latest.size() == 1 || !memory || !has_tensors_in(*memory, visits, occasion.call.start_ticks)) return;
  needed_ = std::max(needed_, visits.is_of_side_stream ? TensorDepth::side_streams : TensorDepth::all);
}

bool TensorScout::has_tensors_in(const model::Allocation& memory, Visits& visits, uint64_t ticks) {
  if (!tensors_) return memory.holds_tensors;
  // An allocator tells of a tensor before its first use, so memory that is in use without any is no allocator's.
  model::TensorObserver nobody;
  tensors_->advance(ticks, nobody);
  visits.lacks_tensors = !tensors_->has_any_within(memory.address, memory.size);
  return !visits.lacks_tensors;
}

}  // namespace cudump::check
