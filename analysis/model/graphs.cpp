#include "analysis/model/graphs.h"

#include <algorithm>

namespace cudump::model {
namespace {

// Further branches share timelines, which hides races between them.
constexpr uint32_t most_branches = 64;
constexpr uint32_t deepest_embedding = 16;
constexpr uint64_t heaviest_embedding = 1 << 20;

// Each node after those that it depends on. A cycle, which the driver refuses, is left out.
std::vector<NodeIndex> sorted_nodes(const std::vector<Graph::Node>& nodes) {
  std::vector<std::vector<NodeIndex>> followers(nodes.size());
  std::vector<size_t> waiting(nodes.size());
  std::vector<NodeIndex> sorted;
  for (NodeIndex node = 0; node < nodes.size(); ++node) {
    for (const NodeIndex before : nodes[node].after) followers[before].push_back(node);
    waiting[node] = nodes[node].after.size();
    if (waiting[node] == 0) sorted.push_back(node);
  }
  for (size_t at = 0; at < sorted.size(); ++at)
    for (const NodeIndex follower : followers[sorted[at]])
      if (--waiting[follower] == 0) sorted.push_back(follower);
  return sorted;
}

std::vector<Graph::Step> plan(const Graph& graph) {
  std::vector<Graph::Step> steps;
  std::vector<size_t> step_of(graph.nodes.size());
  std::vector<NodeIndex> tips;
  for (const NodeIndex node : sorted_nodes(graph.nodes)) {
    const std::vector<NodeIndex>& after = graph.nodes[node].after;
    const auto tip =
        std::ranges::find_if(after, [&](NodeIndex before) { return tips[steps[step_of[before]].branch] == before; });
    uint32_t branch = tips.size() < most_branches ? tips.size() : node % most_branches;
    if (tip != after.end()) branch = steps[step_of[*tip]].branch;
    if (!graph.order_known) branch = 0;
    tips.resize(std::max<size_t>(tips.size(), branch + 1));
    tips[branch] = node;
    for (const NodeIndex before : after) steps[step_of[before]].is_awaited |= steps[step_of[before]].branch != branch;
    step_of[node] = steps.size();
    steps.push_back({node, branch, false});
  }
  return steps;
}

}  // namespace

NodeIndex Graph::add(std::vector<Operation> work, std::vector<NodeIndex> after) {
  nodes.push_back({std::move(work), std::move(after)});
  return static_cast<NodeIndex>(nodes.size() - 1);
}

std::vector<NodeIndex> Graph::nodes_named(const Value& handles) {
  std::vector<NodeIndex> found;
  for_each_child(handles, [&](const Value& handle) {
    const auto node = by_handle.find(handle.bits);
    if (node == by_handle.end())
      order_known = false;
    else
      found.push_back(node->second);
  });
  return found;
}

std::shared_ptr<Graph> Graph::frozen() const {
  auto copy = std::make_shared<Graph>(Graph{nodes, by_handle, order_known, work_known, plan(*this)});
  copy->weight = nodes.size();
  for (const Node& node : nodes)
    for (const Operation& operation : node.work)
      if (operation.graph) {
        copy->weight += operation.graph->weight;
        copy->depth = std::max(copy->depth, operation.graph->depth + 1);
      }
  return copy;
}

const std::shared_ptr<Graph>& Graphs::graph(uint64_t handle) {
  std::shared_ptr<Graph>& graph = graphs_[handle];
  if (!graph) graph = std::make_shared<Graph>();
  return graph;
}

std::shared_ptr<Graph> Graphs::executable(uint64_t handle) const {
  const auto found = executables_.find(handle);
  return found == executables_.end() ? nullptr : found->second;
}

std::shared_ptr<Graph> Graphs::to_embed(uint64_t handle) const {
  const auto found = graphs_.find(handle);
  if (found == graphs_.end() || found->second->nodes.empty()) return nullptr;
  auto copy = found->second->frozen();
  return copy->depth > deepest_embedding || copy->weight > heaviest_embedding ? nullptr : copy;
}

Graph* Graphs::graph_of_node(uint64_t node) const {
  const auto home = homes_.find(node);
  return home == homes_.end() ? nullptr : home->second.lock().get();
}

void Graphs::create(const ResolvedEffect& effect) {
  const uint64_t handle = effect.number(Operand::object), from = effect.number(Operand::from),
                 owner = effect.number(Operand::owner);
  if (const auto home = graphs_.find(owner); home != graphs_.end()) {
    homes_[handle] = home->second;
    Graph& clone = *home->second;
    if (const auto original = clone.by_handle.find(from); original != clone.by_handle.end())
      clone.by_handle[handle] = NodeIndex{original->second};
  } else if (Graph* parent = graph_of_node(owner)) {
    parent->work_known = false;  // its child graph can now be edited
  } else if (const auto original = graphs_.find(from); original != graphs_.end()) {
    graphs_[handle] = std::make_shared<Graph>(*original->second);
  }
}

void Graphs::destroy(uint64_t handle) {
  executables_.erase(handle);
  if (const auto graph = graphs_.extract(handle)) {
    for (const auto& [node, index] : graph.mapped()->by_handle)
      if (graph_of_node(node) == graph.mapped().get()) homes_.erase(node);
  } else if (Graph* home = graph_of_node(handle)) {
    // Its edges stay: more order than there is hides a race at worst.
    const auto node = home->by_handle.find(handle);
    if (node == home->by_handle.end())
      home->work_known = false;
    else
      home->nodes[node->second].work.clear();
    homes_.erase(handle);
  }
}

void Graphs::link(const ResolvedEffect& effect) {
  Graph& linked = *graph(effect.number(Operand::graph));
  const auto node = linked.by_handle.find(effect.number(Operand::node)),
             before = linked.by_handle.find(effect.number(Operand::after));
  if (node == linked.by_handle.end() || before == linked.by_handle.end())
    linked.order_known = false;
  else if (effect.has(Operand::undo))
    std::erase(linked.nodes[node->second].after, before->second);
  else
    linked.nodes[node->second].after.push_back(before->second);
}

void Graphs::apply(const ResolvedEffect& effect) {
  switch (effect.verb) {
    case Verb::creates: return create(effect);
    case Verb::destroys: return destroy(effect.number(Operand::object));
    case Verb::links: return link(effect);
    case Verb::instantiates: {
      std::shared_ptr<Graph> fresh = graph(effect.number(Operand::graph))->frozen();
      std::shared_ptr<Graph>& held = executables_[effect.number(Operand::executable)];
      if (held && effect.has(Operand::update)) {
        fresh->branches = std::move(held->branches);
        fresh->last_run = std::move(held->last_run);
        // Its nodes still go by the handles of the graph that it was first made from.
        if (fresh->by_handle != held->by_handle) fresh->by_handle.clear();
        for (size_t node = 0; node < std::min(held->nodes.size(), fresh->nodes.size()); ++node)
          fresh->work_known &= held->nodes[node].enabled && held->work_known;
      }
      held = std::move(fresh);
      return;
    }
    case Verb::enables_node:
      if (const auto held = executable(effect.number(Operand::executable))) {
        const auto node = held->by_handle.find(effect.number(Operand::node));
        (node == held->by_handle.end() ? held->work_known : held->nodes[node->second].enabled) =
            node != held->by_handle.end() && effect.number(Operand::value) != 0;
      }
      return;
    default: return;
  }
}

void Graphs::add_node(const ResolvedEffect& place, std::vector<Operation> work) {
  const uint64_t handle = place.number(Operand::node);
  if (!place.has(Operand::update)) {
    const std::shared_ptr<Graph>& home = graph(place.number(Operand::graph));
    home->by_handle[handle] = home->add(std::move(work), home->nodes_named(place[Operand::after]));
    homes_[handle] = home;
    return;
  }
  Graph* home =
      place.has(Operand::executable) ? executable(place.number(Operand::executable)).get() : graph_of_node(handle);
  if (!home) {
    for (auto& [any, graph] : graphs_) graph->work_known = false;
  } else if (const auto node = home->by_handle.find(handle); node != home->by_handle.end()) {
    home->nodes[node->second].work = std::move(work);
  } else {
    home->work_known = false;
  }
}

void Graphs::adopt(uint64_t handle, const std::shared_ptr<Graph>& captured) {
  std::shared_ptr<Graph>& held = graphs_[handle];
  if (held && held != captured && !held->nodes.empty()) {
    // Nodes were added by hand during the capture.
    for (Graph::Node& node : held->nodes) captured->add(std::move(node.work), {});
    captured->order_known = captured->work_known = false;
  }
  held = captured;
}

}  // namespace cudump::model
