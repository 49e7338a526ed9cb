#include "analysis/model/objects.h"

#include <algorithm>

namespace cudump {
namespace {

constexpr uint8_t memory_noun = 0;
constexpr uint64_t largest_constant_handle = 0xff;
constexpr uint8_t uses_to_settle = 8;

uint64_t handle_key(uint8_t noun, uint64_t bits) {
  return bits ^ uint64_t { noun } << 56;
}

}  // namespace

ObjectId ObjectTracker::add(uint8_t noun, bool created) {
  const uint32_t number = ++nouns_[noun].second;
  objects_.push_back({number, noun, created, true});
  note_change(last());
  return last();
}

ObjectId ObjectTracker::note_use(ObjectId id) {
  const bool is_unsettled = objects_[id].uses < uses_to_settle;
  objects_[id].uses += is_unsettled;
  unsettled_uses_ += is_unsettled;
  return id;
}

void ObjectTracker::note_change(ObjectId id) {
  ++changes_;
  memory_changes_ += objects_[id].noun == memory_noun;
  settled_changes_ += objects_[id].uses == uses_to_settle;
  watched_changes_ += watched_nouns_[objects_[id].noun];
}

void ObjectTracker::end(ObjectId id) {
  objects_[id].alive = false;
  note_change(id);
}

void ObjectTracker::give_out(uint64_t bits, uint8_t noun, bool created) {
  ObjectId& id = handles_[handle_key(noun, bits)];
  const bool was_constant = id == 0 && bits <= largest_constant_handle;
  settled_changes_ += was_constant || objects_[id].uses == uses_to_settle;
  id = add(noun, created);
  if (first_handle_ <= largest_constant_handle) first_handle_ = bits;
}

uint8_t ObjectTracker::noun_of(TypeId id, const Schema& schema) {
  if (id < noun_of_type_.size() && noun_of_type_[id] != memory_noun) return noun_of_type_[id];
  const Type* type = schema.type(id);
  const std::string noun = !type ? "handle" : type->noun.empty() ? type->name : type->noun;
  auto found = std::find_if(nouns_.begin() + 1, nouns_.end(), [&](const auto& known) { return known.first == noun; });
  if (found == nouns_.end()) found = nouns_.size() > UINT8_MAX ? found - 1 : nouns_.insert(found, {noun, 0});
  noun_of_type_.resize(std::max<size_t>(noun_of_type_.size(), id + 1));
  noun_of_type_[id] = static_cast<uint8_t>(found - nouns_.begin());
  return noun_of_type_[id];
}

ObjectId ObjectTracker::handle(const Value& value, const Schema& schema) {
  if (value.bits == 0) return 0;
  const uint8_t noun = noun_of(value.type, schema);
  if (const ObjectId known = known_handle(value)) return note_use(known);
  if (value.bits <= largest_constant_handle) return 0;
  give_out(value.bits, noun, false);
  return last();
}

void ObjectTracker::renew(const Value& value, const Schema& schema) {
  give_out(value.bits, noun_of(value.type, schema), true);
}

ObjectId ObjectTracker::known_handle(const Value& value) const {
  if (value.type >= noun_of_type_.size()) return 0;
  if (value.bits == 0) return 0;
  const uint64_t key = handle_key(noun_of_type_[value.type], value.bits);
  RecentHandle& recent = recent_handles_[mix(key, 0) % recent_handles_.size()];
  if (recent.key == key && recent.changes == changes_) return recent.id;
  const auto found = handles_.find(key);
  recent = {key, changes_, found == handles_.end() ? 0 : found->second};
  return recent.id;
}

ObjectTracker::Place ObjectTracker::memory_before(uint64_t address) const {
  const auto [span, offset] = addresses_.before(address);
  return span ? Place{span->object, offset} : Place{};
}

void ObjectTracker::place(ObjectId id, uint64_t address, uint64_t size) {
  note_change(id);
  objects_[id].alive = true;
  addresses_.occupy(address, {size, id});
}

void ObjectTracker::create(const ResolvedEffect& effect, const Schema& schema) {
  const Value object = effect[Operand::object];
  if (object.kind != Kind::handle || object.bits == 0) return;
  const uint8_t noun = noun_of(object.type, schema);
  const bool borrowed = effect.has(Operand::borrowed);
  if (const ObjectId known = known_handle(object); borrowed && objects_[known].alive)
    note_use(known);
  else
    give_out(object.bits, noun, !borrowed);
}

void ObjectTracker::allocate(const ResolvedEffect& effect) {
  const uint64_t address = effect.number(Operand::address);
  if (address == 0) return;
  // A mapping is part of its reservation, and some memory is reported each time that it is asked for.
  constexpr Allocators reported{Allocator::mapped, Allocator::global, Allocator::ipc, Allocator::external,
                                Allocator::graphics};
  if (reported.has(effect.allocators.first())) {
    const Place known = memory(address);
    if (objects_[known.object].alive && memory(address + 1).object == known.object) return;
  }
  latest_allocation_ = add(memory_noun, true);
  const AddressSpace::Span span = AddressSpace::Span::of(effect, latest_allocation_);
  latest_extent_ = {address, span.size};
  addresses_.occupy(address, span);
}

void ObjectTracker::apply(const ResolvedEffect& effect, const Schema& schema) {
  switch (effect.verb) {
    case Verb::creates: return create(effect, schema);
    case Verb::allocates: return allocate(effect);
    case Verb::destroys:
      if (effect[Operand::object].kind == Kind::handle && !effect.has(Operand::counted))
        end(handle(effect[Operand::object], schema));
      return;
    case Verb::frees:
      if (const Place place = memory(effect.number(Operand::address));
          place.offset == 0 && !effect.allocators.has(Allocator::mapped))
        end(place.object);
      return;
    case Verb::aliases: {
      const uint64_t from = effect.number(Operand::from), address = effect.number(Operand::address);
      const Place place = memory(from);
      note_change(place.object);
      if (place.object != 0 && address != from && address > place.offset)
        addresses_.occupy(address - place.offset, *addresses_.before(from).span);
      return;
    }
    default: return;
  }
}

void ObjectTracker::observe(const Call& call, EffectReader& effects) {
  if (call.succeeded() && call.function->may_change_objects)
    effects.for_each(call, [&](const ResolvedEffect& effect) { apply(effect, *call.process->schema); });
}

}  // namespace cudump
