// Graphs of kernel, copy, memset, host and empty nodes.
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

// Where a new node goes.
struct Place {
  CUgraphNode* node;
  CUgraph graph;
  const CUgraphNode* dependencies;
  size_t count;
};

// `describe` reads the caller's parameters, which waits until the handles have proved good.
template <class Describe>
CUresult add_checked(const Place& place, CUgraphNodeType type, Describe describe) {
  SIM_ENTER();
  SIM_REQUIRE(place.node && driver().graphs.find(place.graph) && (place.dependencies || place.count == 0),
              INVALID_VALUE);
  for (size_t i = 0; i < place.count; ++i) {
    const Node* dependency = driver().nodes.find(place.dependencies[i]);
    SIM_REQUIRE(dependency && dependency->graph == place.graph, INVALID_VALUE);
  }
  Work work{.type = type};
  SIM_TRY(describe(work));
  SIM_TRY(check_work(work));
  return put(place.node, add_node(place.graph, work, {place.dependencies, place.dependencies + place.count}));
}

template <class Params>
CUresult add_with(const Place& place, CUgraphNodeType type, Params Work::* member, const Params* params) {
  return add_checked(place, type,
                     [&](Work& work) { return params ? put(&(work.*member), *params) : CUDA_ERROR_INVALID_VALUE; });
}

template <class Params>
CUresult set_kernel(Work& work, const Params* params) {
  SIM_REQUIRE(params && work.type == CU_GRAPH_NODE_TYPE_KERNEL, INVALID_VALUE);
  const Launch launch{params->func ? params->func : reinterpret_cast<CUfunction>(params->kern),
                      {params->gridDimX, params->gridDimY, params->gridDimZ},
                      {params->blockDimX, params->blockDimY, params->blockDimZ},
                      params->sharedMemBytes,
                      params->kernelParams,
                      params->extra};
  SIM_TRY(check_launch(launch));
  work.kernel = launch.function;
  work.on_host = host_work(launch);
  return CUDA_SUCCESS;
}

// With no array, gives the count. Spare elements are cleared.
CUresult list_nodes(const std::vector<CUgraphNode>& all, CUgraphNode* nodes, size_t* count) {
  SIM_REQUIRE(count, INVALID_VALUE);
  if (!nodes) return put(count, all.size());
  for (size_t i = 0; i < *count; ++i) nodes[i] = i < all.size() ? all[i] : nullptr;
  return put(count, std::min(*count, all.size()));
}

// Fewer than its nodes if the graph has a cycle.
std::vector<Step> steps_of(const Graph& graph) {
  std::vector<Step> steps;
  std::unordered_set<CUgraphNode> placed;
  const auto is_placed = [&](CUgraphNode node) { return placed.contains(node); };
  for (size_t before = SIZE_MAX; std::exchange(before, steps.size()) != steps.size();) {
    for (CUgraphNode handle : graph.nodes) {
      const Node& node = *driver().nodes.find(handle);
      if (std::ranges::all_of(node.dependencies, is_placed) && placed.insert(handle).second)
        steps.push_back({handle, node.work});
    }
  }
  return steps;
}

CUresult set_fill(Work& work, const CUDA_MEMSET_NODE_PARAMS* params) {
  SIM_REQUIRE(params && work.type == CU_GRAPH_NODE_TYPE_MEMSET, INVALID_VALUE);
  SIM_TRY(check_fill(*params));
  return put(&work.fill, *params);
}

}  // namespace

CUgraphNode add_node(CUgraph graph, const Work& work, std::vector<CUgraphNode> dependencies) {
  return driver().graphs.find(graph)->nodes.emplace_back(driver().nodes.add({graph, work, std::move(dependencies)}));
}

SIM_API cuGraphCreate(CUgraph* graph, unsigned flags) {
  SIM_ENTER();
  SIM_REQUIRE(graph && flags == 0, INVALID_VALUE);
  return put(graph, driver().graphs.add({}));
}

SIM_API cuGraphDestroy(CUgraph handle) {
  SIM_ENTER();
  SIM_FIND(graph, driver().graphs.find(handle), INVALID_VALUE);
  SIM_REQUIRE(!graph->capturing_stream, ILLEGAL_STATE);
  for (CUgraphNode node : graph->nodes) driver().nodes.remove(node);
  driver().graphs.remove(handle);
  return CUDA_SUCCESS;
}

SIM_API cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count) {
  return add_checked({node, graph, after, count}, CU_GRAPH_NODE_TYPE_EMPTY, [](Work&) { return CUDA_SUCCESS; });
}

SIM_API cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                const CUDA_KERNEL_NODE_PARAMS* params) {
  return add_checked({node, graph, after, count}, CU_GRAPH_NODE_TYPE_KERNEL,
                     [&](Work& work) { return set_kernel(work, params); });
}

SIM_API cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                             const CUDA_MEMCPY3D* params, CUcontext /*context*/) {
  return add_with({node, graph, after, count}, CU_GRAPH_NODE_TYPE_MEMCPY, &Work::copy, params);
}

SIM_API cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                             const CUDA_MEMSET_NODE_PARAMS* params, CUcontext /*context*/) {
  return add_with({node, graph, after, count}, CU_GRAPH_NODE_TYPE_MEMSET, &Work::fill, params);
}

SIM_API cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                           const CUDA_HOST_NODE_PARAMS* params) {
  return add_with({node, graph, after, count}, CU_GRAPH_NODE_TYPE_HOST, &Work::host, params);
}

