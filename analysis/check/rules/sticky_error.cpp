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
    if (operation.verb != Verb::launches || !occasion.stamp) return;
    while (!launches_.empty() && (launches_.size() == most_remembered || order().is_done(launches_.front().stamp)))
      launches_.pop_front();
    launches_.push_back({*occasion.stamp, operation.kernel, operation.seq, occasion.call.seq});
  }

  void after(const Call& call) override {
    if (!call.failed() || !setting_.effects.has(call, Verb::sticks) || setting_.effects.has(call, Verb::answers))
      return;
    const auto [first, is_new] = firsts_.try_emplace(call.result.bits);
    auto& [message, function] = first->second;
    if (is_new) {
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

  // The latest launches. Where they are many, the latest of each kernel.
  std::vector<Mention> suspects() const {
    std::vector<Mention> named;
    std::set<const Kernel*> kernels;
    for (auto launch = launches_.rbegin(); launch != launches_.rend() && named.size() < most_named; ++launch) {
      if (!kernels.insert(launch->kernel).second && launches_.size() > most_named) continue;
      named.push_back({launch->seq == launch->run_by
                           ? "suspect"
                           : fmt::format("suspect, in the graph launched by call {}", launch->run_by),
                       launch->seq});
    }
    std::ranges::reverse(named);
    return named;
  }

  std::deque<Launch> launches_;
  // Every later call gets the same error, and goes into the row of the first.
  std::map<uint64_t, std::pair<std::string, std::string_view>> firsts_;
};

}  // namespace

const RuleKind sticky_error{"sticky-error", "An error from the device, such as an illegal address, with its suspects",
                            Needs::one_call, make<StickyError>};

}  // namespace cudump::check
