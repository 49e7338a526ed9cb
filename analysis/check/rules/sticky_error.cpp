#include <algorithm>
#include <deque>
#include <set>

#include "analysis/check/rule.h"
#include "formatters/render/value_text.h"

namespace cudump::check {
namespace {

constexpr size_t most_remembered = 1 << 16, most_named = 10;

class StickyError final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    if (operation.verb != Verb::launches) return;
    if (occasion.asked && occasion.call.failed()) failed_launch_ = {{}, operation.kernel, operation.seq, operation.seq};
    // Such a launch has ended well by the time that it returns.
    if (!occasion.stamp || (occasion.asked && launches_block(*occasion.call.process))) return;
    while (!launches_.empty() && (launches_.size() == most_remembered || order().is_done(launches_.front().stamp)))
      launches_.pop_front();
    launches_.push_back({*occasion.stamp, operation.kernel, operation.seq, occasion.call.seq});
  }

  void after(const Call& call) override {
    if (!call.failed() || !setting_.effects.has(call, Verb::sticks) || setting_.effects.has(call, Verb::answers))
      return;
    const auto [first, is_new] = firsts_.try_emplace(call.result.bits);
    auto& [message, function] = first->second;
    const bool is_culprit = launches_block(*call.process) && failed_launch_.seq == call.seq;
    if (is_new && is_culprit) {
      launches_.clear();
      message =
          fmt::format("{} comes from this launch of {}: under CUDA_LAUNCH_BLOCKING a launch reports its own error",
                      ValueText(*call.process)(call.result), kernel_text({.kernel = failed_launch_.kernel}));
      function = call.function->name;
    } else if (is_new) {
      std::erase_if(launches_, [&](const Launch& launch) { return order().is_done(launch.stamp); });
      message = fmt::format(
          "{} comes from earlier work on the device; launches in the trace since the last good synchronisation: {}{}",
          ValueText(*call.process)(call.result), launches_.size() == most_remembered ? "at least " : "",
          launches_.size());
      function = call.function->name;
    }
    setting_.findings.add(finding(call.seq, message), function, [&] { return suspects(); });
  }

 private:
  struct Launch {
    model::Stamp stamp;
    const Kernel* kernel;
    uint64_t seq, run_by;
  };

  static bool launches_block(const Process& process) {
    const auto variable = process.environment.find("CUDA_LAUNCH_BLOCKING");
    return variable != process.environment.end() && parse_number(variable->second).value_or(0) != 0;
  }

  // Text shows the latest launches. Where they are many, the latest of each kernel.
  std::vector<Mention> suspects() const {
    std::vector<Mention> named;
    std::set<const Kernel*> kernels;
    size_t in_text = 0;
    for (auto launch = launches_.rbegin(); launch != launches_.rend(); ++launch) {
      const bool is_latest_of_kernel = kernels.insert(launch->kernel).second;
      const bool is_in_text = in_text < most_named && (is_latest_of_kernel || launches_.size() <= most_named);
      in_text += is_in_text;
      named.push_back({launch->seq == launch->run_by
                           ? "suspect"
                           : fmt::format("suspect, in the graph launched by call {}", launch->run_by),
                       launch->seq, is_in_text});
    }
    std::ranges::reverse(named);
    return named;
  }

  std::deque<Launch> launches_;
  Launch failed_launch_{};
  // Every later call gets the same error, and goes into the row of the first.
  std::map<uint64_t, std::pair<std::string, std::string_view>> firsts_;
};

}  // namespace

const RuleKind sticky_error{"sticky-error", "An error from the device, such as an illegal address, with its suspects",
                            Needs::one_call, make<StickyError>};

}  // namespace cudump::check
