// Graphs and their executables, as stored work.
#pragma once

#include "analysis/model/operation.h"
#include "analysis/model/order.h"

namespace cudump::model {

using NodeIndex = uint32_t;

struct Graph {
  struct Node {
    std::vector<Operation> work;
    std::vector<NodeIndex> after;
    bool enabled = true;
  };
  // A node's place in a run. Branch 0 is the timeline that the graph is launched on.
  struct Step {
    NodeIndex node;
    uint32_t branch;
    bool is_awaited;  // by another branch
  };

  std::vector<Node> nodes;
  std::unordered_map<uint64_t, NodeIndex> by_handle;
  // Captured nodes have no handles in the trace, so a later change to one cannot be followed.
  bool order_known = true, work_known = true;

  // Of an executable or an embedded graph, whose order no longer changes:
  std::vector<Step> steps;
  std::vector<Timeline> branches;
  uint64_t weight = 0;  // its nodes and those of the graphs in it
  uint32_t depth = 1;
  Clock last_run;

  NodeIndex add(std::vector<Operation> work, std::vector<NodeIndex> after);
  // Nodes that are unknown are left out, and the order is then unknown.
  std::vector<NodeIndex> nodes_named(const Value& handles);
  std::shared_ptr<Graph> frozen() const;
};

// Graphs go by their handles' values, which the driver may show before the call that makes them has ended.
class Graphs {
 public:
  const std::shared_ptr<Graph>& graph(uint64_t handle);
  std::shared_ptr<Graph> executable(uint64_t handle) const;
  // Nothing if the graph's work is still to come, as a conditional node's is, or is too much to follow.
  std::shared_ptr<Graph> to_embed(uint64_t handle) const;

  // Takes any effect of a call that succeeded.
  void apply(const ResolvedEffect& effect);
  // `place` is the call's `adds_node`.
  void add_node(const ResolvedEffect& place, std::vector<Operation> work);
  void adopt(uint64_t handle, const std::shared_ptr<Graph>& captured);

 private:
  void create(const ResolvedEffect& effect);
  void destroy(uint64_t handle);
  void link(const ResolvedEffect& effect);
  Graph* graph_of_node(uint64_t node) const;

  std::unordered_map<uint64_t, std::shared_ptr<Graph>> graphs_, executables_;
  std::unordered_map<uint64_t, std::weak_ptr<Graph>> homes_;  // of nodes
};

}  // namespace cudump::model