#if CUDA_VERSION >= 12030
SIM_API cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                       CUgraphNodeParams* params) {
  return add_checked({node, graph, after, count}, CU_GRAPH_NODE_TYPE_EMPTY, [&](Work& work) {
    SIM_REQUIRE(params, INVALID_VALUE);
    work.type = params->type;
    const auto& fill = params->memset;
    switch (params->type) {
      case CU_GRAPH_NODE_TYPE_EMPTY: return CUDA_SUCCESS;
      case CU_GRAPH_NODE_TYPE_KERNEL: return set_kernel(work, &params->kernel);
      case CU_GRAPH_NODE_TYPE_MEMCPY: return put(&work.copy, params->memcpy.copyParams);
      case CU_GRAPH_NODE_TYPE_HOST:
        return put(&work.host, CUDA_HOST_NODE_PARAMS{params->host.fn, params->host.userData});
      case CU_GRAPH_NODE_TYPE_MEMSET:
        work.fill = {fill.dst, fill.pitch, fill.value, fill.elementSize, fill.width, fill.height};
        return CUDA_SUCCESS;
      default: return CUDA_ERROR_NOT_SUPPORTED;
    }
  });
}

SIM_API cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData* /*edges*/,
                          size_t count, CUgraphNodeParams* params) {
  return cuGraphAddNode(node, graph, after, count, params);
}
#endif

// Kernels don't run, so new parameters are only checked.
SIM_API cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* params) {
  SIM_ENTER();
  SIM_FIND(known, driver().nodes.find(node), INVALID_VALUE);
  return set_kernel(known->work, params);
}

SIM_API cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                          const CUDA_KERNEL_NODE_PARAMS* params) {
  SIM_ENTER();
  SIM_FIND(steps, driver().executables.find(executable), INVALID_VALUE);
  const auto step = std::ranges::find(*steps, node, &Step::node);
  return step == steps->end() ? CUDA_ERROR_INVALID_VALUE : set_kernel(step->work, params);
}

SIM_API cuGraphMemsetNodeSetParams(CUgraphNode handle, const CUDA_MEMSET_NODE_PARAMS* params) {
  SIM_ENTER();
  SIM_FIND(node, driver().nodes.find(handle), INVALID_VALUE);
  return set_fill(node->work, params);
}

SIM_API cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* params,
                                       CUcontext /*context*/) {
  SIM_ENTER();
  SIM_FIND(steps, driver().executables.find(executable), INVALID_VALUE);
  const auto step = std::ranges::find(*steps, node, &Step::node);
  return step == steps->end() ? CUDA_ERROR_INVALID_VALUE : set_fill(step->work, params);
}

SIM_API cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  SIM_ENTER();
  SIM_REQUIRE(driver().graphs.find(graph) && (count == 0 || (from && to)), INVALID_VALUE);
  for (size_t i = 0; i < count; ++i) {
    SIM_FIND(first, driver().nodes.find(from[i]), INVALID_VALUE);
    SIM_FIND(second, driver().nodes.find(to[i]), INVALID_VALUE);
    SIM_REQUIRE(first != second && first->graph == graph && second->graph == graph, INVALID_VALUE);
    SIM_REQUIRE(std::ranges::count(second->dependencies, from[i]) == 0, INVALID_VALUE);
    second->dependencies.push_back(from[i]);
  }
  return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12030
SIM_API cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                  const CUgraphEdgeData* /*edges*/, size_t count) {
  return cuGraphAddDependencies(graph, from, to, count);
}
#endif

SIM_API cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType* type) {
  SIM_ENTER();
  SIM_FIND(node, driver().nodes.find(handle), INVALID_VALUE);
  return put(type, node->work.type);
}

SIM_API cuGraphGetNodes(CUgraph handle, CUgraphNode* nodes, size_t* count) {
  SIM_ENTER();
  SIM_FIND(graph, driver().graphs.find(handle), INVALID_VALUE);
  return list_nodes(graph->nodes, nodes, count);
}

SIM_API cuGraphGetRootNodes(CUgraph handle, CUgraphNode* nodes, size_t* count) {
  SIM_ENTER();
  SIM_FIND(graph, driver().graphs.find(handle), INVALID_VALUE);
  auto roots = graph->nodes;
  std::erase_if(roots, [](CUgraphNode node) { return !driver().nodes.find(node)->dependencies.empty(); });
  return list_nodes(roots, nodes, count);
}

SIM_API cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph handle, unsigned long long /*flags*/) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(graph, driver().graphs.find(handle), INVALID_VALUE);
  SIM_REQUIRE(executable, INVALID_VALUE);
  std::vector<Step> steps = steps_of(*graph);
  SIM_REQUIRE(steps.size() == graph->nodes.size(), INVALID_VALUE);
  return put(executable, driver().executables.add(std::move(steps)));
}

SIM_API cuGraphInstantiate_v2(CUgraphExec* executable, CUgraph graph, CUgraphNode* error_node, char* log, size_t size) {
  SIM_TRY(cuGraphInstantiateWithFlags(executable, graph, 0));
  put_optional(error_node, nullptr);
  if (size > 0) put_optional(log, '\0');
  return CUDA_SUCCESS;
}

SIM_API cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(steps, driver().executables.find(executable), INVALID_VALUE);
  SIM_REQUIRE(find_stream(stream), INVALID_HANDLE);
  // A copy, because a host node may destroy the executable.
  for (const Step& step : std::vector<Step>(*steps)) SIM_TRY(submit(lock, stream, step.work));
  return CUDA_SUCCESS;
}

SIM_API cuGraphExecDestroy(CUgraphExec executable) {
  SIM_ENTER();
  SIM_REQUIRE(driver().executables.remove(executable), INVALID_VALUE);
  return CUDA_SUCCESS;
}

}  // namespace cudump::sim
