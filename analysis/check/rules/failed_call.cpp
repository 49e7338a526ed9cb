#include "analysis/check/rule.h"
#include "formatters/render/value_text.h"

namespace cudump::check {
namespace {

class FailedCall final : public Rule {
 public:
  using Rule::Rule;

  void after(const Call& call) override {
    if (was_refused(call) && !setting_.findings.explains(call))
      report(call, "fails with " + ValueText(*call.process)(call.result));
  }
};

}  // namespace

const RuleKind failed_call{"failed-call", "A call that fails, where no other finding says why", Needs::one_call,
                           make<FailedCall>};

}  // namespace cudump::check
