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
    if (!call.failed()) return;
    if (setting_.findings.explains(call)) return excuse_outer(call.thread);
    const bool is_trial = setting_.effects.has(call, Verb::lacks_context) && !setting_.effects.has(call, Verb::answers);
    if (!is_trial && !was_refused(call)) return;
    std::string message = "fails with " + ValueText(*call.process)(call.result);
    if (is_trial) {
      on_trial_[call.thread] = {call.function, finding(call.seq, std::move(message))};
    } else {
      excuse_outer(call.thread);
      outer_[call.thread] = {{call.function, finding(call.seq, std::move(message))}, call.depth};
    }
  }

  void finish() override {
    while (!outer_.empty()) leave_outer(outer_.begin()->first, 0);
    for (auto& [thread, trial] : on_trial_) convict(trial);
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
};

}  // namespace

const RuleKind failed_call{"failed-call", "A call that fails, where no other finding says why", Needs::one_call,
                           make<FailedCall>};

}  // namespace cudump::check
