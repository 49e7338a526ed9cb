#include "analysis/check/rule.h"

namespace cudump::check {
namespace {

class SmallPitch final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    const Range& range = operation.range;
    if (!occasion.asked || !operation.touches_range() || range.side == Range::Side::array || range.bytes() == 0) return;
    const auto fits = [](uint64_t start, uint64_t length, uint64_t limit) {
      return start <= limit && length <= limit - start;
    };
    const auto from = [](std::string_view unit, uint64_t start) {
      return start == 0 ? "" : fmt::format(" from {} {} on,", unit, start);
    };
    if ((range.rows > 1 || range.layers > 1) && !fits(range.x, range.width, range.pitch))
      report(operation, occasion,
             fmt::format("{} rows of {}{} with a pitch of {}", verb_text(operation), bytes_text(range.width),
                         from("byte", range.x), range.pitch));
    if (range.layers > 1 && !fits(range.y, range.rows, range.layer_rows))
      report(operation, occasion,
             fmt::format("{} {} rows{} in layers that are {} high", verb_text(operation), range.rows,
                         from("row", range.y), range.layer_rows));
  }
};

}  // namespace

const RuleKind small_pitch{"small-pitch", "A pitch smaller than the width, or a layer lower than its rows",
                           Needs::one_call, make<SmallPitch>};

}  // namespace cudump::check
