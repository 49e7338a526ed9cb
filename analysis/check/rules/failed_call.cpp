#include "analysis/check/rule.h"
#include "formatters/render/value_text.h"

namespace cudump::check {
namespace {

class FailedCall final : public Rule {
 public:
  using Rule::Rule;

  void after(const Call& call) override {
    if (!on_trial_.empty()) follow_trial(call);
    if (!call.failed() || setting_.findings.explains(call)) return;
    const bool is_trial = setting_.effects.has(call, Verb::lacks_context) && !setting_.effects.has(call, Verb::answers);
    if (!is_trial && !was_refused(call)) return;
    std::string message = "fails with " + ValueText(*call.process)(call.result);
    if (is_trial)
      on_trial_[call.thread] = {call.function, finding(call.seq, std::move(message))};
    else
      report(call, std::move(message));
  }

  void finish() override {
    for (auto& [thread, trial] : on_trial_) convict(trial);
  }

 private:
  // The runtime makes a thread's first call with no context, and when that fails, sets one and calls again.
  struct Trial {
    const Function* function;
    Finding finding;
  };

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
};

}  // namespace

const RuleKind failed_call{"failed-call", "A call that fails, where no other finding says why", Needs::one_call,
                           make<FailedCall>};

}  // namespace cudump::check
