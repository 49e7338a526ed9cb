#include "analysis/check/check.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/calls/coverage.h"
#include "analysis/calls/memo.h"
#include "analysis/calls/time_order.h"
#include "analysis/check/explain/named_calls.h"
#include "base/text.h"

namespace cudump::check {
namespace {

// failed_call is last, since it leaves out what another rule has explained.
constexpr std::array kinds{&out_of_bounds,
                           &small_pitch,
                           &misaligned,
                           &null_pointer,
                           &use_after_free,
                           &double_free,
                           &wrong_free,
                           &destroyed_handle,
                           &foreign_context,
                           &dangling_parameter,
                           &possibly_dangling_parameter,
                           &race,
                           &possible_race,
                           &tensor_race,
                           &freed_tensor,
                           &not_finite,
                           &unwritten_copy,
                           &possibly_unwritten_copy,
                           &leak,
                           &sticky_error,
                           &hang,
                           &possible_hang,
                           &failed_call};

using RuleTest = std::function<bool(const RuleKind&)>;

RuleTest needs_more_than(Needs available) {
  return [available](const RuleKind& kind) { return kind.needs > available; };
}

class ProcessCheck final : model::Observer {
 public:
  // What is only possible goes to `left_out`, unless it is asked for.
  ProcessCheck(Run& run, const Process& process, std::span<const RuleKind* const> chosen, const Options& options,
               TensorDepth depth, Findings& findings, Findings& left_out) {
    if (depth != TensorDepth::none) state_.follow_tensors(run, process);
    if (depth != TensorDepth::all && has_tensors(process)) scout_.emplace(run, process, state_, depth);
    for (const RuleKind* kind : chosen) {
      if (kind->concerns && !kind->concerns(process)) continue;
      const bool wants_possible =
          options.possible || (options.possible_causes && (kind == &possible_hang || kind == &not_finite));
      Findings& possible = wants_possible ? findings : left_out;
      const bool is_asked = kind->asked != Asked::with_possible || wants_possible;
      const Setting setting{*kind, run, process, state_, scout_, rules_effects_, findings, possible};
      rules_.push_back({kind, kind->make(setting), is_asked});
    }
    list_hearers();
  }

  LastState last_state(const Process& process) const {
    const model::Activity& activity = state_.activity();
    LastState last{&process, {}, process.exited ? model::Unended() : activity.unended(process), activity.last_ended()};
    for (const auto& [number, thread] : activity.threads()) last.threads.push_back(thread);
    return last;
  }

  // In the same circumstances, calls with one body mean the same.
  uint64_t circumstances_of(const Call& call) const {
    return mix(state_.era(), uint64_t{call.thread} << 32 | call.depth);
  }
  // Apart from the call, so that a gap among them is heeded first.
  void observe_tensors_before(const Call& call) { state_.observe_tensors_before(call); }
  // False if it changed nothing.
  bool observe(const Call& call) {
    state_.observe(call, effects_);
    return !state_.was_idle();
  }
  TensorDepth needed_depth() const { return scout_ ? scout_->needed() : TensorDepth::none; }
  void finish() { tell(&Rule::finish); }
  // Gives the ids of those that the user asked for.
  std::vector<std::string> drop(const RuleTest& is_dropped) {
    std::vector<std::string> dropped;
    std::erase_if(rules_, [&](const Active& active) {
      if (is_dropped(*active.kind) && active.is_asked) dropped.emplace_back(active.kind->id);
      return is_dropped(*active.kind);
    });
    if (is_dropped(tensor_race)) scout_.reset();
    list_hearers();
    return dropped;
  }

 private:
  struct Active {
    const RuleKind* kind;
    std::unique_ptr<Rule> rule;
    bool is_asked;
  };

  template <class Method, class... Arguments>
  void tell(Method method, const Arguments&... arguments) {
    for (const Active& active : rules_) (*active.rule.*method)(arguments...);
  }
  void list_hearers() {
    before_ = meet_ = after_ = freed_ = {};
    for (const Active& active : rules_) {
      // It has its turn if the scout finds a need.
      if (scout_ && !state_.tensors().is_followed() && active.kind->concerns) continue;
      if (active.rule->hears.before) before_.push_back(active.rule.get());
      if (active.rule->hears.meet) meet_.push_back(active.rule.get());
      if (active.rule->hears.after) after_.push_back(active.rule.get());
      if (active.rule->hears.freed) freed_.push_back(active.rule.get());
    }
  }

  void before(const Call& call) override {
    for (Rule* rule : before_) rule->before(call);
  }
  void meet(const Operation& operation, const Occasion& occasion) override {
    if (scout_) scout_->meet(operation, occasion);
    for (Rule* rule : meet_) rule->meet(operation, occasion);
  }
  void ends(ObjectId id, const model::Life& life, Verb cause) override { tell(&Rule::ends, id, life, cause); }
  void freed(const model::Tensor& tensor, uint64_t ticks) override {
    for (Rule* rule : freed_) rule->freed(tensor, ticks);
  }
  void after(const Call& call) override {
    for (Rule* rule : after_) rule->after(call);
  }

