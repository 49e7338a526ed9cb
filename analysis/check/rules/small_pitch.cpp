#include "analysis/check/rule.h"

namespace cudump::check {
namespace {

class SmallPitch final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    const Range& range = operation.range;
    if (!occasion.asked || !operation.touches_range() || range.side == Range::Side::array || range.bytes() == 0) return;
    if ((range.rows > 1 || range.layers > 1) && range.pitch < range.width)
      report(
          operation, occasion,
          fmt::format("{} rows of {} with a pitch of {}", verb_text(operation), bytes_text(range.width), range.pitch));
    if (range.layers > 1 && range.layer_rows < range.rows)
      report(operation, occasion,
             fmt::format("{} {} rows in layers that are {} high", verb_text(operation), range.rows, range.layer_rows));
  }
};

}  // namespace

const RuleKind small_pitch{"small-pitch", "A pitch smaller than the width, or a layer lower than its rows",
                           Needs::one_call, make<SmallPitch>};

}  // namespace cudump::check
