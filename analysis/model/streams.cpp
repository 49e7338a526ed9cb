#include "analysis/model/streams.h"

#include <algorithm>

namespace cudump::model {
namespace {

// CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
constexpr uint64_t legacy_handle = 1, per_thread_handle = 2;

}  // namespace

Stream& Streams::add(Scope scope) {
  return streams_.emplace_back(Stream{order_.add_timeline(), scope.context, scope.part});
}

// A context and its parts count as having the same default streams, which hides a race at worst.
bool Streams::is_within(const Stream& stream, Scope scope) {
  const bool in_context = scope.context == 0 || stream.context == 0 || stream.context == scope.context;
  const bool may_be_of_any_part = stream.is_default || (stream.context == 0 && stream.part == 0);
  return in_context && (scope.part == 0 || stream.part == scope.part || may_be_of_any_part);
}

Stream& Streams::stream(const Value& handle, const Call& call) {
  if (handle.kind == Kind::handle && handle.bits > per_thread_handle) {
    const ObjectId id = objects_.handle(handle, *call.process->schema);
    Stream*& known = by_object_[id];
    if (known) return *known;
    const Handle* made = handles_.find(id);
    known = &add(made ? Scope{made->context, made->part} : Scope{});
    return *known;
  }
  const ObjectId id = handles_.current_context(call);
  Context& context = contexts_[id];
  const bool per_thread =
      handle.bits != legacy_handle && (handle.bits == per_thread_handle || call.function->per_thread_stream);
  Stream*& known = per_thread ? context.per_thread[call.thread] : context.legacy;
  if (!known) known = &add({id});
  known->is_default = true;
  known->legacy = !per_thread;
  return *known;
}

Stamp Streams::append(Stream& stream) {
  Context& context = contexts_[stream.context];
  if (stream.barriers != barriers_set_)
    for (const auto& [key, barrier] : barriers_)
      if (is_within(stream, barrier.scope)) order_.wait(stream.timeline, barrier.clock);
  stream.barriers = barriers_set_;
  if (stream.legacy) {
    for (Stream* other : context.ahead_of_legacy) {
      other->ahead_of_legacy = false;
      order_.wait(stream.timeline, order_.clock_of(other->timeline));
    }
    context.ahead_of_legacy.clear();
  } else if (stream.blocking) {
    const uint64_t tick = context.legacy ? order_.latest(context.legacy->timeline).tick : 0;
    const bool legacy_has_moved = stream.legacy_tick != tick;
    stream.legacy_tick = tick;
    if (legacy_has_moved && context.legacy) order_.wait(stream.timeline, order_.clock_of(context.legacy->timeline));
    if (!stream.ahead_of_legacy) context.ahead_of_legacy.push_back(&stream);
    stream.ahead_of_legacy = true;
  }
  // Nothing says which legacy stream it waits for.
  if (stream.context == 0 && stream.blocking) order_.wait_for_unknown(stream.timeline);
  if (!stream.busy) busy_.push_back(&stream);
  stream.busy = true;
  return order_.advance(stream.timeline);
}

void Streams::forget(ObjectId id) {
  by_object_.erase(id);
  events_.erase(id);
}

void Streams::record(ObjectId event, Timeline timeline) { events_[event] = {order_.clock_of(timeline)}; }

void Streams::wait(Timeline timeline, ObjectId event) {
  const Handle* made = handles_.find(event);
  if (!made || made->shared) return order_.wait_for_unknown(timeline);
  if (const auto found = events_.find(event); found != events_.end()) order_.wait(timeline, found->second.clock);
}

Clock Streams::clock_of(Scope scope) const {
  Clock clock;
  for (const Stream* stream : busy_)
    if (is_within(*stream, scope)) order_.merge(clock, order_.clock_of(stream->timeline));
  return clock;
}

void Streams::hold(Scope scope, const Clock& clock) {
  Barrier& barrier = barriers_[{scope.context, scope.part}];
  barrier.scope = scope;
  order_.merge(barrier.clock, clock);
  ++barriers_set_;
}

void Streams::complete(Scope scope) {
  std::erase_if(busy_, [&](Stream* busy) {
    if (!is_within(*busy, scope)) return false;
    order_.complete(busy->timeline);
    busy->busy = false;
    return true;
  });
}

void Streams::synchronise(const ResolvedEffect& effect, const Call& call) {
  if (effect.kind == "event") {
    const auto found = events_.find(objects_.known_handle(effect[Operand::event]));
    if (found != events_.end()) order_.complete(found->second.clock);
  } else if (effect.kind == "stream") {
    Stream& awaited = stream(effect[Operand::stream], call);
    // Waiting for the legacy stream is work on it, and so waits for the blocking streams.
    if (awaited.legacy) append(awaited);
    order_.complete(awaited.timeline);
  } else {
    complete(handles_.scope_named(effect[Operand::context], call));
  }
}

std::optional<Clock> Streams::awaited_by(const ResolvedEffect& effect, const Call& call) {
  if (effect.kind == "event") {
    const auto found = events_.find(objects_.known_handle(effect[Operand::event]));
    return found == events_.end() ? std::nullopt : std::optional(found->second.clock);
  }
  if (effect.kind != "stream") return std::nullopt;
  const Stream& awaited = stream(effect[Operand::stream], call);
  if (awaited.legacy || order_.is_blind(awaited.timeline)) return std::nullopt;
  return order_.clock_of(awaited.timeline);
}

const CapturePoint* Streams::awaited_capture(const Operation& operation) const {
  const auto event = operation.verb == Verb::waits_for ? events_.find(operation.object) : events_.end();
  return event != events_.end() && event->second.captured.is_open() ? &event->second.captured : nullptr;
}

bool Streams::would_capture(const Stream& stream, const std::vector<Operation>& work) const {
  return stream.captured.is_open() ||
         std::ranges::any_of(work, [&](const Operation& operation) { return awaited_capture(operation); });
}

void Streams::capture(Stream& stream, std::vector<Operation> work) {
  CapturePoint& point = stream.captured;
  std::erase_if(work, [&](const Operation& operation) {
    const CapturePoint* found = awaited_capture(operation);
    if (!found) return false;
    const CapturePoint& awaited = *found;
    if (!point.is_open()) point = {awaited.capture};
    if (point.capture != awaited.capture) return true;  // the driver refuses that
    for (const NodeIndex node : awaited.nodes)
      if (std::ranges::find(point.nodes, node) == point.nodes.end()) point.nodes.push_back(node);
    return true;
  });
  std::vector<ObjectId> recorded;
  for (const Operation& operation : work)
    if (operation.verb == Verb::records) recorded.push_back(operation.object);
  // A recording stays in the graph too, in case it is an external one.
  if (!work.empty()) point.nodes = std::vector{point.capture->graph->add(std::move(work), std::move(point.nodes))};
  for (const ObjectId event : recorded) events_[event].captured = point;
}

}  // namespace cudump::model
