#pragma once

#include "analysis/model/objects.h"

namespace cudump::model {

// The context that each thread works in.
class ContextStacks {
 public:
  // Takes any effect of a call that succeeded. `context` is what its operand of that name stands for.
  void follow(const ResolvedEffect& effect, ObjectId context, uint32_t thread) {
    const bool is_told = effect.verb == Verb::tells_context && effect.has(Operand::current) && context != 0;
    const bool replaces = effect.verb == Verb::sets_context || is_told;
    if (replaces || effect.verb == Verb::pops_context) leave(current(thread), thread);
    const bool names_one = effect.number(Operand::context) != 0;
    if (effect.verb == Verb::pushes_context || (replaces && names_one)) stacks_[thread].push_back(context);
  }

  // If it is the current one.
  void leave(ObjectId context, uint32_t thread) {
    std::vector<ObjectId>& stack = stacks_[thread];
    if (!stack.empty() && stack.back() == context) stack.pop_back();
  }

  // 0 if there is none, or it is not known.
  ObjectId current(uint32_t thread) const {
    const auto stack = stacks_.find(thread);
    return stack == stacks_.end() || stack->second.empty() ? 0 : stack->second.back();
  }

 private:
  std::unordered_map<uint32_t, std::vector<ObjectId>> stacks_;
};

}  // namespace cudump::model
