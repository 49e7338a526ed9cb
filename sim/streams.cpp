// Streams. Work runs inside the call that submits it, unless the stream is being captured.
#include <algorithm>

#include "sim/driver.h"
#include "sim/observer.h"

namespace cudump::sim {
namespace {

constexpr int greatest_priority = -5;

CUstreamCaptureStatus capture_status(const Stream& stream) {
  const Graph* graph = driver().graphs.find(stream.capture.graph);
  if (!graph) return CU_STREAM_CAPTURE_STATUS_NONE;
  return graph->capture_failed ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

CUresult refuse_if_capturing(const Stream& stream) {
  Graph* graph = driver().graphs.find(stream.capture.graph);
  if (!graph) return CUDA_SUCCESS;
  graph->capture_failed = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

bool is_legacy(CUstream stream) { return !stream || stream == CU_STREAM_LEGACY; }

template <class Out, class Getter>
CUresult get_property(CUstream handle, Out* out, Getter getter) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(stream, find_stream(handle), INVALID_HANDLE);
  return put(out, getter(*stream));
}

void report(Lock& lock, const Stream& stream, const Work& work) {
  const Function* function = work.kernel ? find_launchable(work.kernel) : nullptr;
  const std::string name = function ? function->code.name : "kernel";
  const uint64_t bytes = work.copy.WidthInBytes * work.copy.Height * work.copy.Depth +
                         work.fill.width * work.fill.height * work.fill.elementSize;
  const ObservedWork observed{work.type,
                              calls_of_thread(),
                              stream.id,
                              name.c_str(),
                              bytes,
                              work.copy.srcMemoryType == CU_MEMORYTYPE_HOST,
                              work.copy.dstMemoryType == CU_MEMORYTYPE_HOST};
  lock.unlock();
  cudump_simulator_observer(observed);
  lock.lock();
  calls_of_thread() = observed.call;  // the observer's own do not count
}

}  // namespace

void (*cudump_simulator_observer)(const ObservedWork& work) = nullptr;

Stream* find_stream(CUstream stream) {
  if (!is_legacy(stream) && stream != CU_STREAM_PER_THREAD) return driver().streams.find(stream);
  const Context* context = find_context(nullptr);
  if (!context) return nullptr;
  return driver().streams.find(is_legacy(stream) ? context->legacy_stream : context->per_thread_stream);
}

CUstream add_stream(CUcontext context, unsigned flags, int priority) {
  return driver().streams.add({context, flags, priority, ++driver().last_id, driver().not_ready_polls});
}

CUresult answer_poll(size_t& polls_left) {
  if (const Stall& stall = driver().stall; stall.has_come)
    return stall.error != CUDA_SUCCESS ? stall.error : CUDA_ERROR_NOT_READY;
  if (polls_left == 0) return CUDA_SUCCESS;
  --polls_left;
  return CUDA_ERROR_NOT_READY;
}

CUresult wait_for(Stream& stream) {
  SIM_TRY(refuse_if_capturing(stream));
  stream.polls_left = 0;
  return CUDA_SUCCESS;
}

CUresult check_work(const Work& work) {
  switch (work.type) {
    case CU_GRAPH_NODE_TYPE_MEMCPY: return check_copy(work.copy);
    case CU_GRAPH_NODE_TYPE_MEMSET: return check_fill(work.fill);
    case CU_GRAPH_NODE_TYPE_HOST: return work.host.fn ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    default: return CUDA_SUCCESS;
  }
}

CUresult submit(Lock& lock, CUstream handle, const Work& work) {
  SIM_FIND(stream, find_stream(handle), INVALID_HANDLE);
  SIM_TRY(check_work(work));
  if (CapturePoint& capture = stream->capture; capture.graph) {
    SIM_REQUIRE(capture_status(*stream) == CU_STREAM_CAPTURE_STATUS_ACTIVE, STREAM_CAPTURE_INVALIDATED);
    capture.after = {add_node(capture.graph, work, capture.after)};
    return CUDA_SUCCESS;
  }
  stream->polls_left = driver().not_ready_polls;
  if (!passes_stall(work)) return CUDA_SUCCESS;
  if (cudump_simulator_observer) report(lock, *stream, work);
  if (work.on_host) return run_on_host(work);
  if (work.type == CU_GRAPH_NODE_TYPE_MEMCPY) return run_copy(work.copy);
  if (work.type == CU_GRAPH_NODE_TYPE_MEMSET) return run_fill(work.fill);
  if (work.type == CU_GRAPH_NODE_TYPE_HOST) {
    lock.unlock();
    work.host.fn(work.host.userData);
    lock.lock();
  }
  return CUDA_SUCCESS;
}

SIM_API cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(stream && flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
  return put(stream, add_stream(current_context(), flags, std::clamp(priority, greatest_priority, 0)));
}

SIM_API cuStreamCreate(CUstream* stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }

SIM_API cuStreamDestroy_v2(CUstream stream) {
  SIM_ENTER();
  SIM_REQUIRE(driver().streams.remove(stream), INVALID_HANDLE);
  return CUDA_SUCCESS;
}

SIM_API cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  SIM_ENTER_CONTEXT();
  put_optional(least, 0);
  put_optional(greatest, greatest_priority);
  return CUDA_SUCCESS;
}

SIM_API cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return get_property(stream, flags, [](const Stream& found) { return found.flags; });
}
SIM_API cuStreamGetPriority(CUstream stream, int* priority) {
  return get_property(stream, priority, [](const Stream& found) { return found.priority; });
}
SIM_API cuStreamGetId(CUstream stream, unsigned long long* id) {
  return get_property(stream, id, [](const Stream& found) { return found.id; });
}
SIM_API cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return get_property(stream, context, [](const Stream& found) { return found.context; });
}

