// The lives of handles, and the context that each thread works in.
#pragma once

#include <unordered_set>

#include "analysis/model/contexts.h"
#include "analysis/model/object_table.h"

namespace cudump::model {

constexpr int unknown_device = -1;

// When something was made and ended, as calls' `seq`.
struct Life {
  const Function* maker = nullptr;
  uint64_t made_by = 0, ended_by = 0;
  uint64_t made_at = 0, ended_at = 0;  // in ticks: when those calls returned
  ObjectId owner = 0, context = 0;     // it ends with either
  int device = unknown_device;

  bool ended() const { return ended_by != 0; }
};

// Where memory lies.
enum class Home : uint8_t { device, host, managed };

// A whole context, and perhaps the green context that is a part of it. 0 is unknown, or none.
struct Scope {
  ObjectId context = 0, part = 0;
};

struct Handle : Life {
  uint64_t references = 1;
  bool borrowed = false;
  bool shared = false;   // with another process or API
  bool held = false;     // by a graph, so it outlives the program's references
  bool is_part = false;  // of its device's primary context
  bool is_captured_into = false;
  Home home = Home::device;  // of a pool, or of what backs a mapping
  ObjectId part = 0;         // the green context that it was made in
  // Of a communicator: this process's place in it, and its size or 0.
  std::optional<uint64_t> rank;
  uint64_t ranks = 0;
};

class Handles {
 public:
  explicit Handles(ObjectTracker& objects) : objects_(objects) {}

  const Handle* find(ObjectId id) const { return handles_.find(id); }
  Handle* find(ObjectId id) { return handles_.find(id); }
  const ObjectTable<Handle>& all() const { return handles_; }
  bool any_ended() const { return any_ended_; }

  ObjectId create(const ResolvedEffect& effect, const Call& call);
  // The driver has given out a handle with no word of where it is from.
  void meet(const Value& handle, const Schema& schema);

  // For allocations too. `end` gives the objects that end with this one.
  void attach(ObjectId id, const Life& life);
  std::unordered_set<ObjectId> end(ObjectId id, Life& life, const Call& call);

  // Follows the verbs that choose a context. Gives a primary context whose contents end now, or 0.
  ObjectId follow_context(const ResolvedEffect& effect, const Call& call);
  // Gives the primary context if this was its last reference, or 0.
  ObjectId release_primary(uint64_t device);
  ObjectId current_context(const Call& call) const { return scope_named({}, call).context; }
  // A missing or NULL context is the current one.
  Scope scope_named(const Value& context, const Call& call) const;
  void leave_context(ObjectId context, const Call& call) { contexts_.leave(context, call.thread); }
  std::unordered_set<ObjectId> take_dependents(ObjectId id);
  int device_of(ObjectId id) const;

 private:
  struct Primary {
    ObjectId context = 0;
    uint64_t references = 0;
  };

  Scope scope_of(ObjectId context) const;
  void detach(ObjectId id, const Life& life);

  ObjectTracker& objects_;
  ObjectTable<Handle> handles_;
  std::unordered_map<ObjectId, std::unordered_set<ObjectId>> dependents_;
  ContextStacks contexts_;
  std::unordered_map<uint64_t, Primary> primaries_;  // by device
  bool any_ended_ = false;
};

}  // namespace cudump::model
