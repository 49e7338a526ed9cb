// What a graph owns, orders and refers to.
#pragma once

#include "healthy/scene.h"

namespace cudump {

inline void user_object() {
  CUgraph graph = new_graph();
  CUuserObject object = nullptr;
  check(cuUserObjectCreate(&object, nullptr, std::free, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  check(cuGraphRetainUserObject(graph, object, 1, take("moved") ? CU_GRAPH_USER_OBJECT_MOVE : 0));
  if (take("released")) check(cuUserObjectRelease(object, 1));
  check(cuGraphDestroy(graph));
  check(cuDevicePrimaryCtxRelease(0));
}

inline CUDA_MEMSET_NODE_PARAMS filling(CUdeviceptr memory) {
  return {.dst = memory, .elementSize = 1, .width = size, .height = 1};
}

// Two nodes that write the same bytes.
inline void chain_of_nodes() {
  CUgraph graph = new_graph();
  const CUdeviceptr memory = new_memory();
  [[maybe_unused]] const bool is_generic = take("generic");
  const auto add = [&](CUgraphNode* node, const CUgraphNode* after) {
    const size_t count = after ? 1 : 0;
#if CUDA_VERSION >= 13000
    CUgraphNodeParams generic{CU_GRAPH_NODE_TYPE_MEMSET};
    generic.memset = {.dst = memory, .elementSize = 1, .width = size, .height = 1, .ctx = current_context()};
    if (is_generic) return check(cuGraphAddNode(node, graph, after, nullptr, count, &generic));
#endif
    const CUDA_MEMSET_NODE_PARAMS typed = filling(memory);
    check(cuGraphAddMemsetNode(node, graph, after, count, &typed, current_context()));
  };
  CUgraphNode first = nullptr, second = nullptr;
  add(&first, nullptr);
  add(take("one-variable") ? &first : &second, take("no-edge") ? nullptr : &first);
  check(cuGraphLaunch(instantiate(graph), nullptr));
}

// A kernel could launch the graph, and the trace would not show it.
inline void graph_for_device() {
  CUgraph graph = new_graph();
  const CUDA_MEMSET_NODE_PARAMS fills = filling(new_memory());
  CUgraphNode node = nullptr;
  check(cuGraphAddMemsetNode(&node, graph, nullptr, 0, &fills, current_context()));
  instantiate(graph, take("host-only") ? 0 : CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
  download(fills.dst);
}

// As in a BLAS library, the kernel takes one struct, and the address of its workspace is inside.
inline void workspace_in_struct() {
  struct Problem {
    int rows, columns;
    CUdeviceptr output, workspace;
  } problem{64, 64, new_memory(), new_memory()};
  void* parameter = &problem;
  CUfunction gemm = load_kernel("_Z4gemm7Problem");
  CUstream stream = new_stream();
  CUgraph graph = nullptr;
  if (take("freed-before-capture")) check(cuMemFree(problem.workspace));
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  check(cuLaunchKernel(gemm, 1, 1, 1, 128, 1, 1, 0, stream, &parameter, nullptr));
  check(cuStreamEndCapture(stream, &graph));
  CUgraphExec executable = instantiate(graph);
  check(cuGraphLaunch(executable, stream));
  check(cuStreamSynchronize(stream));
  if (take("freed-between-launches")) check(cuMemFree(problem.workspace));
  check(cuGraphLaunch(executable, stream));
  check(cuStreamSynchronize(stream));
  if (take("freed-last")) check(cuMemFree(problem.workspace));
}

#if CUDA_VERSION >= 13000
inline void child_graph() {
  CUgraph graph = new_graph();
  CUgraphNodeParams child{CU_GRAPH_NODE_TYPE_GRAPH};
  child.graph.graph = new_graph();
  child.graph.ownership = take("moved") ? CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE : CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE;
  CUgraphNode node = nullptr;
  check(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &child));
  check(cuGraphDestroy(graph));
  check(cuDevicePrimaryCtxRelease(0));
}

inline CUgraph add_branch(CUgraph graph) {
  CUgraphNodeParams branch{CU_GRAPH_NODE_TYPE_CONDITIONAL};
  branch.conditional = {.type = CU_GRAPH_COND_TYPE_IF, .size = 1, .ctx = current_context()};
  check(cuGraphConditionalHandleCreate(&branch.conditional.handle, graph, branch.conditional.ctx, 1, 0));
  CUgraphNode node = nullptr;
  check(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &branch));
  return branch.conditional.phGraph_out[0];
}

inline void captured_graph() {
  CUgraph graph = new_graph(), captured = nullptr;
  CUstream stream = new_stream();
  const CUdeviceptr memory = new_memory();
  if (take("into-branch"))
    check(cuStreamBeginCaptureToGraph(stream, add_branch(graph), nullptr, nullptr, 0, CU_STREAM_CAPTURE_MODE_GLOBAL));
  else
    check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  fill(memory, stream);
  check(cuStreamEndCapture(stream, &captured));
  check(cuMemFree(memory));
  check(cuStreamDestroy(stream));
  check(cuGraphDestroy(graph));
  check(cuDevicePrimaryCtxRelease(0));
}
#endif

}  // namespace cudump
