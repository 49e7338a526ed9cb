// A call as a flat list of the things that are compared.
#pragma once

#include <unordered_set>

#include "analysis/diff/diff.h"
#include "analysis/model/objects.h"

namespace cudump::diff {

inline uint64_t mix(uint64_t hash, uint64_t value) {
  const auto product = static_cast<unsigned __int128>(hash ^ 0x2d358dccaa6c78a5) * (value ^ 0x8bb84b93962eacc9);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}
uint64_t hash_of(std::string_view text);

struct Leaf {
  uint64_t position;  // a hash of its path
  uint64_t value;     // in an object, the offset
  ObjectId object;
  bool opaque;
  bool in_parameters;  // of a kernel
  bool host_address;
};

// For the few calls that are reported on.
struct LeafText {
  std::string path, text;
  size_t argument;
};
constexpr size_t result_argument = SIZE_MAX;

struct Traits {
  bool prepares_thread;  // it only makes a context current or asks which is, as each thread of a pool does for itself
  bool only_releases;    // it frees memory or destroys a handle
  bool only_winds_down;  // it waits or destroys a handle
  bool unknown_slot;
};

struct Rules {
  const Options& options;
  // Which event a pool hands out, and how many it makes, depends on timing. So each recording is an object of its
  // own, and the making and destroying of events is left out, with the setting of the current context again.
  bool pooled_events = false;
  // Positions, added to the call's subject, whose values differ between good runs.
  std::unordered_set<uint64_t> noisy;
  // Calls of A, by seq, whose data differs between good runs.
  std::unordered_set<uint32_t> noisy_data;
  // With a text log: the only positions that count, which are those that both sides have.
  std::optional<std::unordered_set<uint64_t>> shared;
};

// Takes the calls of one run in order.
class Flattener {
 public:
  explicit Flattener(const Rules& rules) : rules_(rules) {}

  // False if the call is left out of the comparison.
  bool flatten(const Call& call);
  // The last call may have changed what a value stands for: it showed, or ended, an object or a region of addresses.
  bool is_landmark() const { return is_landmark_; }

  // A second reading needs only the landmarks, and takes flatten() in its two halves: the first for every landmark,
  // the second for calls that were compared. With `described`, texts() has an entry for each leaf.
  void observe(const Call& call);
  void list_leaves(const Call& call, bool described);

  std::span<const Leaf> leaves() const { return {leaves_.data(), leaf_count_}; }
  std::vector<LeafText>& texts() { return texts_; }
  // The function's name or family, and a hash of it.
  const std::string& name() const { return *plan_->name; }
  uint64_t name_hash() const { return plan_->hash; }
  // The first kernel among the arguments, and a hash of function and kernel together.
  const Kernel* kernel() const { return kernel_; }
  uint64_t subject() const { return subject_; }
  const Traits& traits() const { return plan_->traits; }
  // An event has been recorded by two threads.
  bool saw_event_pool() const { return saw_event_pool_; }
  ObjectTracker& objects_of(const Process& process) { return objects_[&process]; }

 private:
  using Keys = std::span<const ArgumentKey* const>;
  struct Plan {
    const Function* function;
    const std::string* name;
    uint64_t hash;
    bool left_out, polls, records;
    Traits traits;
    std::vector<uint64_t> positions;
    std::vector<const ArgumentKey*> ignored;
  };
  struct At {
    uint64_t position;
    Keys ignored;  // keys that lead through here
    size_t depth;  // how many of their fields have been followed
  };

  const Plan& plan_of(const Function& function, const Schema& schema);
  bool is_left_out(const Call& call);
  void observe_recording(const Call& call);
  bool repeats_context(const Call& call);
  void argument(const Call& call, size_t index);
  void walk(const Value& value, const At& at);
  void walk_other(const Value& value, const At& at);
  void walk_named(const Value& value, const At& parent, uint64_t step, std::string_view field, size_t index);
  void walk_child(const Value& value, const At& parent, uint64_t step, std::string_view field, size_t index);
  void pointer(const Value& value, const At& at);
  bool is_host_address(uint64_t word) const;
  void note_host_address(uint64_t address);
  void opaque_word(uint64_t word, uint64_t position, size_t offset, size_t size, bool has_offset);
  void add(uint64_t position, uint64_t value, const Value& shown, ObjectId object = 0, bool opaque = false);
  void describe(const Value& shown);
  uint64_t signature_hash(const Kernel& kernel);

  const Rules& rules_;
  EffectReader effects_;
  std::unordered_map<const Function*, Plan> plans_;
  std::unordered_map<const Kernel*, uint64_t> kernel_hashes_;
  std::unordered_map<const Process*, ObjectTracker> objects_;

  const Process* process_ = nullptr;
  ObjectTracker* tracker_ = nullptr;
  const Plan* plan_ = nullptr;
  const Kernel* kernel_ = nullptr;
  uint64_t subject_ = 0;
  bool described_ = false;
  bool is_landmark_ = false;
  bool saw_event_pool_ = false;
  std::vector<bool> host_regions_ = std::vector<bool>(0x10001);  // by the upper half of an address
  uint64_t last_region_ = 0;
  std::unordered_map<uint64_t, uint32_t> recording_thread_;  // by event
  std::unordered_map<uint64_t, uint64_t> current_context_;   // by thread
  bool in_parameters_ = false;
  size_t argument_ = 0;
  std::string path_;
  std::vector<Leaf> leaves_ = std::vector<Leaf>(64);  // only grows
  size_t leaf_count_ = 0;
  std::vector<LeafText> texts_;
  std::optional<uint32_t> skipping_below_;  // calls made inside one that is left out go with it
};

}  // namespace cudump::diff
