// Tells which object a handle or a device address stands for at each moment of a process.
#pragma once

#include <bitset>
#include <unordered_map>

#include "analysis/model/address_space.h"

namespace cudump {

template <class Visit>
void for_each_handle_inside(const Value& value, const Visit& visit);

// Most values are plain numbers, which are not worth a call.
template <class Visit>
[[gnu::always_inline]] inline void for_each_handle(const Value& value, const Visit& visit) {
  if (value.kind == Kind::handle) visit(value);
  if (has_body(value.kind) && value.kind != Kind::parameters) for_each_handle_inside(value, visit);
}

template <class Visit>
void for_each_handle_inside(const Value& value, const Visit& visit) {
  for_each_field(value, [&](uint8_t, const Value& field) { for_each_handle(field, visit); });
  for_each_child(value, [&](const Value& child) { for_each_handle(child, visit); });
}

class ObjectTracker {
 public:
  struct Object {
    uint32_t number;  // among those of its noun, from 1
    uint8_t noun;
    bool created;  // by a call in the trace; else it just turned up
    bool alive;
    uint8_t uses = 0;  // of a handle, until it has settled
  };
  struct Place {
    ObjectId object = 0;
    uint64_t offset = 0;
  };

  // Call it for each call of the process, before asking about that call's values.
  void observe(const Call& call, EffectReader& effects);
  // The same for one effect of a call that has succeeded.
  void apply(const ResolvedEffect& effect, const Schema& schema);

  // 0 for NULL, and for constants such as CU_STREAM_LEGACY. A handle keeps its object until it is given out again.
  ObjectId handle(const Value& value, const Schema& schema);
  // From now on the handle stands for a new object.
  void renew(const Value& value, const Schema& schema);
  // As handle(), but 0 for a handle that is new.
  ObjectId known_handle(const Value& value) const;
  // The allocation that holds an address or ends at it. A freed one counts until its addresses are given out again.
  Place memory(uint64_t address) const {
    if (!memory_bounds().may_hold(address)) return {};
    const auto [span, offset] = addresses_.before(address);
    return span && offset <= span->size ? Place{span->object, offset} : Place{};
  }
  AddressSpace::Bounds memory_bounds() const { return addresses_.bounds(); }
  // The nearest allocation that starts at or before an address, however far off.
  Place memory_before(uint64_t address) const;
  struct Extent {
    uint64_t address = 0, size = 0;
  };
  // Empty unless the object is the latest allocation.
  Extent extent_if_latest(ObjectId id) const { return id == latest_allocation_ ? latest_extent_ : Extent{}; }
  // The driver's objects lie in the heap.
  uint64_t first_handle() const { return first_handle_; }
  // Those whose starts the latest allocation has covered.
  std::span<const ObjectId> displaced() const { return addresses_.displaced(); }
  // For what no single effect tells: an object ends with its owner, or memory has another size or comes back.
  void end(ObjectId id);
  void place(ObjectId id, uint64_t address, uint64_t size);

  // While this stays the same, so does what each value stands for.
  uint64_t changes() const { return changes_; }
  // The same for addresses alone.
  uint64_t memory_changes() const { return memory_changes_; }
  // The same for handles that have settled, by being used often. Many programs make an event at each step, use it
  // twice and destroy it.
  uint64_t settled_changes() const { return settled_changes_; }
  // The same for handles of the kinds that are watched.
  uint64_t watched_changes() const { return watched_changes_; }
  void watch_kind_of(const Value& handle, const Schema& schema) { watched_nouns_.set(noun_of(handle.type, schema)); }
  // By handle(), or by an effect, of a handle that had not settled.
  uint64_t unsettled_uses() const { return unsettled_uses_; }
  const Object& operator[](ObjectId id) const { return objects_[id]; }
  ObjectId last() const { return static_cast<ObjectId>(objects_.size() - 1); }
  const std::string& noun(ObjectId id) const { return nouns_[objects_[id].noun].first; }
  // "stream#2"
  std::string name(ObjectId id) const { return fmt::format("{}#{}", noun(id), objects_[id].number); }

 private:
  ObjectId add(uint8_t noun, bool created);
  ObjectId note_use(ObjectId id);
  void note_change(ObjectId id);
  void give_out(uint64_t bits, uint8_t noun, bool created);
  uint8_t noun_of(TypeId type, const Schema& schema);
  void create(const ResolvedEffect& effect, const Schema& schema);
  void allocate(const ResolvedEffect& effect);

  std::vector<Object> objects_{Object{}};
  std::vector<std::pair<std::string, uint32_t>> nouns_{{"mem", 0}};  // each with its count
  std::vector<uint8_t> noun_of_type_;
  std::unordered_map<uint64_t, ObjectId> handles_;
  struct RecentHandle {
    uint64_t key = 0, changes = 0;
    ObjectId id = 0;
  };
  mutable std::array<RecentHandle, 256> recent_handles_{};
  AddressSpace addresses_;
  ObjectId latest_allocation_ = 0;
  Extent latest_extent_;
  uint64_t first_handle_ = 0;
  std::bitset<UINT8_MAX + 1> watched_nouns_;
  uint64_t changes_ = 0, memory_changes_ = 0, settled_changes_ = 0, watched_changes_ = 0, unsettled_uses_ = 0;
};

}  // namespace cudump
