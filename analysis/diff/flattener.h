// Takes the calls of one run in order, and says which are compared, and by which leaves.
#pragma once

#include <unordered_set>

#include "analysis/calls/leaves.h"
#include "analysis/calls/memo.h"
#include "analysis/diff/diff.h"
#include "analysis/diff/traits.h"
#include "analysis/model/contexts.h"

namespace cudump::diff {

struct Rules {
  const Options& options;
  // Which event a pool hands out, and how many it makes, depends on timing. So each recording is an object of its
  // own, and the making and destroying of events is left out, with the setting of the current context again.
  bool pooled_events = false;
  // Both runs have tensors. Pointers go by those, and what caching allocators do as timing has it is left out.
  bool by_tensor = false;
  // Positions, added to the call's subject, whose values differ between good runs.
  std::unordered_set<uint64_t> noisy;
  // Calls of A, by seq, whose data differs between good runs.
  std::unordered_set<uint32_t> noisy_data;
  // With a text log: the only positions that count, which are those that both sides have.
  std::optional<std::unordered_set<uint64_t>> shared;

  void go_by_tensor_if(bool all_have_tensors) {
    by_tensor = all_have_tensors && !options.strict;
    pooled_events = by_tensor;
  }
};

class Flattener : public CallLeaves {
  struct Plan;

 public:
  struct LaunchFrame : Frame {
    const Plan* plan;
  };

  struct Expiry {
    uint32_t context_moves = UINT32_MAX, memory_era = UINT32_MAX;
  };

  Flattener(Run& run, const Rules& rules) : CallLeaves(Between::runs), run_(run), rules_(rules) {}

  // False if the call is left out of the comparison.
  bool flatten(const Call& call, Detail detail);
  // Calls with the same key are flattened alike, so after one that is_repeatable(), repeat() does for the others.
  uint64_t key_for(const Call& call, uint64_t body) const {
    return is_inside_left_out(call) ? 0 : key_of(body, era_for(call));
  }
  uint64_t era_for(const Call& call) const { return era_ + (rules_.pooled_events ? uint64_t{call.thread} << 40 : 0); }
  bool is_repeatable() const { return is_lasting_ && !points_into_cache(); }
  // But only until then, if it tells or sets the current context, or may have an address.
  Expiry expiry() const { return expiry_; }
  bool holds(Expiry expiry) const { return context_moves_ <= expiry.context_moves && memory_era_ <= expiry.memory_era; }
  // While this stays the same, nothing expires.
  uint64_t moment() const { return context_moves_ + memory_era_; }
  void repeat(const Call& call, bool is_compared) {
    skipping_below_ = is_compared ? std::nullopt : std::optional(call.depth);
  }
  // The same for launches whose frames have the same key: after one that gives a frame, the others need only their
  // parameters flattened. They are all compared.
  std::optional<LaunchFrame> frame_of(const Call& call, const Value& parameters) const;
  void flatten_parameters(const Call& call, const SplitLaunch& launch, const LaunchFrame& frame);
  // The last call may have changed what a value stands for: it showed, or ended, an object or a region of addresses.
  bool is_landmark() const { return is_landmark_; }

  // A second reading needs only the landmarks, and takes flatten() in its two halves: the first for every landmark,
  // the second for calls that were compared.
  void observe(const Call& call);
  void list_leaves(const Call& call, Detail detail);

  // The function's name or family, and a hash of it.
  const std::string& name() const { return plan_->name; }
  uint64_t name_hash() const { return plan_->hash; }
  const Traits& traits() const { return plan_->traits; }
  // An event has been recorded by two threads.
  bool saw_event_pool() const { return saw_event_pool_; }
  ObjectTracker& objects_of(const Process& process) { return state_of(&process).objects; }
  // Only by tensor.
  const model::CachedMemory* cached_memory_of(const Process& process) { return state_of(&process).cached.get(); }

 private:
  struct Plan : LeafPlan {
    using LeafPlan::LeafPlan;
    bool left_out = false, polls = false, is_of_pinned_cache = false, follows_context = false, places_memory = false;
    bool has_memory = false;  // what becomes of its calls depends on earlier ones, or the other way round
    Traits traits;
  };
  struct State {
    ObjectTracker objects;
    model::ContextStacks contexts;
    std::unordered_map<ObjectId, uint32_t> recording_thread;  // by event
    std::unique_ptr<model::CachedMemory> cached;
    uint64_t old_tensors = 0;
  };

  struct Counts {
    uint64_t changes, settled_changes, memory_changes;
    uint64_t passing_things;  // uses of unsettled handles, and moves to another context
  };

  const Plan& plan_of(const Function& function, const Schema& schema);
  State& state_of(const Process* process) { return process == last_process_ ? *state_ : switch_to(process); }
  State& switch_to(const Process* process);
  bool is_inside_left_out(const Call& call) const { return skipping_below_ && call.depth > *skipping_below_; }
  Counts counts() const;
  void note_changes(const Counts& before, bool has_leaves);
  Caching take_caching();
  bool is_left_out(const Call& call);
  void observe_recording(const Call& call);
  void note_pinned_memory(const Call& call);
  bool repeats_context(const Call& call);

  Run& run_;
  const Rules& rules_;
  EffectReader effects_;
  std::unordered_map<const Function*, Plan> plans_;
  std::unordered_map<const Process*, State> states_;
  const Process* last_process_ = nullptr;
  State* state_ = nullptr;
  const Plan* plan_ = nullptr;
  bool is_landmark_ = false;
  bool is_lasting_ = false;  // what has become of the last call holds until the era ends, or it expires
  uint64_t era_ = 0, context_moves_ = 0, memory_era_ = 0;
  Expiry expiry_;
  bool saw_event_pool_ = false;
  std::optional<uint32_t> skipping_below_;  // calls made inside one that is left out go with it
};

}  // namespace cudump::diff
