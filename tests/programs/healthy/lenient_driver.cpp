// A driver with two devices, for calls that the simulator lacks. It hands out handles and addresses, and does no work.
// The function that DIE_IN names raises the signal DIE_OF.
#include <cuda.h>

#include <array>
#include <bit>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <type_traits>

namespace {

constexpr CUresult ok = CUDA_SUCCESS;
constexpr int version = 12345;
std::array<CUcontext, 2> primaries;
CUcontext current = nullptr;
CUgraph captured = nullptr;
CUdeviceptr last_handle = 0x200000000000;  // far from the host's memory

template <class Value>
CUresult put(Value* out, std::type_identity_t<Value> value) {
  *out = value;
  return ok;
}

template <class Handle>
CUresult fresh(Handle* out) {
  last_handle += 1 << 24;
  return put(out, std::bit_cast<Handle>(last_handle));
}

CUresult live_through(std::string_view function) {
  const char* fatal = std::getenv("DIE_IN");
  const char* signal = std::getenv("DIE_OF");
  if (fatal && signal && function == fatal) std::raise(static_cast<int>(std::strtol(signal, nullptr, 10)));
  return ok;
}

}  // namespace

CUresult cuInit(unsigned) { return ok; }
CUresult cuDriverGetVersion(int* out) { return put(out, version); }

CUresult cuDevicePrimaryCtxRetain(CUcontext* out, CUdevice device) {
  if (!primaries.at(device)) fresh(&primaries.at(device));
  return put(out, primaries.at(device));
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return ok; }
CUresult cuDevicePrimaryCtxSetFlags(CUdevice, unsigned) { return ok; }
CUresult cuCtxSetCurrent(CUcontext context) { return put(&current, context); }
CUresult cuCtxGetCurrent(CUcontext* out) { return put(out, current); }
CUresult cuCtxSynchronize() { return ok; }

CUresult cuStreamCreate(CUstream* out, unsigned) { return fresh(out); }
CUresult cuStreamDestroy(CUstream) { return ok; }
CUresult cuStreamSynchronize(CUstream) { return ok; }
CUresult cuEventCreate(CUevent* out, unsigned) { return fresh(out); }

CUresult cuMemAlloc(CUdeviceptr* out, size_t) { return fresh(out); }
CUresult cuMemFree(CUdeviceptr) { return ok; }
CUresult cuMemAllocHost(void** out, size_t) { return fresh(out); }
CUresult cuMemPoolCreate(CUmemoryPool* out, const CUmemPoolProps*) { return fresh(out); }
CUresult cuMemAllocAsync(CUdeviceptr* out, size_t, CUstream) { return fresh(out); }
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* out, size_t, CUmemoryPool, CUstream) { return fresh(out); }
CUresult cuMemFreeAsync(CUdeviceptr, CUstream) { return ok; }
CUresult cuMemCreate(CUmemGenericAllocationHandle* out, size_t, const CUmemAllocationProp*, unsigned long long) {
  return fresh(out);
}
CUresult cuMemAddressReserve(CUdeviceptr* out, size_t, size_t, CUdeviceptr, unsigned long long) { return fresh(out); }
CUresult cuMemMap(CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long) { return ok; }
CUresult cuIpcOpenMemHandle(CUdeviceptr* out, CUipcMemHandle, unsigned) {
  static CUdeviceptr imported = 0;
  if (imported == 0) fresh(&imported);
  return put(out, imported);
}
CUresult cuIpcCloseMemHandle(CUdeviceptr) { return ok; }
CUresult cuPointerSetAttribute(const void*, CUpointer_attribute, CUdeviceptr) { return ok; }
CUresult cuPointerGetAttribute(void*, CUpointer_attribute, CUdeviceptr) { return ok; }

