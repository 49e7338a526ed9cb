// A call with its addresses taken out: a flat list of the things that make it the same as another, or not.
#pragma once

#include "analysis/calls/memo.h"
#include "analysis/calls/short_numbers.h"
#include "analysis/calls/struct_digests.h"
#include "analysis/model/objects.h"
#include "analysis/tensors/cached_memory.h"
#include "formatters/user/argument_key.h"
#include "trace/format/blobs.h"

namespace cudump {

struct Leaf {
  uint64_t position;  // a hash of its path
  uint64_t value;     // in an object, the offset
  ObjectId object;
  bool opaque;
  bool in_parameters;  // of a kernel
  bool host_address;
  bool upper_half;  // of eight opaque bytes
};

// A value that points into a tensor. Its leaf has no object.
struct TensorUse {
  uint32_t tensor;  // its number
  bool is_new;      // no launch has come since its birth
  // This part is the same in most launches of a kernel.
  struct Place {
    uint32_t position;           // the lower half of its leaf's
    uint32_t within;             // and of its offset in the tensor
    uint16_t parameter, offset;  // of a word in a kernel's parameters
    bool typed;
  } place;
};

// For the few calls that are reported on.
struct LeafText {
  std::string path, text;
  size_t argument;
};
constexpr size_t result_argument = SIZE_MAX;

// What is worked out once for a function.
struct LeafPlan {
  LeafPlan(const Function& planned, const std::string& known_as, std::span<const ArgumentKey> left_out = {});

  const Function& function;
  const std::string& name;
  uint64_t hash;  // of the name
  std::vector<uint64_t> positions;
  std::vector<const ArgumentKey*> ignored;
};

class CallLeaves {
 public:
  // Within one run, an address that is in no allocation of the device still tells calls apart, and so does a handle.
  enum class Between : uint8_t { runs, calls_of_one_run };

  explicit CallLeaves(Between between) : in_one_run_(between == Between::calls_of_one_run) {}

  // A digest has one leaf for all those opaque bytes of a value that name no object. It only tells equal from unequal.
  // If the call is described, texts() has an entry for each leaf.
  struct Detail {
    bool digest = false, described = false;
  };

  // How pointers into the memory of caching allocators are listed. With no memory, as any others.
  struct Caching {
    const model::CachedMemory* memory;
    bool names_allocations;  // if they are in no tensor
    uint64_t old_tensors;    // the number that were born before the last launch
  };

  // What the parameters of a launch are listed in.
  struct Frame {
    const Kernel* kernel;
    uint64_t subject, position;
    size_t first_leaf, leaves_end;  // of the parameters
  };

  // The tracker has observed the call.
  void list(const Call& call, const LeafPlan& plan, ObjectTracker& tracker, Detail detail, Caching caching = {});
  // Only those of a digest's leaves that come from the parameters, for a launch that is otherwise as an earlier one.
  void list_parameters(const SplitLaunch& launch, const Frame& frame, const Process& process, ObjectTracker& tracker,
                       Caching caching);
  void keep(const std::function<bool(uint64_t position)>& counts);

  std::span<const Leaf> leaves() const { return {leaves_.data(), leaf_count_}; }
  // If these are the call's parameters, the rest has given nothing but leaves that do not depend on memory, and none
  // behind them is an object.
  std::optional<Frame> frame_around(const Value& parameters) const;
  // Only between runs.
  std::span<const ShortNumber> short_numbers() const { return short_numbers_; }
  std::span<const TensorUse> tensor_uses() const { return tensor_uses_; }
  // What its values stand for then changes from call to call.
  bool points_into_cache() const { return cached_pointers_ != 0; }
  // Some value might have been an address, so that the leaves depend on what is allocated.
  bool depends_on_memory() const { return has_addresses_ || parameters_have_addresses_; }
  std::vector<LeafText>& texts() { return texts_; }
  // The first kernel among the arguments, and a hash of function and kernel together.
  const Kernel* kernel() const { return kernel_; }
  uint64_t subject() const { return subject_; }
  // Of host addresses. What a word is taken for may change when this does.
  size_t regions_seen() const { return regions_seen_; }

 private:
  struct At {
    uint64_t position;
    std::span<const ArgumentKey* const> ignored;  // keys that lead through here
    size_t depth;                                 // how many of their fields have been followed
  };

  void start(const Process& process, ObjectTracker& tracker, Detail detail, Caching caching);
  void walk_parameters(const Value& parameters, const At& at);
  void argument(const Call& call, const LeafPlan& plan, size_t index);
  void walk(const Value& value, const At& at);
  void walk_other(const Value& value, const At& at);
  void walk_items(const Value& list, const At& at);
  void walk_named(const Value& value, const At& parent, uint64_t step, std::string_view field, size_t index);
  void walk_child(const Value& value, const At& parent, uint64_t step, std::string_view field, size_t index);
  void pointer(const Value& value, const At& at);
  // Nothing unless it points into cached memory. Then its offset in a tensor, if it is in one.
  std::optional<uint64_t> take_cached(uint64_t address, ObjectId allocation, uint64_t position, bool typed);
  std::optional<uint64_t> take_tensor(uint64_t address, uint64_t position, bool typed);
  bool is_host_address(uint64_t word) const;
  void note_host_address(uint64_t address);
  void opaque_word(uint64_t word, uint64_t position, size_t offset, size_t size, bool has_offset);
  bool note_short_numbers(uint64_t word, uint64_t position);
  void drop_halves_of_pointers(const Value& parameters, size_t first_number);
  WordDigest digest_word(uint64_t word, uint64_t position);
  void opaque_bytes(std::string_view bytes, uint64_t position);
  void digest_opaque(std::string_view bytes, uint64_t position);
  void add(uint64_t position, uint64_t value, const Value& shown, ObjectId object = 0, bool opaque = false);
  void note_address() { (in_parameters_ ? parameters_have_addresses_ : has_addresses_) = true; }
  size_t finds() const { return cached_pointers_ + short_numbers_.size(); }
  void describe(const Value& shown);
  uint64_t signature_hash(const Kernel& kernel);

  bool in_one_run_;
  Memo<uint64_t> kernel_hashes_;
  std::vector<uint8_t> host_regions_ = std::vector<uint8_t>(0x10001);  // by the upper half of an address
  Memo<StructDigests> known_structs_;
  Memo<ShortReadings> short_readings_;
  uint64_t last_region_ = 0;
  size_t regions_seen_ = 0;

  // Of the call in hand:
  const Process* process_ = nullptr;
  ObjectTracker* tracker_ = nullptr;
  const Kernel* kernel_ = nullptr;
  uint64_t subject_ = 0;
  bool is_digest_ = false, described_ = false, in_parameters_ = false;
  bool has_addresses_ = false, parameters_have_addresses_ = false;  // the first is for the other values
  Caching caching_{};
  size_t argument_ = 0, parameter_ = 0, cached_pointers_ = 0;
  uint64_t first_position_ = 0;  // of the opaque bytes in hand
  struct {
    const char* bytes;
    Frame frame;
    size_t finds;  // of what is more than a leaf
  } parameters_{};
  std::string path_;
  uint64_t kind_ = 0;  // of launch, if more is known than the subject
  StructDigests* structs_ = nullptr;
  std::vector<Leaf> leaves_ = std::vector<Leaf>(64);  // only grows
  size_t leaf_count_ = 0;
  std::vector<LeafText> texts_;
  std::vector<ShortNumber> short_numbers_;
  std::vector<TensorUse> tensor_uses_;
};

}  // namespace cudump
