#include "replay/reduce/slice.h"

#include "replay/calls/callee.h"

namespace cudump::replay {
namespace {

// Some steps, and all that they need.
class Closure {
 public:
  explicit Closure(const Steps& steps) : steps_(steps), is_in_(steps.all.size()) {}

  bool has(size_t step) const { return is_in_[step]; }
  void add(size_t first) {
    for (std::vector<size_t> pending{first}; !pending.empty();) {
      const size_t index = pending.back();
      pending.pop_back();
      if (is_in_[index]) continue;
      is_in_[index] = true;
      const Step& step = steps_.all[index];
      pending.insert(pending.end(), step.needs.begin(), step.needs.end());
      // Its addresses may be given out again.
      if (step.freed_by) pending.push_back(*step.freed_by);
    }
  }

 private:
  const Steps& steps_;
  std::vector<bool> is_in_;
};

void choose(Choice& choice, const Steps& steps, size_t index) {
  const Step& step = steps.all[index];
  (step.role == Step::Role::mapping || step.holds_pointers ? choice.fixed : choice.removable).push_back(index);
}

class CallsInMemory final : public CallSource {
 public:
  explicit CallsInMemory(std::shared_ptr<std::vector<KeptCall>> calls) : calls_(std::move(calls)) {}

  Call* next_outline() override {
    if (next_ == calls_->size()) return nullptr;
    ++next_;
    return &(*calls_)[next_ - 1];
  }

 private:
  std::shared_ptr<std::vector<KeptCall>> calls_;
  size_t next_ = 0;
};

class Drafter {
 public:
  explicit Drafter(const Script& whole) : script_{whole.process, {}, whole.blob} {
    add_made(first_function, [](Encoder& out) { out.typed(Kind::flags, no_type, 0); });
  }

  void add(KeptCall call) {
    call.seq = calls_.size() + 1;
    call.thread = 0;
    call.entry_tags = {};
    calls_.push_back(std::move(call));
  }

  void add_made(std::string_view name, const std::function<void(Encoder&)>& write) {
    add(make_call(*script_.process, name, write).value());
  }

  void enter(uint64_t context) {
    if (context == 0 || std::exchange(context_, context) == context) return;
    const TypeId type = script_.process->schema->find_type("CUcontext").value_or(no_type);
    add_made("cuCtxSetCurrent", [&](Encoder& out) { out.typed(Kind::handle, type, context); });
  }

  void add_step(const Steps& steps, size_t index) {
    const Step& step = steps.all[index];
    enter(step.context);
    add(step.call);
    if (const auto data = steps.host_data.find(step.call.tag(host_data_tag)); data != steps.host_data.end())
      script_.host_data.insert(*data);
    if (step.call.function->effect("pushes_context")) context_ = 0;
  }

  void wait(uint64_t fault) {
    add_made("cuCtxSynchronize", [](Encoder& /*out*/) {});
    calls_.back().result.bits = fault;
    if (fault != 0) calls_.back().outcome = Call::Outcome::failed;
  }

  void fetch(const Piece& expected) {
    constexpr uint64_t landing = 0x300000, id = UINT32_MAX;
    add_made("cuMemcpy", [&](Encoder& out) {
      out.scalar(Kind::device_pointer, landing);
      out.scalar(Kind::device_pointer, expected.address);
      out.unsigned_int(expected.size);
    });
    calls_.back() = with_host_data(calls_.back(), id);
    script_.host_data[id].returned = {{landing, expected.size, expected.bytes}};
  }

  KeptCall& last() { return calls_.back(); }
  Script finish() { return script_in_memory(std::move(script_), std::move(calls_)); }

 private:
  Script script_;
  std::vector<KeptCall> calls_;
  uint64_t context_ = 0;
};

}  // namespace

Choice slice_of(const Steps& steps, const std::vector<size_t>& extra, bool with_work) {
  using Role = Step::Role;
  Choice choice;
  Closure needed(steps);
  needed.add(steps.culprit);
  for (const size_t index : extra) {
    needed.add(index);
    choose(choice, steps, index);
  }
  bool needs_graph = steps.all[steps.culprit].uses_graph || steps.all[steps.culprit].role == Role::graph_part;
  for (size_t index = steps.culprit; index-- > 0;) {
    const Step& step = steps.all[index];
    const bool has_subject = std::ranges::any_of(step.subjects, [&](size_t subject) { return needed.has(subject); });
    bool is_kept = false;
    switch (step.role) {
      case Role::giver: break;
      case Role::setting: is_kept = true; break;
      case Role::modifier:
      case Role::mapping: is_kept = has_subject; break;
      case Role::work: is_kept = with_work && (has_subject || step.uses_graph); break;
      case Role::order: is_kept = with_work; break;
      case Role::graph_part: is_kept = needs_graph; break;
    }
    if (!is_kept) continue;
    needs_graph |= step.uses_graph;
    needed.add(index);
    choose(choice, steps, index);
  }
  return choice;
}

Choice all_of(const Steps& steps) {
  Choice choice;
  for (size_t index = 0; index < steps.culprit; ++index) choose(choice, steps, index);
  return choice;
}

std::vector<uint64_t> pointers_to_save(const Steps& steps) {
  Closure needed(steps);
  needed.add(steps.culprit);
  const auto is_needed = [&](size_t module) { return needed.has(module) || steps.all[steps.culprit].uses_graph; };
  std::vector<uint64_t> pointers = steps.culprit_pointers;
  for (const Allocation& variable : steps.allocations.all_variables())
    if (std::ranges::any_of(steps.all[variable.maker].subjects, is_needed)) pointers.push_back(variable.span.begin);
  return pointers;
}

Script script_in_memory(Script script, std::vector<KeptCall> calls) {
  const auto shared = std::make_shared<std::vector<KeptCall>>(std::move(calls));
  script.read = [shared] { return std::make_unique<CallsInMemory>(shared); };
  return script;
}

Draft draft_of(const Script& whole, const Steps& steps, const Choice& choice, const Finale& finale) {
  Closure kept(steps);
  kept.add(steps.culprit);
  for (const auto* chosen : {&choice.fixed, &choice.removable})
    for (const size_t index : *chosen) kept.add(index);
  Drafter drafter(whole);
  bool has_work = false;
  for (size_t index = 0; index < steps.all.size(); ++index) {
    if (index == steps.culprit || !kept.has(index)) continue;
    drafter.add_step(steps, index);
    has_work |= steps.all[index].role == Step::Role::work;
  }
  drafter.enter(steps.all[steps.culprit].context);
  if (finale.waits && has_work) drafter.wait(0);
  drafter.add_step(steps, steps.culprit);
  Draft draft{.culprit_seq = drafter.last().seq};
  if (finale.waits) {
    // The program may have learnt of the fault in the launch itself.
    drafter.last().outcome = Call::Outcome::succeeded;
    drafter.last().result.bits = 0;
    drafter.wait(finale.fault);
  }
  if (finale.expected) drafter.fetch(*finale.expected);
  draft.calls = drafter.last().seq;
  draft.script = drafter.finish();
  return draft;
}

}  // namespace cudump::replay
