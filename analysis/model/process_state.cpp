#include "analysis/model/process_state.h"

#include <algorithm>

namespace cudump::model {

void ProcessState::observe(const Call& call, EffectReader& effects) {
  observe_tensors_before(call);
  call_ = &call;
  home_ = Home::device;
  element_ = 0;
  reach_ = call.function->raw ? Reach::state : Reach::nothing;
  is_answered_ = call.succeeded();
  const uint64_t known_changes = objects_.changes(), known_watched_changes = objects_.watched_changes();
  wait_.kind = OpenWait::Kind::other;
  wait_.awaited.reset();
  is_work_ = false;
  observer_.before(call);
  effects.for_each(call, [&](const ResolvedEffect& effect) { apply(effect); });
  if (stream_ || node_ || !work_.empty()) dispatch();
  if (call.succeeded() && handles_.any_ended() && call.function->has_outputs) meet_outputs();
  activity_.note(call, wait_, is_work_);
  observer_.after(call);
  const bool has_changed_objects = objects_.changes() != known_changes;
  if (has_changed_objects) reach_ = std::max(reach_, Reach::work);
  // What a thread does after a failure, or between the polls of a long wait, has to be seen.
  const bool polls_for_long = call.failed() && wait_.kind == OpenWait::Kind::polls && activity_.has_polled_long(call);
  if (!is_answered_ || polls_for_long || objects_.watched_changes() != known_watched_changes) reach_ = Reach::state;
  if (reach_ == Reach::nothing) watch_handles();
  if (reach_ == Reach::state) ++era_;
  if (reach_ == Reach::state || has_changed_objects) era_began_ = std::max(era_began_, call.end_ticks);
}

// An idle call may mean something else once one of these has come or gone. Most programs ask nothing about events.
void ProcessState::watch_handles() {
  for (const Value& argument : call_->arguments)
    for_each_handle(argument, [&](const Value& handle) { objects_.watch_kind_of(handle, *call_->process->schema); });
}

void ProcessState::born(const Tensor& tensor, uint64_t ticks) {
  if (Allocation* allocation = memory_.find(objects_.memory(tensor.address).object)) {
    allocation->holds_tensors = true;
    allocation->serves_captures |= open_captures_ != 0;
  }
  observer_.born(tensor, ticks);
}

void ProcessState::meet_outputs() {
  const std::vector<Member>& members = call_->function->arguments;
  for (size_t index = 0; index < members.size() && index < call_->arguments.size(); ++index)
    if (members[index].output)
      for_each_handle(call_->arguments[index],
                      [&](const Value& handle) { handles_.meet(handle, *call_->process->schema); });
}

Target ProcessState::target_of(const Operation& operation) const {
  if (operation.verb == Verb::allocates) return {memory_.find(operation.object), operation.range.base};
  const Target target = operation.range.base == 0 ? Target{} : memory_.target_of(operation.range);
  return target.allocation && began_before(*target.allocation) ? Target{} : target;
}

void ProcessState::dispatch() {
  Stream* stream = std::exchange(stream_, nullptr);
  const ObjectId context = stream ? stream->context : 0;
  const auto only_ask = [&](const Operation& operation) {
    observer_.meet(operation, {*call_, true, false, {}, context, target_of(operation)});
  };
  // A communicator runs its collectives in order, whatever their streams.
  if (among_ != 0) work_.push_back({.verb = Verb::records, .seq = call_->seq, .object = among_});
  if (!call_->succeeded() || is_grouped_) {
    std::ranges::for_each(work_, only_ask);
  } else if (node_) {
    std::ranges::for_each(work_, only_ask);
    graphs_.add_node(*node_, std::move(work_));
  } else if (stream && streams_.would_capture(*stream, work_)) {
    std::ranges::for_each(work_, only_ask);
    activity_.ask_launch(*call_);
    streams_.capture(*stream, std::move(work_));
  } else {
    run_now(stream);
  }
  work_.clear();
  node_.reset();
  among_ = 0;
  is_grouped_ = false;
}

bool ProcessState::makes_host_wait(const Operation& operation, const Target& target) const {
  if (!operation.touches_range()) return false;
  const bool is_array = operation.range.side == Range::Side::array;
  if (waits_ == Waits::if_pageable) return operation.verb == Verb::writes && !is_array && !target.allocation;
  if (waits_ != Waits::if_host || is_array) return false;
  return !target.allocation || target.allocation->home != Home::device || memory_.is_synchronous(*target.allocation);
}

// A copy between devices that names no stream follows all earlier work of both, and precedes all later work.
bool ProcessState::joins_devices(const Stream& stream) const {
  if (waits_ != Waits::if_host) return false;
  const int own_device = handles_.device_of(stream.context);
  return std::ranges::any_of(work_, [&](const Operation& operation) {
    const Allocation* allocation = operation.copy ? target_of(operation).allocation : nullptr;
    if (!allocation || allocation->home != Home::device) return false;
    return allocation->device != own_device || (allocation->context != 0 && allocation->context != stream.context);
  });
}

void ProcessState::run_now(Stream* stream) {
  if (!stream) {
    for (const Operation& operation : work_) run(operation, {*call_, true, true, {}, 0, target_of(operation)});
    return;
  }
  const bool is_fence = joins_devices(*stream);
  if (is_fence) order_.wait(stream->timeline, streams_.clock_of({}));
  const Stamp stamp = streams_.append(*stream);
  bool waits = waits_ == Waits::always;
  for (const Operation& operation : work_) {
    const Target target = target_of(operation);
    waits |= makes_host_wait(operation, target);
    run(operation, {*call_, true, true, stamp, stream->context, target});
  }
  if (is_fence) streams_.hold({}, order_.clock_of(stream->timeline));
  if (waits) order_.complete(stream->timeline);
  if (waits) wait_.kind = OpenWait::Kind::waits;
}

void ProcessState::run(const Operation& operation, Occasion occasion) {
  const bool is_graph = operation.verb == Verb::embeds || operation.verb == Verb::launches_graph;
  const bool is_unknown_graph = is_graph && !operation.graph;
  if (occasion.stamp && (is_unknown_graph || operation.verb == Verb::launches))
    activity_.run_launch(operation, *call_, *occasion.stamp);
  if (is_unknown_graph) return observer_.meet(unknown_work(operation.seq), occasion);
  if (Allocation* allocation = operation.verb == Verb::allocates ? memory_.find(operation.object) : nullptr)
    memory_.take(*allocation);
  observer_.meet(operation, occasion);
  if (operation.verb == Verb::frees) free(operation, occasion.target);
  if (!occasion.stamp) return;
  const Timeline timeline = occasion.stamp->timeline;
  if (is_graph) run_graph(*operation.graph, timeline, occasion.context);
  if (operation.verb == Verb::records) streams_.record(operation.object, timeline);
  if (operation.verb == Verb::waits_for) streams_.wait(timeline, operation.object);
  // The host may learn of either without another call.
  if (operation.verb == Verb::calls_host || operation.signal) order_.presume_complete(timeline);
}

void ProcessState::run_graph(Graph& graph, Timeline timeline, ObjectId context) {
  order_.wait(timeline, graph.last_run);
  const Clock start = order_.clock_of(timeline);
  std::vector<Timeline> branches{timeline};
  std::unordered_map<NodeIndex, Clock> awaited;
  if (!graph.work_known) run(unknown_work(call_->seq), {*call_, false, true, order_.advance(timeline), context});
  for (const Graph::Step& step : graph.steps) {
    if (step.branch == branches.size()) {
      if (graph.branches.size() < step.branch) graph.branches.push_back(order_.add_timeline());
      order_.wait(branches.emplace_back(graph.branches[step.branch - 1]), start);
    }
    const Timeline branch = branches[step.branch];
    const Graph::Node& node = graph.nodes[step.node];
    for (const NodeIndex before : node.after)
      if (const auto clock = awaited.find(before); clock != awaited.end()) order_.wait(branch, clock->second);
    const Stamp stamp = order_.advance(branch);
    for (const Operation& operation : node.work) {
      const bool may_be_stale =
          operation.touches_range() || operation.verb == Verb::launches || operation.verb == Verb::embeds;
      if (node.enabled && (graph.work_known || !may_be_stale))
        run(operation, {*call_, false, true, stamp, context, target_of(operation)});
    }
    if (step.is_awaited) awaited[step.node] = order_.clock_of(branch);
  }
  for (size_t branch = 1; branch < branches.size(); ++branch) order_.wait(timeline, order_.clock_of(branches[branch]));
  graph.last_run = order_.clock_of(timeline);
}

void ProcessState::free(const Operation& operation, const Target& target) {
  if (operation.allocators.has(Allocator::mapped))
    return memory_.unmap(operation.range.begin(), operation.range.end(), call_->seq);
  if (!target.allocation || target.origin != operation.range.base) return;
  Allocation& allocation = *memory_.find(target.allocation->id);
  if (operation.waits && !allocation.is_stream_ordered()) streams_.complete({allocation.context});
  if (allocation.references > 1)
    --allocation.references;
  else
    end(allocation.id, Verb::frees);
}

void ProcessState::end(ObjectId id, Verb cause) {
  for (std::vector<ObjectId> ending{id}; !ending.empty();) {
    id = ending.back();
    ending.pop_back();
    Life* life = memory_.find(id);
    if (!life) {
      life = handles_.find(id);
      streams_.forget(id);
    }
    if (!life || life->ended()) continue;
    observer_.ends(id, *life, cause);
    for (const ObjectId dependent : handles_.end(id, *life, *call_)) ending.push_back(dependent);
    memory_.forget(id);
  }
}

}  // namespace cudump::model
