#include "analysis/check/rule.h"
#include "formatters/render/value_text.h"

namespace cudump::check {
namespace {

class FailedCall final : public Rule {
 public:
  using Rule::Rule;

  void after(const Call& call) override {
    if (!outer_.empty()) leave_outer(call.thread, call.depth);
    if (!on_trial_.empty()) follow_trial(call);
    if (!shortages_.empty()) follow_shortage(call);
    if (probe_ && call.succeeded() && (call.function == probe_->function || does_work(call))) probe_.reset();
    if (!call.failed()) return;
    if (!probe_ && may_have_died_of(call))
      probe_ = {call.function, finding(call.seq, failure_text(call) + ", and no work follows")};
    if (setting_.findings.explains(call)) return excuse_outer(call.thread);
    const bool is_trial = setting_.effects.has(call, Verb::lacks_context) && !setting_.effects.has(call, Verb::answers);
    if (!is_trial && !was_refused(call)) return;
    Trial failure{call.function, finding(call.seq, failure_text(call))};
    if (is_trial) {
      on_trial_[call.thread] = std::move(failure);
      return;
    }
    excuse_outer(call.thread);
    if (const uint64_t size = setting_.effects.has(call, Verb::lacks_memory) ? size_asked(call) : 0) {
      shortages_[call.thread].size = size;
      shortages_[call.thread].failures.push_back(std::move(failure));
    } else {
      outer_[call.thread] = {std::move(failure), call.depth};
    }
  }

  void finish() override {
    while (!outer_.empty()) leave_outer(outer_.begin()->first, 0);
    for (auto& [thread, trial] : on_trial_) convict(trial);
    for (auto& [thread, shortage] : shortages_)
      for (Trial& failure : shortage.failures) convict(failure);
    if (probe_) convict(*probe_);
  }

 private:
  // The runtime makes a thread's first call with no context, and when that fails, sets one and calls again.
  struct Trial {
    const Function* function;
    Finding finding;
  };

  // A failure is held until the calls beneath it have been seen: if one of those fails too, it is the cause.
  struct Outer {
    Trial failure;
    uint32_t depth;
  };

  // An allocator that is refused gives back what it has cached and asks again, perhaps for less.
  struct Shortage {
    uint64_t size = 0;  // of the latest request
    std::vector<Trial> failures;
  };

  static std::string failure_text(const Call& call) { return "fails with " + ValueText(*call.process)(call.result); }

  bool does_work(const Call& call) const {
    return setting_.effects.has(call, Verb::launches) || setting_.effects.has(call, Verb::launches_graph) ||
           setting_.effects.has(call, Verb::writes);
  }

  // A program that was seen to exit well has done without what it looked for.
  bool may_have_died_of(const Call& call) const {
    if (!is_probe(call, setting_.effects)) return false;
    const End end = End::of(*call.process);
    return !end.is_running && (end.seen ? end.seen->status != 0 : !call.process->exited);
  }

  uint64_t size_asked(const Call& call) const {
    uint64_t size = 0;
    setting_.effects.for_each(call, [&](const ResolvedEffect& effect) {
      if (effect.verb == Verb::allocates || effect.verb == Verb::creates) size = effect.number(Operand::size);
    });
    return size;
  }

  void follow_shortage(const Call& call) {
    const auto found = shortages_.find(call.thread);
    if (found == shortages_.end()) return;
    Shortage& shortage = found->second;
    const bool is_retry = call.function == shortage.failures.back().function && size_asked(call) >= shortage.size / 4;
    if (is_retry ? !call.succeeded() : !does_work(call)) return;
    if (!is_retry)
      for (Trial& failure : shortage.failures) convict(failure);
    shortages_.erase(found);
  }

  void excuse_outer(uint32_t thread) { outer_.erase(thread); }

  void leave_outer(uint32_t thread, uint32_t depth) {
    const auto outer = outer_.find(thread);
    if (outer == outer_.end() || depth > outer->second.depth) return;
    Trial& failure = outer->second.failure;
    const auto trial = on_trial_.find(thread);
    if (trial != on_trial_.end() && trial->second.finding.seq > failure.finding.seq) {
      convict(trial->second);
      on_trial_.erase(trial);
    } else {
      convict(failure);
    }
    outer_.erase(outer);
  }

  void follow_trial(const Call& call) {
    const auto trial = on_trial_.find(call.thread);
    if (trial == on_trial_.end()) return;
    const bool is_retry = call.function == trial->second.function;
    const bool lacks_context =
        call.failed() && setting_.effects.has(call, Verb::lacks_context) && !setting_.effects.has(call, Verb::answers);
    if (!is_retry && !lacks_context && !call.function->effect("queues")) return;
    if (!is_retry || lacks_context) convict(trial->second);
    on_trial_.erase(trial);
  }

  void convict(Trial& trial) {
    setting_.findings.add(std::move(trial.finding), trial.function->name, [] { return std::vector<Mention>(); });
  }

  std::map<uint32_t, Trial> on_trial_;  // by thread
  std::map<uint32_t, Outer> outer_;
  std::map<uint32_t, Shortage> shortages_;
  std::optional<Trial> probe_;  // the first that failed since the last work
};

}  // namespace

const RuleKind failed_call{"failed-call", "A call that fails, where no other finding says why", Needs::one_call,
                           make<FailedCall>};

}  // namespace cudump::check