#if CUDA_VERSION >= 12050
SIM_API cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green_context) {
  SIM_TRY(cuStreamGetCtx(stream, context));
  put_optional(green_context, nullptr);
  return CUDA_SUCCESS;
}
#endif

SIM_API cuStreamQuery(CUstream handle) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(stream, find_stream(handle), INVALID_HANDLE);
  SIM_TRY(refuse_if_capturing(*stream));
  return answer_poll(stream->polls_left);
}

SIM_API cuStreamSynchronize(CUstream handle) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(stream, find_stream(handle), INVALID_HANDLE);
  SIM_TRY(wait_for(*stream));
  return wait_for_device(lock);
}

SIM_API cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  SIM_ENTER_CONTEXT();
  return submit(lock, stream, {.type = CU_GRAPH_NODE_TYPE_HOST, .host = {function, data}});
}

#if CUDA_VERSION >= 13020
SIM_API cuLaunchHostFunc_v2(CUstream stream, CUhostFn function, void* data, unsigned /*sync_mode*/) {
  return cuLaunchHostFunc(stream, function, data);
}
#endif

SIM_API cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void* data, unsigned flags) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(stream, find_stream(handle), INVALID_HANDLE);
  SIM_REQUIRE(callback && flags == 0, INVALID_VALUE);
  SIM_TRY(refuse_if_capturing(*stream));
  lock.unlock();
  callback(handle, CUDA_SUCCESS, data);
  return CUDA_SUCCESS;
}

SIM_API cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned /*flags*/) {
  return cuMemsetD32Async(address, value, 1, stream);
}

// It cannot wait, since the kernel that would write the value does not run.
SIM_API cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned /*flags*/) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(address % sizeof value == 0 && can_access(address, sizeof value, CU_MEM_ACCESS_FLAGS_PROT_READ),
              INVALID_VALUE);
  return submit(lock, stream, {.type = CU_GRAPH_NODE_TYPE_EMPTY});
}

SIM_API cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(stream, find_stream(handle), INVALID_HANDLE);
  SIM_REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
  SIM_REQUIRE(!is_legacy(handle), STREAM_CAPTURE_UNSUPPORTED);
  SIM_REQUIRE(!stream->capture.graph, ILLEGAL_STATE);
  stream->capture = {.graph = driver().graphs.add({.capturing_stream = handle})};
  return CUDA_SUCCESS;
}

SIM_API cuStreamBeginCapture(CUstream stream) { return cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }
SIM_API cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return get_property(stream, status, capture_status);
}

SIM_API cuStreamEndCapture(CUstream handle, CUgraph* result) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(stream, find_stream(handle), INVALID_HANDLE);
  CUgraph captured = stream->capture.graph;
  SIM_FIND(graph, driver().graphs.find(captured), ILLEGAL_STATE);
  SIM_REQUIRE(graph->capturing_stream == handle, STREAM_CAPTURE_UNMATCHED);
  SIM_REQUIRE(result, INVALID_VALUE);
  const auto joined = [&](const auto& object) { return object.capture.graph == captured; };
  for (CUstream member : driver().streams.where(joined)) find_stream(member)->capture = {};
  for (CUevent event : driver().events.where(joined)) driver().events.find(event)->capture = {};
  graph->capturing_stream = nullptr;
  if (!graph->capture_failed) return put(result, captured);
  lock.unlock();
  cuGraphDestroy(captured);
  *result = nullptr;
  return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

}  // namespace cudump::sim
