#include "analysis/check/rule.h"

namespace cudump::check {
namespace {

class NullPointer final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    const Range& range = operation.range;
    if (occasion.asked && operation.touches_range() && range.base == 0 && range.bytes() != 0)
      report(operation, occasion,
             fmt::format("{} {} {}", verb_text(operation), bytes_text(range.bytes()),
                         range.side == Range::Side::array ? "of a NULL array" : "at NULL"));
  }
};

}  // namespace

const RuleKind null_pointer{"null-pointer", "A copy or memset at NULL", Needs::one_call, make<NullPointer>};

}  // namespace cudump::check
