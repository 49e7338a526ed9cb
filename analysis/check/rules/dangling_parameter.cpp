#include "analysis/check/rule.h"
#include "analysis/check/rules/refused_graph.h"

namespace cudump::check {
namespace {

class DanglingParameter final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    meet_refused_graph(*this, memory(), operation, occasion);
    for (const auto& [address, parameter, typed] : operation.pointers) {
      const model::Target target = typed ? memory().target_of(address) : model::Target{};
      const auto freed = freed_at(occasion, target, address, address + 1);
      if (freed && !belongs_to_refused_graph(target, occasion) && !is_end_of_live_memory(address))
        report(operation, occasion,
               fmt::format("parameter {} of {} points into {}", parameter, kernel_text(operation), freed->what),
               {{freed->made, freed->made_by}, {freed->ended, freed->ended_by}});
    }
  }

 private:
  // Kernels are given the end of a buffer, where the next one may have begun.
  bool is_end_of_live_memory(uint64_t address) const {
    const Allocation* before = memory().target_of(address - 1).allocation;
    if (!before || before->ended()) return false;
    return before->allocator != Allocator::reserved || memory().first_unmapped(address - 1, address).first == address;
  }
};

}  // namespace

const RuleKind dangling_parameter{"dangling-parameter", "A kernel's pointer parameter that points into freed memory",
                                  Needs::all_so_far, make<DanglingParameter>};

}  // namespace cudump::check
