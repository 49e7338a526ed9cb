// The model runs a graph only if its launch succeeds. Freed memory may be just why the driver failed, or crashed.
#pragma once

#include "analysis/check/rule.h"

namespace cudump::check {

// Lets a rule meet the work of a graph whose launch did not succeed.
inline void meet_refused_graph(Rule& rule, const model::Memory& memory, const Operation& launch,
                               const Occasion& occasion) {
  if (occasion.call.succeeded() || !launch.graph || !launch.graph->work_known) return;
  if (launch.verb == Verb::embeds && occasion.asked) return;
  for (const model::Graph::Node& node : launch.graph->nodes) {
    if (!node.enabled) continue;
    for (const Operation& operation : node.work)
      rule.meet(operation, {occasion.call,
                            false,
                            false,
                            {},
                            occasion.context,
                            operation.range.base == 0 ? model::Target{} : memory.target_of(operation.range)});
  }
}

// The launch would have brought such memory back.
inline bool belongs_to_refused_graph(const model::Target& target, const Occasion& occasion) {
  return !occasion.asked && !occasion.runs && target.allocation && target.allocation->allocator == Allocator::graph;
}

}  // namespace cudump::check
