// The lives of handles, and the context that each thread works in.
#pragma once

#include <unordered_set>

#include "analysis/model/contexts.h"

namespace cudump::model {

constexpr int unknown_device = -1;

// When something was made and ended, as calls' `seq`.
struct Life {
  const Function* maker = nullptr;
  uint64_t made_by = 0, ended_by = 0;
  ObjectId owner = 0, context = 0;  // it ends with either
  int device = unknown_device;

  bool ended() const { return ended_by != 0; }
};

struct Handle : Life {
  uint64_t references = 1;
  bool borrowed = false;
  bool shared = false;  // with another process or API
};

class Handles {
 public:
  explicit Handles(ObjectTracker& objects) : objects_(objects) {}

  const Handle* find(ObjectId id) const;
  Handle* find(ObjectId id);
  const std::unordered_map<ObjectId, Handle>& all() const { return handles_; }
  bool any_ended() const { return any_ended_; }

  ObjectId create(const ResolvedEffect& effect, const Call& call);
  // The driver has given out a handle with no word of where it is from.
  void meet(const Value& handle, const Schema& schema);

  // For allocations too. `end` gives the objects that end with this one.
  void attach(ObjectId id, const Life& life);
  std::unordered_set<ObjectId> end(ObjectId id, Life& life, uint64_t seq);

  // Follows the verbs that choose a context. Gives a primary context whose contents end now, or 0.
  ObjectId follow_context(const ResolvedEffect& effect, const Call& call);
  // 0 if it is not known, or is a part of another context.
  ObjectId current_context(const Call& call) const;
  ObjectId context_named(const Value& value, const Call& call) const;
  void leave_context(ObjectId context, const Call& call) { contexts_.leave(context, call.thread); }
  std::unordered_set<ObjectId> take_dependents(ObjectId id);
  int device_of(ObjectId id) const;

 private:
  struct Primary {
    ObjectId context = 0;
    uint64_t references = 0;
  };

  ObjectId whole_context(ObjectId id) const;
  void detach(ObjectId id, const Life& life);

  ObjectTracker& objects_;
  std::unordered_map<ObjectId, Handle> handles_;
  std::unordered_map<ObjectId, std::unordered_set<ObjectId>> dependents_;
  ContextStacks contexts_;
  std::unordered_map<uint64_t, Primary> primaries_;  // by device
  bool any_ended_ = false;
};

}  // namespace cudump::model
