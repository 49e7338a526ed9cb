#include "analysis/check/rule.h"

namespace cudump::check {
namespace {

class Misaligned final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    const Range& range = operation.range;
    if (!occasion.asked || !operation.touches_range() || operation.copy || range.element <= 1 || range.bytes() == 0)
      return;
    const auto judge = [&](uint64_t number, std::string_view what) {
      if (number % range.element != 0)
        report(operation, occasion,
               fmt::format("{} {}-bit values with {} that is no multiple of {}", verb_text(operation),
                           range.element * 8, what, range.element));
    };
    judge(range.base, "an address");
    if (range.rows > 1) judge(range.pitch, "a pitch");
  }
};

}  // namespace

const RuleKind misaligned{"misaligned", "A 16- or 32-bit memset whose address or pitch is not aligned", Needs::one_call,
                          make<Misaligned>};

}  // namespace cudump::check
