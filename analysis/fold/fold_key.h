// What of a call must recur for it to count as repeated.
#pragma once

#include "analysis/calls/leaves.h"

namespace cudump {

struct FoldKey {
  uint64_t shape = 0;                         // a hash of all but its host addresses and which objects it names
  std::vector<ObjectId> objects;              // in the order that it names them
  ObjectId made_after = 0, made_through = 0;  // it made the objects between these
  bool depends_on_memory = false;
};

class FoldKeys {
 public:
  // The tracker has observed the call. `last_before` is the last object that it knew until then.
  // The key lasts until the next is asked for.
  const FoldKey& key_of(const Call& call, ObjectTracker& tracker, ObjectId last_before);

 private:
  FoldKey key_;
  CallLeaves leaves_{CallLeaves::Between::calls_of_one_run};
  std::unordered_map<const Function*, LeafPlan> plans_;
};

}  // namespace cudump
