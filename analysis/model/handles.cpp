#include "analysis/model/handles.h"

namespace cudump::model {

const Handle* Handles::find(ObjectId id) const {
  const auto found = handles_.find(id);
  return found == handles_.end() ? nullptr : &found->second;
}

Handle* Handles::find(ObjectId id) { return const_cast<Handle*>(std::as_const(*this).find(id)); }

int Handles::device_of(ObjectId id) const {
  const Handle* handle = find(id);
  return handle ? handle->device : unknown_device;
}

ObjectId Handles::create(const ResolvedEffect& effect, const Call& call) {
  const Value value = effect[Operand::object];
  if (value.kind != Kind::handle || value.bits == 0) return 0;
  const ObjectId before = objects_.known_handle(value);
  objects_.apply(effect, *call.process->schema);
  const ObjectId id = objects_.known_handle(value);
  if (const Handle* old = find(before)) {
    if (id == before && !old->ended()) return id;
    detach(before, *old);
    handles_.erase(before);
  }
  Handle handle;
  handle.maker = call.function;
  handle.made_by = call.seq;
  handle.owner = objects_.known_handle(effect[Operand::owner]);
  // An object of a green context is at home in the whole context too.
  if (effect.has(Operand::in_context) && !effect.has(Operand::context)) handle.context = current_context(call);
  if (const Handle* owner = find(handle.owner)) handle.context = owner->context;
  handle.device = static_cast<int>(effect.number(Operand::device, device_of(handle.context)));
  handle.references = effect.number(Operand::count, 1);
  handle.borrowed = effect.has(Operand::borrowed);
  handle.shared = effect.has(Operand::imported);
  handles_[id] = handle;
  attach(id, handle);
  return id;
}

void Handles::meet(const Value& handle, const Schema& schema) {
  const ObjectId id = objects_.known_handle(handle);
  if (const Handle* known = find(id); !known || !known->ended()) return;
  handles_.erase(id);
  objects_.renew(handle, schema);
}

void Handles::attach(ObjectId id, const Life& life) {
  for (const ObjectId parent : {life.owner, life.context})
    if (parent != 0) dependents_[parent].insert(id);
}

void Handles::detach(ObjectId id, const Life& life) {
  for (const ObjectId parent : {life.owner, life.context})
    if (const auto found = dependents_.find(parent); found != dependents_.end()) found->second.erase(id);
}

std::unordered_set<ObjectId> Handles::take_dependents(ObjectId id) {
  auto taken = dependents_.extract(id);
  return taken ? std::move(taken.mapped()) : std::unordered_set<ObjectId>();
}

std::unordered_set<ObjectId> Handles::end(ObjectId id, Life& life, uint64_t seq) {
  life.ended_by = seq;
  any_ended_ |= handles_.contains(id);
  objects_.end(id);
  detach(id, life);
  return take_dependents(id);
}

ObjectId Handles::whole_context(ObjectId id) const {
  const Handle* context = find(id);
  return context && context->maker && context->owner == 0 ? id : 0;
}

ObjectId Handles::current_context(const Call& call) const { return whole_context(contexts_.current(call.thread)); }

ObjectId Handles::context_named(const Value& value, const Call& call) const {
  return value.bits == 0 ? current_context(call) : whole_context(objects_.known_handle(value));
}

ObjectId Handles::follow_context(const ResolvedEffect& effect, const Call& call) {
  const ObjectId context = objects_.known_handle(effect[Operand::context]);
  if (effect.verb == Verb::retains_primary || effect.verb == Verb::releases_primary ||
      effect.verb == Verb::resets_primary) {
    Primary& primary = primaries_[effect.number(Operand::device)];
    if (effect.verb == Verb::resets_primary) return primary.context;
    if (effect.verb == Verb::releases_primary) {
      if (primary.references == 0) return 0;
      --primary.references;
      return primary.references == 0 ? primary.context : 0;
    }
    primary = {context, primary.references + 1};
    return 0;
  }
  contexts_.follow(effect, context, call.thread);
  return 0;
}

}  // namespace cudump::model