  EffectReader effects_, rules_effects_;
  model::ProcessState state_{*this};
  std::optional<TensorScout> scout_;
  std::vector<Active> rules_;
  std::vector<Rule*> before_, meet_, after_, freed_;
};

Result<std::vector<const RuleKind*>> choose(const Options& options) {
  std::vector<std::string_view> ids, disabled;
  ids.reserve(kinds.size());
  for (const RuleKind* kind : kinds) ids.push_back(kind->id);
  for (const std::string& list : options.disabled)
    for (const std::string_view id : split(list, ',')) {
      if (std::ranges::find(ids, id) == ids.end())
        return fail("there is no rule \"{}\"; the rules are {}", id, fmt::join(ids, ", "));
      disabled.push_back(id);
    }
  std::vector<const RuleKind*> chosen;
  for (const RuleKind* kind : kinds) {
    const bool asked = kind->asked != Asked::with_leaks || options.leaks;
    if (asked && std::ranges::find(disabled, kind->id) == disabled.end()) chosen.push_back(kind);
  }
  return chosen;
}

// Gives each process's calls to its rules, and takes away the rules that the recording cannot support.
class RunCheck {
 public:
  RunCheck(Run& run, std::vector<const RuleKind*> chosen, const Options& options, TensorDepth depth)
      : run_(run), chosen_(std::move(chosen)), options_(options), depth_(depth), coverage_(run) {}

  // Or the depth that the run turns out to need.
  tl::expected<Report, TensorDepth> judge() {
    const auto needs_a_trace = [](const RuleKind& kind) { return !kind.judges_logs; };
    for (const Process* process : run_.processes())
      if (process->is_logged) limit(process, needs_a_trace, "as a text log does not tell enough");
    std::unique_ptr<CallSource> grouped = run_.read();
    grouped->leave_large_bodies_unnumbered();  // Only queries are harmless.
    TimeOrder source(std::move(grouped));
    while (Call* call = source.next_outline()) {
      take(*call, source);
      if (check_in_hand_->needed_depth() > depth_) return tl::unexpected(check_in_hand_->needed_depth());
    }
    heed_losses();
    for (const Process* process : run_.processes())
      if (checks_.contains(process)) finish(process);
    report_.processes = checks_.size();
    report_.findings = findings_.take();
    report_.possible_left_out = left_out_.take().size();
    return std::move(report_);
  }

 private:
  ProcessCheck& check_of(const Process* process) {
    if (process != process_in_hand_) {
      check_in_hand_ =
          &checks_.try_emplace(process, run_, *process, chosen_, options_, depth_, findings_, left_out_).first->second;
      process_in_hand_ = process;
    }
    return *check_in_hand_;
  }

  void take(Call& call, TimeOrder& source) {
    ProcessCheck& check = check_of(call.process);
    const uint64_t key = key_of(call.body, check.circumstances_of(call));
    if (harmless_.find(key)) {
      if (coverage_.has_news()) heed_losses();
      ++report_.calls;
    } else {
      observe(call, key, source);
    }
    const uint64_t now = check.circumstances_of(call);
    report_.calls += source.pass_idle_calls(now, [&](uint64_t body) { return harmless_.find(key_of(body, now)); });
  }

  void observe(Call& call, uint64_t key, TimeOrder& source) {
    ProcessCheck& check = check_of(call.process);
    if (!source.add_values(call)) return;
    check.observe_tensors_before(call);
    heed_losses();
    // It may have allocated, freed or waited.
    if (call.function->raw && call.function->api == "driver")
      limit(call.process, needs_more_than(Needs::one_call),
            fmt::format("after call {}, as cudump has no declaration of {}", report_.calls, call.function->name));
    ++report_.calls;
    const bool has_changed = check.observe(call);
    const bool is_reported = findings_.explains(call) || left_out_.explains(call);
    if (!has_changed && !is_reported) harmless_.place(key);
  }

  void finish(const Process* process) {
    if (!process->exited)
      limit(process, needs_more_than(Needs::all_so_far),
            fmt::format("as process {} has not been seen to exit", process->label()));
    check_of(process).finish();
    report_.last_states.push_back(check_of(process).last_state(*process));
  }

  void heed_losses() {
    for (const model::Loss& loss : coverage_.new_losses()) {
      const std::string since = report_.calls == 0 ? "" : fmt::format("after call {}, ", report_.calls);
      limit(loss.process, needs_more_than(Needs::one_call), fmt::format("{}as {}", since, loss.reason));
    }
  }

  void limit(const Process* process, const RuleTest& is_dropped, std::string reason) {
    Unjudged unjudged{check_of(process).drop(is_dropped), std::move(reason)};
    const auto is_same = [&](const Unjudged& known) { return known.reason == unjudged.reason; };
    if (!unjudged.rules.empty() && std::ranges::none_of(report_.unjudged, is_same))
      report_.unjudged.push_back(std::move(unjudged));
  }

  Run& run_;
  const std::vector<const RuleKind*> chosen_;
  const Options& options_;
  TensorDepth depth_;
  model::Coverage coverage_;
  Report report_;
  Findings findings_, left_out_;
  std::map<const Process*, ProcessCheck> checks_;
  const Process* process_in_hand_ = nullptr;
  ProcessCheck* check_in_hand_ = nullptr;
  Memo<bool> harmless_;  // Calls that changed nothing, and that no rule minded.
};

}  // namespace

std::span<const RuleKind* const> rule_kinds() { return kinds; }

Result<Report> check(Run& run, const Options& options, StackFormat& stacks) {
  const auto chosen = choose(options);
  if (!chosen) return tl::unexpected(chosen.error());
  auto report = RunCheck(run, *chosen, options, TensorDepth::none).judge();
  while (!report) report = RunCheck(run, *chosen, options, report.error()).judge();
  explain_findings(run, stacks, *report);
  return std::move(*report);
}

}  // namespace cudump::check
