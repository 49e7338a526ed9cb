// Turns a call's effects into changes of state, made at once, and work, which ProcessState::dispatch places.
#include "analysis/calls/launch_text.h"
#include "analysis/model/process_state.h"
#include "base/text.h"

namespace cudump::model {

ObjectId ProcessState::object_of(const Value& value) {
  return value.kind == Kind::handle ? objects_.handle(value, *call_->process->schema) : 0;
}

void ProcessState::queue(const ResolvedEffect& effect) {
  if (stream_) dispatch();
  stream_ = &streams_.stream(effect[Operand::stream], *call_);
  waits_ = effect.has(Operand::waits)               ? Waits::always
           : effect.has(Operand::waits_if_host)     ? Waits::if_host
           : effect.has(Operand::waits_if_pageable) ? Waits::if_pageable
                                                    : Waits::never;
  if (!effect.has(Operand::among)) return;
  among_ = object_of(effect[Operand::among]);
  // Its work joins the stream only when the group ends, so it is not ordered here.
  is_grouped_ = open_groups_[call_->thread] != 0;
  work_.push_back({.verb = Verb::waits_for, .seq = call_->seq, .object = among_});
}

bool ProcessState::fit_to_ranks(const ResolvedEffect& effect, Range& range) {
  const Handle* communicator = handles_.find(among_);
  const bool knows_rank = communicator && communicator->rank;
  const uint64_t ranks = communicator ? communicator->ranks : 0;
  const bool is_for_each = effect.has(Operand::for_each_rank);
  range.width = capped_product(capped_product(range.width, element_), is_for_each ? std::max<uint64_t>(ranks, 1) : 1);
  range.pitch = range.width;
  const bool is_root = knows_rank && communicator->rank == effect.number(Operand::root);
  const bool applies = !effect.has(Operand::root) || (knows_rank && is_root != effect.has(Operand::off_root));
  const bool is_exact = applies && element_ != 0 && !is_grouped_ && (ranks != 0 || !is_for_each);
  if (effect.verb == Verb::writes && !is_exact) memory_.share(effect);
  return applies;
}

ProcessState::Reach ProcessState::reach_of(const ResolvedEffect& effect) {
  switch (effect.verb) {
    case Verb::tells_context:
    case Verb::looks_up:
    case Verb::names:
    case Verb::loads:
    case Verb::lacks_context:
    case Verb::polls: return Reach::nothing;
    case Verb::answers: return effect.has(Operand::probe) ? Reach::state : Reach::nothing;
    case Verb::creates: return effect.has(Operand::borrowed) ? Reach::nothing : Reach::work;
    case Verb::destroys:
    case Verb::allocates:
    case Verb::frees:
    case Verb::queues:
    case Verb::launches:
    case Verb::reads:
    case Verb::writes:
    case Verb::sets:
    case Verb::records:
    case Verb::waits_for:
    case Verb::synchronises: return Reach::work;
    default: return Reach::state;
  }
}

void ProcessState::describe_wait(const ResolvedEffect& effect) {
  using Wait = OpenWait::Kind;
  const bool is_open = !call_->succeeded();
  if (effect.verb == Verb::loads) wait_.kind = Wait::loads;
  if (effect.verb == Verb::polls && wait_.kind == Wait::waits) wait_.kind = Wait::polls;
  if (effect.verb == Verb::frees && effect.has(Operand::waits)) {
    wait_.kind = Wait::waits;
    wait_.object = "the GPU";
  }
  if (effect.verb == Verb::queues) {
    is_work_ = true;
    wait_.kind = Wait::queues;
    if (is_open) wait_.object = stream_text(effect[Operand::stream], *call_, objects_);
  }
  const bool is_copy_back = effect.verb == Verb::writes && effect.has(Operand::copy) && effect.has_kind("host");
  if (is_open && is_copy_back) wait_.kind = Wait::waits;
  if (effect.verb != Verb::synchronises) return;
  wait_.kind = Wait::waits;
  if (is_open) wait_.awaited = streams_.awaited_by(effect, *call_);
  if (effect.kind == "event")
    wait_.object = printable(objects_.name(object_of(effect[Operand::event])));
  else
    wait_.object = effect.kind == "stream" ? stream_text(effect[Operand::stream], *call_, objects_) : "the GPU";
}

void ProcessState::apply(const ResolvedEffect& effect) {
  reach_ = std::max(reach_, reach_of(effect));
  describe_wait(effect);
  switch (effect.verb) {
    case Verb::answers: is_answered_ = true; return;
    case Verb::queues: return queue(effect);
    case Verb::opens_group: ++open_groups_[call_->thread]; return;
    case Verb::closes_group: open_groups_[call_->thread] -= open_groups_[call_->thread] != 0; return;
    case Verb::scales: element_ = effect.number(Operand::element); return;
    case Verb::places: home_ = effect.has_kind("host") ? Home::host : Home::managed; return;
    case Verb::hides_work: return work_.push_back(unknown_work(call_->seq));
    case Verb::adds_node: node_ = effect; return;
    case Verb::ends_capture: return steer_capture(effect);
    case Verb::records:
    case Verb::waits_for: return effect.has(Operand::context) ? change(effect) : add_work(effect);
    case Verb::frees: return effect.has(Operand::owner) ? change(effect) : add_work(effect);
    case Verb::reads:
    case Verb::writes:
    case Verb::uses:
    case Verb::launches:
    case Verb::calls_host:
    case Verb::embeds:
    case Verb::launches_graph: return add_work(effect);
    default: return change(effect);
  }
}

void ProcessState::add_work(const ResolvedEffect& effect) {
  Operation& operation = work_.emplace_back(Operation{effect.verb, call_->seq});
  switch (effect.verb) {
    case Verb::reads:
    case Verb::writes: {
      const Array* sizing = memory_.array(objects_.known_handle(effect[Operand::element_of]));
      operation.range = Range::of(effect, sizing ? std::max<uint64_t>(sizing->element, 1) : 1);
      operation.object = object_of(effect[Operand::array]);
      operation.has_rows = effect.has(Operand::rows);
      operation.copy = effect.has(Operand::copy);
      operation.signal = effect.has(Operand::signal);
      if (among_ != 0 && !fit_to_ranks(effect, operation.range)) work_.pop_back();
      return;
    }
    case Verb::frees:
      operation.allocators = effect.allocators;
      operation.waits = effect.has(Operand::waits);
      [[fallthrough]];
    case Verb::uses:
      operation.range = {
          .side = Range::Side::device, .base = effect.number(Operand::address), .width = effect.number(Operand::size)};
      operation.keeps_address = effect.has(Operand::object);
      return;
    case Verb::launches: {
      const Operand launched = effect.number(Operand::function) != 0 ? Operand::function : Operand::kernel;
      operation.kernel = kernel_launched_by(effect, *call_->process);
      operation.object = objects_.known_handle(effect[launched]);
      const auto is_given = [&](Operand operand) { return effect.positions[static_cast<size_t>(operand)] != 0; };
      operation.parameters_known = is_given(Operand::parameters) || is_given(Operand::extra);
      for (const Operand source : {Operand::parameters, Operand::extra})
        operation.parameters_known &= find_pointers(effect.recorded(source), objects_, pointers_);
      operation.pointers = pointers_;
      pointers_.clear();
      return;
    }
    case Verb::embeds: operation.graph = graphs_.to_embed(effect.number(Operand::graph)); return;
    case Verb::launches_graph: operation.graph = graphs_.executable(effect.number(Operand::executable)); return;
    default: operation.object = object_of(effect[Operand::event]); return;
  }
}

void ProcessState::allocate(const ResolvedEffect& effect) {
  if (effect.allocators.has(Allocator::mapped)) return memory_.map(effect, *call_);
  const ObjectId context = stream_ && stream_->context != 0 ? stream_->context : handles_.current_context(*call_);
  Allocation* allocation = memory_.allocate(effect, *call_, handles_.device_of(context));
  if (!allocation) return;
  if (stream_ && stream_->captured.is_open()) allocation->allocator = Allocator::graph;
  work_.push_back({Verb::allocates,
                   call_->seq,
                   {.side = Range::Side::device, .base = allocation->address, .width = allocation->size},
                   allocation->id});
}

void ProcessState::create(const ResolvedEffect& effect) {
  const ObjectId id = handles_.create(effect, *call_);
  if (Handle* handle = home_ == Home::device ? nullptr : handles_.find(id)) {
    handle->home = home_;
    if (home_ == Home::host) handle->device = unknown_device;
  }
  if (effect.has(Operand::size)) memory_.add_backing(id, effect.number(Operand::size));
}

void ProcessState::count_references(const ResolvedEffect& effect) {
  Handle* handle = handles_.find(objects_.known_handle(effect[Operand::object]));
  if (!handle || handle->ended()) return;
  const uint64_t count = effect.number(Operand::count, 1);
  if (effect.verb == Verb::retains) handle->references += count;
  handle->held |= effect.verb == Verb::holds;
  if (effect.has(Operand::moved)) handle->references -= std::min(handle->references, count);
}

void ProcessState::empty_context(ObjectId context, Verb cause) {
  if (context == 0) return;
  streams_.complete({context});
  for (const ObjectId id : handles_.take_dependents(context)) end(id, cause);
}

void ProcessState::destroy(const ResolvedEffect& effect) {
  const ObjectId id = objects_.known_handle(effect[Operand::object]);
  Handle* handle = handles_.find(id);
  if (handle && effect.has(Operand::counted)) {
    handle->references -= std::min(handle->references, effect.number(Operand::count, 1));
    if (handle->references != 0 || handle->held) return;
  }
  if (handle && handle->is_part && !handle->ended())
    empty_context(handles_.release_primary(handle->device), Verb::releases_primary);
  handles_.leave_context(id, *call_);
  end(id, Verb::destroys);
}

void ProcessState::steer_capture(const ResolvedEffect& effect) {
  CapturePoint& point = streams_.stream(effect[Operand::stream], *call_).captured;
  const uint64_t graph = effect.number(Operand::graph);
  if (effect.verb == Verb::begins_capture)
    if (Handle* given = handles_.find(objects_.known_handle(effect[Operand::graph]))) given->is_captured_into = true;
  if (effect.verb == Verb::begins_capture) {
    point = {std::make_shared<Capture>(Capture{graph != 0 ? graphs_.graph(graph) : std::make_shared<Graph>()})};
    ++open_captures_;
  }
  if (!point.is_open()) return;
  // Nodes that were meant to replace the others are only added, which hides a race at worst.
  for (const NodeIndex node : point.capture->graph->nodes_named(effect[Operand::after])) point.nodes.push_back(node);
  if (effect.verb != Verb::ends_capture) return;
  point.capture->open = false;
  --open_captures_;
  if (graph != 0) graphs_.adopt(graph, point.capture->graph);
  point.capture->graph.reset();
}

void ProcessState::change(const ResolvedEffect& effect) {
  if (!call_->succeeded()) return;
  graphs_.apply(effect);
  switch (effect.verb) {
    case Verb::creates: return create(effect);
    case Verb::ranks:
      if (Handle* communicator = handles_.find(objects_.known_handle(effect[Operand::object]))) {
        if (effect.has(Operand::key)) communicator->rank = effect.number(Operand::key);
        if (effect.has(Operand::count)) communicator->ranks = effect.number(Operand::count);
      }
      return;
    case Verb::makes_synchronous: return memory_.make_synchronous(effect);
    case Verb::non_blocking: streams_.stream(effect[Operand::stream], *call_).blocking = false; return;
    case Verb::shapes:
      if (effect.has(Operand::array)) shaped_ = object_of(effect[Operand::array]);
      return memory_.shape(shaped_, effect);
    case Verb::retains:
    case Verb::holds: return count_references(effect);
    case Verb::destroys: return destroy(effect);
    case Verb::allocates: return allocate(effect);
    case Verb::frees:
      for (const ObjectId id : handles_.take_dependents(objects_.known_handle(effect[Operand::owner])))
        end(id, Verb::frees);
      return;
    case Verb::aliases: return objects_.apply(effect, *call_->process->schema);
    case Verb::shares: return memory_.share(effect);
    case Verb::synchronises: return streams_.synchronise(effect, *call_);
    case Verb::records:
      return streams_.record_context(object_of(effect[Operand::event]),
                                     handles_.scope_named(effect[Operand::context], *call_));
    case Verb::waits_for:
      return streams_.hold_context(handles_.scope_named(effect[Operand::context], *call_),
                                   object_of(effect[Operand::event]));
    case Verb::begins_capture:
    case Verb::redirects_capture: return steer_capture(effect);
    case Verb::sets_context:
    case Verb::pushes_context:
    case Verb::pops_context:
    case Verb::tells_context:
    case Verb::retains_primary:
    case Verb::releases_primary:
    case Verb::divides:
    case Verb::resets_primary: return empty_context(handles_.follow_context(effect, *call_), effect.verb);
    default: return;
  }
}

}  // namespace cudump::model
