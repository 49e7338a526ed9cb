#include "analysis/check/rule.h"
#include "formatters/render/value_text.h"

namespace cudump::check {
namespace {

class StickyError final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    if (operation.verb == Verb::launches && occasion.asked && occasion.call.failed())
      failed_launch_ = {operation.kernel, operation.seq, operation.seq};
  }

  void after(const Call& call) override {
    if (!call.failed() || !setting_.effects.has(call, Verb::sticks) || setting_.effects.has(call, Verb::answers))
      return;
    const auto [first, is_new] = firsts_.try_emplace(call.result.bits);
    auto& [message, function] = first->second;
    Finding found = is_new ? first_finding(call) : finding(call.seq, message);
    if (is_new) first->second = {found.message, call.function->name};
    setting_.findings.add(std::move(found), function, [] { return std::vector<Mention>(); });
  }

 private:
  Finding first_finding(const Call& call) const {
    const std::string error = ValueText(*call.process)(call.result);
    const auto charge =
        setting_.effects.has(call, Verb::asserts) ? Suspects::Charge::assertion : Suspects::Charge::fault;
    Finding found = finding(call.seq, "");
    if (model::launches_block(*call.process) && failed_launch_.seq == call.seq) {
      found.message =
          fmt::format("{} comes from this launch of {}: under CUDA_LAUNCH_BLOCKING a launch reports its own error",
                      error, kernel_text({.kernel = failed_launch_.kernel}));
      found.suspects.charge = charge;
      found.suspects.launches = {failed_launch_};
      return found;
    }
    found.suspects = {charge, setting_.state.activity().unended(*call.process)};
    found.message = fmt::format("{} comes from earlier work on the device; launches {}: {}{}", error,
                                found.suspects.by_breadcrumbs ? "that breadcrumbs show to have been running"
                                                              : "in the trace since the last good synchronisation",
                                found.suspects.is_cut ? "at least " : "", found.suspects.launches.size());
    return found;
  }

  Suspect failed_launch_{};
  // Every later call gets the same error, and goes into the row of the first.
  std::map<uint64_t, std::pair<std::string, std::string_view>> firsts_;
};

}  // namespace

const RuleKind sticky_error{"sticky-error", "An error from the device, such as an illegal address, with its suspects",
                            Needs::one_call, make<StickyError>};

}  // namespace cudump::check
