#include "analysis/fold/fold_key.h"

namespace cudump {

FoldKey FoldKeys::key_of(const Call& call, ObjectTracker& tracker, ObjectId last_before) {
  const LeafPlan& plan = plans_.try_emplace(call.function, *call.function, call.function->name).first->second;
  FoldKey key{.shape = mix(plan.hash, call.depth), .made_after = last_before, .made_through = tracker.last()};
  leaves_.list(call, plan, tracker, {.digest = true});
  for (const Leaf& leaf : leaves_.leaves()) {
    key.shape = mix(key.shape + (leaf.object != 0), leaf.position + leaf.value);
    if (leaf.object != 0) key.objects.push_back(leaf.object);
  }
  return key;
}

}  // namespace cudump
