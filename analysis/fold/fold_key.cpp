#include "analysis/fold/fold_key.h"

namespace cudump {

const FoldKey& FoldKeys::key_of(const Call& call, ObjectTracker& tracker, ObjectId last_before) {
  const LeafPlan& plan = plans_.try_emplace(call.function, *call.function, call.function->name).first->second;
  key_.made_after = last_before;
  key_.made_through = tracker.last();
  key_.objects.clear();
  leaves_.list(call, plan, tracker, {.digest = true});
  uint64_t shape = mix(plan.hash, call.depth);
  for (const Leaf& leaf : leaves_.leaves()) {
    shape = mix(shape + (leaf.object != 0), leaf.position + leaf.value);
    if (leaf.object != 0) key_.objects.push_back(leaf.object);
  }
  key_.shape = shape;
  key_.depends_on_memory = leaves_.depends_on_memory();
  return key_;
}

}  // namespace cudump
