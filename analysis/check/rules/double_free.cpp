#include "analysis/check/rule.h"

namespace cudump::check {
namespace {

class DoubleFree final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    const Range& range = operation.range;
    if (operation.verb != Verb::frees || !occasion.target.allocation) return;
    const bool unmaps = operation.allocators.has(Allocator::mapped);
    if (!unmaps && (!occasion.target.allocation->ended() || range.base != occasion.target.origin)) return;
    if (const auto freed = freed_at(occasion, occasion.target, range.base, std::max(range.end(), range.base + 1)))
      report(operation, occasion, "frees " + freed->what,
             {{freed->made, freed->made_by}, {freed->ended, freed->ended_by}});
  }
};

}  // namespace

const RuleKind double_free{"double-free", "Memory freed or unmapped a second time", Needs::all_so_far,
                           make<DoubleFree>};

}  // namespace cudump::check