CUresult cuMemsetD8(CUdeviceptr, unsigned char, size_t) { return ok; }
CUresult cuMemsetD8Async(CUdeviceptr, unsigned char, size_t, CUstream) { return ok; }
CUresult cuMemcpy(CUdeviceptr, CUdeviceptr, size_t) { return ok; }
CUresult cuMemcpyAsync(CUdeviceptr, CUdeviceptr, size_t, CUstream) { return ok; }
CUresult cuMemcpyDtoH(void*, CUdeviceptr, size_t) { return ok; }
CUresult cuMemcpyDtoHAsync(void*, CUdeviceptr, size_t, CUstream) { return ok; }
CUresult cuMemcpyDtoD(CUdeviceptr, CUdeviceptr, size_t) { return ok; }
CUresult cuMemcpyDtoDAsync(CUdeviceptr, CUdeviceptr, size_t, CUstream) { return ok; }
CUresult cuMemcpyPeer(CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t) { return ok; }
CUresult cuMemcpyPeerAsync(CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t, CUstream) { return ok; }
CUresult cuMemcpy2D(const CUDA_MEMCPY2D*) { return live_through(__func__); }

CUresult cuModuleLoadData(CUmodule* out, const void*) { return fresh(out); }
CUresult cuModuleGetFunction(CUfunction* out, CUmodule, const char* name) {
  live_through(__func__);
  return std::string_view(name) == "for_another_gpu" ? CUDA_ERROR_NO_BINARY_FOR_GPU : fresh(out);
}
CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream,
                        void**, void**) {
  return live_through(__func__);
}
CUresult cuLaunchKernelEx(const CUlaunchConfig*, CUfunction, void**, void**) { return live_through(__func__); }

CUresult cuGraphCreate(CUgraph* out, unsigned) { return fresh(out); }
CUresult cuGraphDestroy(CUgraph) { return ok; }
CUresult cuGraphAddMemsetNode(CUgraphNode* out, CUgraph, const CUgraphNode*, size_t, const CUDA_MEMSET_NODE_PARAMS*,
                              CUcontext) {
  return fresh(out);
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* out, CUgraph, unsigned long long) { return fresh(out); }
CUresult cuGraphLaunch(CUgraphExec, CUstream) { return ok; }
CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode) { return fresh(&captured); }
CUresult cuStreamEndCapture(CUstream, CUgraph* out) { return put(out, captured); }
CUresult cuUserObjectCreate(CUuserObject* out, void*, CUhostFn, unsigned, unsigned) { return fresh(out); }
CUresult cuUserObjectRelease(CUuserObject, unsigned) { return ok; }
CUresult cuGraphRetainUserObject(CUgraph, CUuserObject, unsigned, unsigned) { return ok; }

#if CUDA_VERSION >= 13000
CUresult cuDeviceGetDevResource(CUdevice, CUdevResource* out, CUdevResourceType type) { return put(out, {type}); }
CUresult cuDevResourceGenerateDesc(CUdevResourceDesc* out, CUdevResource*, unsigned) { return fresh(out); }
CUresult cuGreenCtxCreate(CUgreenCtx* out, CUdevResourceDesc, CUdevice, unsigned) { return fresh(out); }
CUresult cuGreenCtxDestroy(CUgreenCtx) { return ok; }
CUresult cuGreenCtxStreamCreate(CUstream* out, CUgreenCtx, unsigned, int) { return fresh(out); }
CUresult cuGreenCtxRecordEvent(CUgreenCtx, CUevent) { return ok; }
CUresult cuGreenCtxWaitEvent(CUgreenCtx, CUevent) { return ok; }

CUresult cuMemGetDefaultMemPool(CUmemoryPool* out, CUmemLocation*, CUmemAllocationType) { return fresh(out); }
CUresult cuMemBatchDecompressAsync(CUmemDecompressParams*, size_t, unsigned, size_t*, CUstream) { return ok; }

CUresult cuGraphAddNode(CUgraphNode* out, CUgraph, const CUgraphNode*, const CUgraphEdgeData*, size_t,
                        CUgraphNodeParams* node) {
  static CUgraph body = nullptr;
  fresh(&body);
  if (node->type == CU_GRAPH_NODE_TYPE_CONDITIONAL) node->conditional.phGraph_out = &body;
  return fresh(out);
}
CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* out, CUgraph, CUcontext, unsigned, unsigned) {
  return fresh(out);
}
CUresult cuStreamBeginCaptureToGraph(CUstream, CUgraph graph, const CUgraphNode*, const CUgraphEdgeData*, size_t,
                                     CUstreamCaptureMode) {
  return put(&captured, graph);
}
#endif
