#include "dump/replayable/graph_reaches.h"

namespace cudump::replayable {

void GraphReaches::Change::take(const ResolvedEffect& effect) {
  switch (effect.verb) {
    case Verb::adds_node:
      graph = effect.number(Operand::graph);
      node = effect.number(Operand::node);
      executable = effect.number(Operand::executable);
      break;
    case Verb::creates:
      created = effect.number(Operand::object);
      if (effect.has(Operand::from)) sources.push_back(effect.number(Operand::from));
      break;
    case Verb::destroys: destroyed = effect.number(Operand::object); break;
    case Verb::ends_capture:
      ends_capture = true;
      graph = effect.number(Operand::graph);
      break;
    case Verb::instantiates:
      executable = effect.number(Operand::executable);
      sources.push_back(effect.number(Operand::graph));
      break;
    case Verb::embeds: sources.push_back(effect.number(Operand::graph)); break;
    case Verb::launches_graph: executable = effect.number(Operand::executable); break;
    default: break;
  }
}

void GraphReaches::apply(const Change& change, Reach node, bool is_captured) {
  reaches_.erase(change.destroyed);
  graphs_.erase(change.destroyed);
  if (is_captured) return captured_.add(node);
  if (change.ends_capture) node.add(std::exchange(captured_, {}));
  for (const uint64_t source : change.sources) node.add(of(source));
  if (change.graph != 0 && change.node != 0) graphs_[change.node] = change.graph;
  if (node.empty()) return;
  const auto owner = graphs_.find(change.node);
  const uint64_t graph = owner != graphs_.end() ? owner->second : change.graph;
  for (const uint64_t target : {change.executable, graph, change.created})
    if (target != 0) return reaches_[target].add(node);
  // The node was captured, so its graph is not known.
  for (auto& [handle, reach] : reaches_) reach.add(node);
}

Reach GraphReaches::of(uint64_t executable) const {
  const auto found = reaches_.find(executable);
  return found == reaches_.end() ? Reach{} : found->second;
}

}  // namespace cudump::replayable
