#include "analysis/model/handles.h"

namespace cudump::model {

int Handles::device_of(ObjectId id) const {
  const Handle* handle = find(id);
  return handle ? handle->device : unknown_device;
}

ObjectId Handles::create(const ResolvedEffect& effect, const Call& call) {
  const Value value = effect[Operand::object];
  if (value.kind != Kind::handle || value.bits == 0) return 0;
  const ObjectId before = objects_.known_handle(value);
  // The end of a capture gives back the graph that the capture was begun into.
  if (Handle* target = find(before); target && target->is_captured_into && !target->ended()) {
    target->is_captured_into = effect.has(Operand::borrowed);
    return before;
  }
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
  handle.made_at = call.end_ticks;
  handle.owner = objects_.known_handle(effect[Operand::owner]);
  if (effect.has(Operand::in_context)) {
    const Scope scope = scope_named(effect[Operand::context], call);
    handle.context = scope.context;
    handle.part = scope.part;
  }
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

std::unordered_set<ObjectId> Handles::end(ObjectId id, Life& life, const Call& call) {
  life.ended_by = call.seq;
  life.ended_at = call.end_ticks;
  any_ended_ |= find(id) != nullptr;
  objects_.end(id);
  detach(id, life);
  return take_dependents(id);
}

Scope Handles::scope_of(ObjectId id) const {
  const Handle* context = find(id);
  if (!context || !context->maker) return {};
  // A green context has a second handle, which is of a context's type.
  if (context->owner != 0)
    return find(context->owner) && find(context->owner)->is_part ? scope_of(context->owner) : Scope{};
  if (!context->is_part) return {id};
  const auto primary = primaries_.find(context->device);
  return {primary == primaries_.end() ? 0 : primary->second.context, id};
}

Scope Handles::scope_named(const Value& context, const Call& call) const {
  return scope_of(context.bits == 0 ? contexts_.current(call.thread) : objects_.known_handle(context));
}

ObjectId Handles::release_primary(uint64_t device) {
  Primary& primary = primaries_[device];
  if (primary.references == 0) return 0;
  --primary.references;
  return primary.references == 0 ? primary.context : 0;
}

ObjectId Handles::follow_context(const ResolvedEffect& effect, const Call& call) {
  const ObjectId context = objects_.known_handle(effect[Operand::context]);
  const uint64_t device = effect.number(Operand::device);
  switch (effect.verb) {
    case Verb::resets_primary: return primaries_[device].context;
    case Verb::releases_primary: return release_primary(device);
    case Verb::retains_primary: primaries_[device] = {context, primaries_[device].references + 1}; return 0;
    case Verb::divides:
      if (Handle* part = find(context)) part->is_part = part->owner == 0;
      ++primaries_[device].references;
      return 0;
    default: contexts_.follow(effect, context, call.thread); return 0;
  }
}

}  // namespace cudump::model
