#include "analysis/check/rule.h"
#include "analysis/check/rules/refused_graph.h"

namespace cudump::check {
namespace {

class UseAfterFree final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    meet_refused_graph(*this, memory(), operation, occasion);
    if (belongs_to_refused_graph(occasion.target, occasion)) return;
    const Range& range = operation.range;
    if (operation.touches_range() ? range.bytes() == 0 : operation.verb != Verb::uses) return;
    if (const auto freed = freed_at(occasion, occasion.target, range.begin(), std::max(range.end(), range.begin() + 1)))
      report(operation, occasion, fmt::format("{} {}", verb_text(operation), freed->what),
             {{freed->made, freed->made_by}, {freed->ended, freed->ended_by}});
  }
};

}  // namespace

const RuleKind use_after_free{"use-after-free", "A use of memory that was freed, unmapped or unloaded",
                              Needs::all_so_far, make<UseAfterFree>};

}  // namespace cudump::check
