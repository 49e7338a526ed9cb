#include "analysis/check/rule.h"
#include "trace/text.h"

namespace cudump::check {
namespace {

class DestroyedHandle final : public Rule {
 public:
  using Rule::Rule;

  void before(const Call& call) override {
    if (!handles().any_ended() || (call.failed() && setting_.effects.has(call, Verb::answers))) return;
    const std::vector<Member>& members = call.function->arguments;
    for (size_t index = 0; index < members.size() && index < call.arguments.size(); ++index) {
      if (members[index].output) continue;
      for_each_handle(call.arguments[index], [&](const Value& value) {
        const ObjectId id = objects().known_handle(value);
        const model::Handle* handle = objects()[id].alive ? nullptr : handles().find(id);
        if (handle && handle->ended() && !is_only_a_key(call, value))
          report(call,
                 fmt::format("{} holds a destroyed {}", printable(members[index].name), printable(objects().noun(id))),
                 {{"created here", handle->made_by}, {"destroyed here", handle->ended_by}});
      });
    }
  }

 private:
  bool is_only_a_key(const Call& call, const Value& handle) const {
    bool found = false;
    setting_.effects.for_each(call, [&](const ResolvedEffect& effect) {
      found |= effect.verb == Verb::names && effect.number(Operand::object) == handle.bits;
    });
    return found;
  }
};

}  // namespace

const RuleKind destroyed_handle{"destroyed-handle", "A handle used after it, its owner or its context was destroyed",
                                Needs::all_so_far, make<DestroyedHandle>};

}  // namespace cudump::check
