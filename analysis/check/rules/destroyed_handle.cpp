#include "analysis/check/rule.h"
#include "base/text.h"

namespace cudump::check {
namespace {

class DestroyedHandle final : public Rule {
 public:
  using Rule::Rule;

  void before(const Call& call) override {
    if (!handles().any_ended() || (call.failed() && setting_.effects.has(call, Verb::answers))) return;
    const std::vector<Member>& members = call.function->arguments;
    const auto arguments = std::span(call.arguments).first(std::min(members.size(), call.arguments.size()));
    for (size_t index = 0; index < arguments.size(); ++index) {
      if (arguments[index].kind < Kind::handle || members[index].output) continue;
      for_each_handle(arguments[index], [&](const Value& value) {
        const ObjectId id = objects().known_handle(value);
        const model::Handle* handle = objects()[id].alive ? nullptr : handles().find(id);
        // It is good until the call that destroys it returns: that call may use it itself.
        if (!handle || !handle->ended() || call.start_ticks < handle->ended_at) return;
        if (is_only_a_key(call, value) || joins_outer_call(call, id)) return;
        const std::string message =
            fmt::format("{} holds a destroyed {}", printable(members[index].name), printable(objects().noun(id)));
        latest_[call.thread] = {id, call.depth, call.end_ticks, call.function, message};
        report(call, message, {{"created here", handle->made_by}, {"destroyed here", handle->ended_by}});
      });
    }
  }

 private:
  struct Use {
    ObjectId object;
    uint32_t depth;
    uint64_t end_ticks;
    const Function* function;
    std::string message;
  };

  // A library that passes the handle on to the driver has made no second mistake.
  bool joins_outer_call(const Call& call, ObjectId id) {
    const auto found = latest_.find(call.thread);
    if (found == latest_.end()) return false;
    const Use& outer = found->second;
    if (outer.object != id || call.depth <= outer.depth || call.start_ticks > outer.end_ticks) return false;
    Finding same = finding(call.seq, outer.message);
    same.count = 0;
    setting_.findings.add(std::move(same), outer.function->name, [] { return std::vector<Mention>(); });
    return true;
  }

  bool is_only_a_key(const Call& call, const Value& handle) const {
    bool found = false;
    setting_.effects.for_each(call, [&](const ResolvedEffect& effect) {
      found |= effect.verb == Verb::names && effect.number(Operand::object) == handle.bits;
    });
    return found;
  }

  std::map<uint32_t, Use> latest_;  // by thread
};

}  // namespace

const RuleKind destroyed_handle{"destroyed-handle", "A handle used after it, its owner or its context was destroyed",
                                Needs::all_so_far, make<DestroyedHandle>};

}  // namespace cudump::check
