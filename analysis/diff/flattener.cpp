#include "analysis/diff/flattener.h"

#include <algorithm>

#include "base/text.h"

namespace cudump::diff {

const Flattener::Plan& Flattener::plan_of(const Function& function, const Schema& schema) {
  if (const auto found = plans_.find(&function); found != plans_.end()) return found->second;
  const Options& options = rules_.options;
  const std::string& name = options.skip_spellings ? function.family : function.name;
  Plan& plan = plans_.try_emplace(&function, function, name, options.ignored_arguments).first->second;
  plan.traits = traits_of(function, schema);
  plan.left_out = options.skip_lookups && function.effect("looks_up");
  for (const std::string& glob : options.ignored_functions) plan.left_out |= ArgumentKey{glob}.matches(function);
  plan.left_out |= rules_.pooled_events && plan.traits.manages_event;
  plan.is_of_pinned_cache = rules_.by_tensor && std::ranges::any_of(function.effects, [](const Effect& effect) {
                              return lists("allocates frees", ' ', effect.verb) && effect.operand("kind") == "pinned";
                            });
  plan.places_memory = may_have_effect(
      function, schema, [](const Effect& effect) { return lists("allocates frees aliases", ' ', effect.verb); });
  plan.polls = function.effect("polls");
  const auto moves_context = [](const Effect& effect) {
    return lists("sets_context pushes_context pops_context", ' ', effect.verb) || !effect.operand("current").empty();
  };
  plan.follows_context = rules_.pooled_events && std::ranges::any_of(function.effects, moves_context);
  const bool stacks_contexts = function.effect("pushes_context") || function.effect("pops_context");
  plan.has_memory = plan.traits.records || function.opens_range || (plan.follows_context && stacks_contexts);
  return plan;
}

Flattener::State& Flattener::switch_to(const Process* process) {
  last_process_ = process;
  state_ = &states_[process];
  if (rules_.by_tensor && !state_->cached)
    state_->cached = std::make_unique<model::CachedMemory>(run_, *process, state_->objects);
  return *state_;
}

void Flattener::observe_recording(const Call& call) {
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    const Value event = effect[Operand::event];
    if (effect.verb != Verb::records || event.kind != Kind::handle) return;
    if (rules_.pooled_events) return state_->objects.renew(event, *call.process->schema);
    const ObjectId object = state_->objects.handle(event, *call.process->schema);
    const uint32_t first_thread = state_->recording_thread.try_emplace(object, call.thread).first->second;
    saw_event_pool_ |= first_thread != call.thread;
  });
}

// A framework caches it too, and tells nobody of its blocks.
void Flattener::note_pinned_memory(const Call& call) {
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    if (effect.verb == Verb::allocates)
      state_->cached->add_allocation(state_->objects.memory(effect.number(Operand::address)).object);
  });
}

bool Flattener::repeats_context(const Call& call) {
  bool repeats = false;
  if (!call.succeeded()) return false;
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    const ObjectId context = state_->objects.known_handle(effect[Operand::context]);
    const ObjectId current = state_->contexts.current(call.thread);
    if (effect.verb == Verb::sets_context) repeats = context != 0 && context == current;
    state_->contexts.follow(effect, context, call.thread);
    context_moves_ += state_->contexts.current(call.thread) != current;
  });
  return repeats;
}

bool Flattener::is_left_out(const Call& call) {
  if (is_inside_left_out(call)) return true;
  skipping_below_.reset();
  if (call.function->opens_range) return plan_->left_out;
  const bool is_poll = plan_->polls && (call.succeeded() || (call.failed() && effects_.has(call, Verb::answers)));
  const bool is_cached = plan_->is_of_pinned_cache && call.succeeded();
  if (plan_->left_out || is_poll || is_cached || (plan_->follows_context && repeats_context(call)))
    skipping_below_ = call.depth;
  return skipping_below_.has_value();
}

void Flattener::observe(const Call& call) {
  State& state = state_of(call.process);
  if (state.cached) state.cached->advance_to(call);
  state.objects.observe(call, effects_);
  if (!plan_ || &plan_->function != call.function) plan_ = &plan_of(*call.function, *call.process->schema);
  if (plan_->is_of_pinned_cache && call.succeeded()) note_pinned_memory(call);
  if (plan_->traits.records && call.succeeded()) observe_recording(call);
}

inline Flattener::Counts Flattener::counts() const {
  const ObjectTracker& objects = state_->objects;
  const uint64_t cached_allocations = state_->cached ? state_->cached->allocations() : 0;
  return {objects.changes() + regions_seen(), objects.settled_changes(),
          objects.memory_changes() + regions_seen() + cached_allocations, objects.unsettled_uses() + context_moves_};
}

inline void Flattener::note_changes(const Counts& before, bool has_leaves) {
  const Counts now = counts();
  is_landmark_ = now.changes != before.changes;
  is_lasting_ = !is_landmark_ && !plan_->has_memory && now.passing_things == before.passing_things;
  era_ += now.settled_changes != before.settled_changes;
  memory_era_ += now.memory_changes != before.memory_changes;
  expiry_ = {};
  if (plan_->follows_context) expiry_.context_moves = static_cast<uint32_t>(context_moves_);
  if (plan_->places_memory || (has_leaves && depends_on_memory()))
    expiry_.memory_era = static_cast<uint32_t>(memory_era_);
}

bool Flattener::flatten(const Call& call, Detail detail) {
  state_of(call.process);
  const Counts before = counts();
  observe(call);
  const bool is_compared = !is_left_out(call);
  if (is_compared) list_leaves(call, detail);
  note_changes(before, is_compared);
  return is_compared;
}

std::optional<Flattener::LaunchFrame> Flattener::frame_of(const Call& call, const Value& parameters) const {
  if (!is_lasting_ || !call.succeeded()) return std::nullopt;
  const std::optional<Frame> frame = frame_around(parameters);
  return frame ? std::optional(LaunchFrame{*frame, plan_}) : std::nullopt;
}

void Flattener::flatten_parameters(const Call& call, const SplitLaunch& launch, const LaunchFrame& frame) {
  State& state = state_of(call.process);
  const Counts before = counts();
  if (state.cached) state.cached->advance_to(call);
  plan_ = frame.plan;
  skipping_below_.reset();
  list_parameters(launch, frame, *call.process, state.objects, take_caching());
  note_changes(before, true);
}

CallLeaves::Caching Flattener::take_caching() {
  const Role role = plan_->traits.role;
  const Caching caching{role == Role::memory ? nullptr : state_->cached.get(), role == Role::other,
                        state_->old_tensors};
  if (state_->cached && role == Role::launch) state_->old_tensors = state_->cached->tensors().births();
  return caching;
}

void Flattener::list_leaves(const Call& call, Detail detail) {
  const Caching caching = take_caching();
  if (rules_.noisy.empty() && !rules_.shared) return list(call, *plan_, state_->objects, detail, caching);
  list(call, *plan_, state_->objects, {.described = detail.described}, caching);
  keep([&](uint64_t position) {
    return !rules_.noisy.contains(subject() + position) && (!rules_.shared || rules_.shared->contains(position));
  });
}

}  // namespace cudump::diff
