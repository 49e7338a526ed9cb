#include "order_faults/scene.h"

#include <cstring>

namespace cudump {
namespace {

constexpr const char* kernels = R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry _Z4fillPj(.param .u64 words) {
  .reg .b32 %thread;
  .reg .b64 %address;
  ld.param.u64 %address, [words];
  mov.u32 %thread, %tid.x;
  mad.wide.u32 %address, %thread, 4, %address;
  st.u32 [%address], %thread;
  ret;
}
.visible .entry _Z5stallv() {
  .reg .b64 %now, %end;
  .reg .pred %early;
  mov.u64 %end, %globaltimer;
  add.u64 %end, %end, 50000000;
again:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %early, %now, %end;
  @%early bra again;
  ret;
}
)";

constexpr size_t most_reads = 3;

}  // namespace

Scene::Scene(bool is_bad) : bad(is_bad) {
  enter_primary_context();
  check(cuCtxGetCurrent(&primary));
  contexts_.push_back(current_ = primary);
  a = new_stream();
  b = new_stream();
  event = new_event();
  data = new_memory();
  other = new_memory();
  // Allocating and loading may synchronise, so neither is left until a case is under way.
  sinks_.resize(most_reads);
  for (CUdeviceptr& sink : sinks_) sink = new_memory();
  check(cuModuleLoadData(&module_, kernels));
  at_end([this] { return cuModuleUnload(module_); });
  void* host = nullptr;
  check(cuMemHostAlloc(&host, size, CU_MEMHOSTALLOC_PORTABLE));
  at_end([host] { return cuMemFreeHost(host); });
  pinned = static_cast<char*>(std::memset(host, 1, size));
}

Scene::~Scene() {
  const auto expect = [&](CUresult result) { require(bad || result == CUDA_SUCCESS); };
  for (CUcontext context : contexts_) {
    enter(context);
    expect(cuCtxSynchronize());
  }
  for (; !releases_.empty(); releases_.pop_back()) {
    enter(releases_.back().first);
    expect(releases_.back().second());
  }
  expect(cuDevicePrimaryCtxRelease(0));
}

void Scene::at_end(std::function<CUresult()> release) { releases_.emplace_back(current_, std::move(release)); }

void Scene::enter(CUcontext context) {
  if (context != current_) check(cuCtxSetCurrent(current_ = context));
}

CUcontext Scene::new_context() {
  CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
  check(cuCtxCreate(&context, nullptr, 0, 0));
#else
  check(cuCtxCreate(&context, 0, 0));
#endif
  check(cuCtxPopCurrent(&context));
  at_end([context] { return cuCtxDestroy(context); });
  enter(contexts_.emplace_back(context));
  return context;
}

CUstream Scene::new_stream(unsigned flags) {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, flags));
  at_end([stream] { return cuStreamDestroy(stream); });
  return stream;
}

CUevent Scene::new_event() {
  CUevent made = nullptr;
  check(cuEventCreate(&made, CU_EVENT_DEFAULT));
  at_end([made] { return cuEventDestroy(made); });
  return made;
}

CUdeviceptr Scene::new_memory() {
  CUdeviceptr memory = 0;
  check(cuMemAlloc(&memory, size));
  at_end([memory] { return cuMemFree(memory); });
  check(cuMemsetD8(memory, 0, size));
  check(cuCtxSynchronize());
  return memory;
}

CUarray Scene::new_array() {
  const CUDA_ARRAY_DESCRIPTOR shape{.Width = 16, .Height = 64, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
  CUarray array = nullptr;
  check(cuArrayCreate(&array, &shape));
  at_end([array] { return cuArrayDestroy(array); });
  return array;
}

CUgraph Scene::new_graph() {
  CUgraph graph = nullptr;
  check(cuGraphCreate(&graph, 0));
  at_end([graph] { return cuGraphDestroy(graph); });
  return graph;
}

CUgraphExec Scene::instantiate(CUgraph graph) {
  CUgraphExec executable = nullptr;
  check(cuGraphInstantiateWithFlags(&executable, graph, 0));
  at_end([executable] { return cuGraphExecDestroy(executable); });
  return executable;
}

CUgraphExec Scene::capture(const std::function<void()>& work) {
  CUgraph graph = nullptr;
  check(cuStreamBeginCapture(a, CU_STREAM_CAPTURE_MODE_RELAXED));
  work();
  check(cuStreamEndCapture(a, &graph));
  CUgraphExec executable = instantiate(graph);
  check(cuGraphDestroy(graph));
  return executable;
}

void Scene::write(CUstream stream, size_t offset, size_t bytes) {
  check(cuMemsetD8Async(data + offset, 1, bytes, stream));
}

void Scene::read(CUstream stream, size_t offset, size_t bytes) {
  require(!sinks_.empty());
  check(cuMemcpyDtoDAsync(sinks_.back(), data + offset, bytes, stream));
  sinks_.pop_back();
}

void Scene::order(CUstream first, CUstream second) {
  check(cuEventRecord(event, first));
  check(cuStreamWaitEvent(second, event, 0));
}

CUfunction Scene::kernel(const char* name) {
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, module_, name));
  return function;
}

void Scene::fill(CUstream stream, CUdeviceptr address) {
  void* parameter = &address;
  check(cuLaunchKernel(kernel("_Z4fillPj"), 1, 1, 1, 32, 1, 1, 0, stream, &parameter, nullptr));
}

void Scene::stall(CUstream stream) {
  check(cuLaunchKernel(kernel("_Z5stallv"), 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
}

}  // namespace cudump
