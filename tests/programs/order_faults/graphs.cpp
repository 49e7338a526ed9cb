// Races within graphs, and between a graph and other work.
#include "order_faults/scene.h"

namespace cudump {
namespace {

CUDA_MEMSET_NODE_PARAMS bytes_at(CUdeviceptr address) {
  return {.dst = address, .pitch = 0, .value = 1, .elementSize = 1, .width = 100, .height = 1};
}

// Writes 100 bytes.
CUgraphNode add_write(Scene& s, CUgraph graph, size_t offset, const std::vector<CUgraphNode>& after = {}) {
  const CUDA_MEMSET_NODE_PARAMS fill = bytes_at(s.data + offset);
  CUgraphNode node = nullptr;
  check(cuGraphAddMemsetNode(&node, graph, after.data(), after.size(), &fill, s.primary));
  return node;
}

CUgraphNode add_empty(CUgraph graph, const std::vector<CUgraphNode>& after) {
  CUgraphNode node = nullptr;
  check(cuGraphAddEmptyNode(&node, graph, after.data(), after.size()));
  return node;
}

void launch(Scene& s, CUgraph graph) { check(cuGraphLaunch(s.instantiate(graph), s.a)); }

}  // namespace

std::vector<Case> graph_cases() {
  return {
      {"capture-fork", "race",
       [](Scene& s) {
         const auto work = [&] {
           if (s.good) s.write(s.a);
           s.order(s.a, s.b);
           if (s.bad) s.write(s.a);
           s.read(s.b);
           s.order(s.b, s.a);
         };
         check(cuGraphLaunch(s.capture(work), s.a));
       }},
      {"capture-join", "race",
       [](Scene& s) {
         const auto work = [&] {
           s.order(s.a, s.b);
           s.write(s.b);
           if (s.bad) s.read(s.a);
           s.order(s.b, s.a);
           if (s.good) s.read(s.a);
         };
         check(cuGraphLaunch(s.capture(work), s.a));
       }},
      {"capture-kernels", "possible-race",
       [](Scene& s) {
         const auto work = [&] {
           s.order(s.a, s.b);
           s.fill(s.a, s.data);
           if (s.good) s.order(s.a, s.b);
           s.fill(s.b, s.data);
           s.order(s.b, s.a);
         };
         check(cuGraphLaunch(s.capture(work), s.a));
       }},
      {"capture-runs-nothing", "race",
       [](Scene& s) {
         CUgraphExec executable = s.capture([&] { s.write(s.a); });
         s.read(s.b);
         if (s.bad) check(cuGraphLaunch(executable, s.a));
       }},
      // The stream of the launch counts, not that of the capture.
      {"graph-then-stream", "race",
       [](Scene& s) {
         check(cuGraphLaunch(s.capture([&] { s.write(s.a); }), s.b));
         s.read(s.bad ? s.a : s.b);
       }},
      // An executable graph waits for its own earlier launches.
      {"graph-on-two-streams", "race",
       [](Scene& s) {
         CUgraph graph = s.new_graph();
         add_write(s, graph, 0);
         CUgraphExec first = s.instantiate(graph), second = s.instantiate(graph);
         check(cuGraphLaunch(first, s.a));
         check(cuGraphLaunch(s.bad ? second : first, s.b));
       }},
      {"branches-within-stream", "-",
       [](Scene& s) {
         CUgraph graph = s.new_graph();
         for (const size_t offset : {0, 100, 200}) add_write(s, graph, offset);
         CUgraphExec executable = s.instantiate(graph);
         for (CUstream stream : {s.a, s.b}) {
           s.write(stream);
           check(cuGraphLaunch(executable, stream));
           s.read(stream);
           check(cuStreamSynchronize(stream));
         }
       }},
      {"parallel-nodes", "race",
       [](Scene& s) {
         CUgraph graph = s.new_graph();
         add_write(s, graph, 0);
         add_write(s, graph, s.bad ? 99 : 100);
         launch(s, graph);
       }},
      {"diamond", "race",
       [](Scene& s) {
         CUgraph graph = s.new_graph();
         CUgraphNode top = add_write(s, graph, 50);
         CUgraphNode left = add_write(s, graph, 0, {top}), right = add_write(s, graph, 100, {top});
         add_write(s, graph, 50, {add_empty(graph, s.bad ? std::vector{left} : std::vector{left, right})});
         launch(s, graph);
       }},
      {"edge-added-later", "race",
       [](Scene& s) {
         CUgraph graph = s.new_graph();
         CUgraphNode second = add_write(s, graph, 0), first = add_write(s, graph, 0);
#if CUDA_VERSION >= 13000
         if (s.good) check(cuGraphAddDependencies(graph, &first, &second, nullptr, 1));
#else
         if (s.good) check(cuGraphAddDependencies(graph, &first, &second, 1));
#endif
         launch(s, graph);
       }},
      {"node-updated", "race",
       [](Scene& s) {
         CUgraph graph = s.new_graph();
         add_write(s, graph, 0);
         const CUDA_MEMSET_NODE_PARAMS moved = bytes_at(s.data + (s.bad ? 99 : 100));
         check(cuGraphMemsetNodeSetParams(add_write(s, graph, s.bad ? 100 : 99), &moved));
         launch(s, graph);
       }},
      {"node-updated-too-late", "race",
       [](Scene& s) {
         CUgraph graph = s.new_graph();
         add_write(s, graph, 0);
         CUgraphNode node = add_write(s, graph, s.bad ? 99 : 100);
         CUgraphExec executable = s.instantiate(graph);
         const CUDA_MEMSET_NODE_PARAMS moved = bytes_at(s.data + (s.bad ? 100 : 99));
         check(cuGraphMemsetNodeSetParams(node, &moved));
         check(cuGraphLaunch(executable, s.a));
       }},
      {"executable-node-updated", "race",
       [](Scene& s) {
         CUgraph graph = s.new_graph();
         add_write(s, graph, 0);
         CUgraphNode node = add_write(s, graph, s.bad ? 100 : 99);
         CUgraphExec executable = s.instantiate(graph);
         const CUDA_MEMSET_NODE_PARAMS moved = bytes_at(s.data + (s.bad ? 99 : 100));
         check(cuGraphExecMemsetNodeSetParams(executable, node, &moved, s.primary));
         check(cuGraphLaunch(executable, s.a));
       }},
  };
}

}  // namespace cudump
