#include "analysis/check/rule.h"

namespace cudump::check {
namespace {

class WrongFree final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    const uint64_t address = operation.range.base;
    if (operation.verb != Verb::frees || !occasion.asked || address == 0) return;
    const auto [allocation, origin] = occasion.target;
    if (!allocation || (allocation->size_known && address - origin >= allocation->size && address != origin)) {
      // The driver may know memory that the trace does not.
      if (was_refused(occasion.call)) report(operation, occasion, "frees an address that is in no allocation");
      return;
    }
    const bool unmaps = operation.allocators.has(Allocator::mapped) && allocation->allocator == Allocator::reserved;
    if (unmaps || (allocation->ended() && address == origin)) return;
    if (!operation.allocators.has(allocation->allocator))
      report(operation, occasion, fmt::format("is the wrong call to free {}", allocation_text(*allocation)),
             {{"allocated here", allocation->made_by}});
    else if (address != origin)
      report(operation, occasion,
             fmt::format("frees an address {} inside {}", bytes_text(address - origin), allocation_text(*allocation)),
             {{"allocated here", allocation->made_by}});
  }
};

}  // namespace

const RuleKind wrong_free{"wrong-free", "A free that does not suit the allocator, or not of an allocation's start",
                          Needs::all_so_far, make<WrongFree>};

}  // namespace cudump::check
