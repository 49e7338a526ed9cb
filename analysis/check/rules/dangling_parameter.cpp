#include "analysis/calls/members.h"
#include "analysis/check/rule.h"
#include "analysis/check/rules/refused_graph.h"

namespace cudump::check {
namespace {

// As "possibly-dangling-parameter" it looks at words of unknown type. Structs often hold stale ones, so it asks that
// the memory was alive when the launch was put into a graph, and is gone when the graph runs.
class DanglingParameter final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    meet_refused_graph(*this, memory(), operation, occasion);
    if (!is_certain() && occasion.asked) return;
    for (const auto& [address, object, parameter, typed, offset] : operation.pointers) {
      if (typed != is_certain()) continue;
      const model::Target target = memory().target_of(address);
      const auto freed = freed_at(occasion, target, address, address + 1);
      if (!freed || belongs_to_refused_graph(target, occasion) || is_end_of_live_memory(address)) continue;
      const bool was_alive_in_graph = freed->made_by < operation.seq && operation.seq < freed->ended_by;
      if (typed || was_alive_in_graph)
        report(operation, occasion,
               fmt::format("{} of {} {} into {}", parameter_text(occasion, parameter, address), kernel_text(operation),
                           typed ? "points" : "holds a word that points", freed->what),
               {{freed->made, freed->made_by}, {freed->ended, freed->ended_by}});
    }
  }

 private:
  // A graph keeps no names, so only the call that has the parameters can tell the member.
  static std::string parameter_text(const Occasion& occasion, size_t parameter, uint64_t address) {
    ParameterMember found{parameter};
    const auto note = [&](const ParameterMember& member, const Value& value) {
      const bool is_it = member.parameter == parameter && value.kind == Kind::device_pointer && value.bits == address;
      if (is_it && found.path.empty()) found = member;
    };
    for (const Value& argument : occasion.call.arguments) for_each_member(argument, note);
    return found.text();
  }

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
const RuleKind possibly_dangling_parameter{"possibly-dangling-parameter",
                                           "The same for a word of unknown type, in a graph that outlives the memory",
                                           Needs::all_so_far, make<DanglingParameter>, Asked::with_possible};

}  // namespace cudump::check
