#include "lines.h"

// These name members of CUDA 13.0.
#if CUDA_VERSION >= 13000
namespace cudump::test {

TEST_CASE("a launch attribute shows the member that its id names") {
  CUlaunchAttributeID id{};
  CUlaunchAttributeValue value{};
  value.clusterDim = {1, 0, 0};
  const auto check = [&](const std::string& shown) {
    CHECK(line<Fn::cuStreamSetAttribute>({nullptr, id, &value}) ==
          "cuStreamSetAttribute(hStream: NULL, attr: " + shown + ") -> CUDA_SUCCESS");
  };
  id = CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW;
  check(
      "CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, param: { accessPolicyWindow: { base_ptr: 0x1, num_bytes: "
      "0, hitRatio: 0, hitProp: CU_ACCESS_PROPERTY_NORMAL, missProp: CU_ACCESS_PROPERTY_NORMAL } }");
  id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  check("CU_LAUNCH_ATTRIBUTE_COOPERATIVE, param: { cooperative: 1 }");
  id = CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY;
  check("CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, param: { syncPolicy: CU_SYNC_POLICY_AUTO }");
  id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  check("CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, param: { clusterDim: { x: 1, y: 0, z: 0 } }");
  id = CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE;
  check(
      "CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, param: { "
      "clusterSchedulingPolicyPreference: CU_CLUSTER_SCHEDULING_POLICY_SPREAD }");
  id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  check(
      "CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, param: { "
      "programmaticStreamSerializationAllowed: 1 }");
  id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT;
  check(
      "CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT, param: { programmaticEvent: { event: 0x1, flags: "
      "CU_EVENT_RECORD_DEFAULT, triggerAtBlockStart: 0 } }");
  id = CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT;
  check(
      "CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT, param: { launchCompletionEvent: { event: 0x1, flags: "
      "CU_EVENT_RECORD_DEFAULT } }");
  id = CU_LAUNCH_ATTRIBUTE_PRIORITY;
  check("CU_LAUNCH_ATTRIBUTE_PRIORITY, param: { priority: 1 }");
  id = CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP;
  check("CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, param: { memSyncDomainMap: { default_: 1, remote: 0 } }");
  id = CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN;
  check("CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, param: { memSyncDomain: CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE }");
  id = CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION;
  check(
      "CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION, param: { preferredClusterDim: { x: 1, y: 0, z: 0 } "
      "}");
  id = CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE;
  check(
      "CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, param: { deviceUpdatableKernelNode: { "
      "deviceUpdatable: 1, devNode: NULL } }");
  id = CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
  check("CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, param: { sharedMemCarveout: 1 }");
  id = CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING;
  check("CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING, param: { nvlinkUtilCentricScheduling: 1 }");
}

TEST_CASE("a stream memory operation shows one member, at its width") {
  CUstreamBatchMemOpParams op{};
  op.waitValue.value64 = 0x100000002;
  const auto check = [&](const std::string& shown) {
    CHECK(line<Fn::cuStreamBatchMemOp_v2>({nullptr, 1, &op, 0}) ==
          "cuStreamBatchMemOp_v2(stream: NULL, count: 1, paramArray: [{ " + shown + " }], flags: 0) -> CUDA_SUCCESS");
  };
  op.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32;
  check(
      "waitValue: { operation: CU_STREAM_MEM_OP_WAIT_VALUE_32, address: NULL, value: 2, flags: "
      "CU_STREAM_WAIT_VALUE_GEQ }");
  op.operation = CU_STREAM_MEM_OP_WAIT_VALUE_64;
  check(
      "waitValue: { operation: CU_STREAM_MEM_OP_WAIT_VALUE_64, address: NULL, value64: 4294967298, flags: "
      "CU_STREAM_WAIT_VALUE_GEQ }");
  op.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32;
  check(
      "writeValue: { operation: CU_STREAM_MEM_OP_WRITE_VALUE_32, address: NULL, value: 2, flags: "
      "CU_STREAM_WRITE_VALUE_DEFAULT }");
  op.operation = CU_STREAM_MEM_OP_WRITE_VALUE_64;
  check(
      "writeValue: { operation: CU_STREAM_MEM_OP_WRITE_VALUE_64, address: NULL, value64: 4294967298, "
      "flags: CU_STREAM_WRITE_VALUE_DEFAULT }");
  op.operation = CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES;
  check("flushRemoteWrites: { operation: CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES, flags: 0 }");
  op.operation = CU_STREAM_MEM_OP_BARRIER;
  check("memoryBarrier: { operation: CU_STREAM_MEM_OP_BARRIER, flags: CU_STREAM_MEMORY_BARRIER_TYPE_SYS }");
}

TEST_CASE("a graph node shows the parameters of its type") {
  CUgraphNodeParams node{};
  const auto check = [&](const std::string& shown) {
    CHECK(line<Fn::cuGraphNodeSetParams>({nullptr, &node}) ==
          "cuGraphNodeSetParams(hNode: NULL, nodeParams: { type: " + shown + " }) -> CUDA_SUCCESS");
  };
  node.type = CU_GRAPH_NODE_TYPE_KERNEL;
  check(
      "CU_GRAPH_NODE_TYPE_KERNEL, kernel: { func: NULL, gridDimX: 0, gridDimY: 0, gridDimZ: 0, blockDimX: "
      "0, blockDimY: 0, blockDimZ: 0, sharedMemBytes: 0, kernelParams: NULL, extra: NULL, kern: NULL, ctx: "
      "NULL }");
  node.type = CU_GRAPH_NODE_TYPE_MEMCPY;
  check(
      "CU_GRAPH_NODE_TYPE_MEMCPY, memcpy: { flags: 0, copyCtx: NULL, copyParams: { srcXInBytes: 0, srcY: "
      "0, srcZ: 0, srcLOD: 0, srcMemoryType: 0, srcPitch: 0, srcHeight: 0, dstXInBytes: 0, dstY: 0, dstZ: "
      "0, dstLOD: 0, dstMemoryType: 0, dstPitch: 0, dstHeight: 0, WidthInBytes: 0, Height: 0, Depth: 0 } }");
  node.type = CU_GRAPH_NODE_TYPE_MEMSET;
  check(
      "CU_GRAPH_NODE_TYPE_MEMSET, memset: { dst: NULL, pitch: 0, value: 0, elementSize: 0, width: 0, "
      "height: 0, ctx: NULL }");
  node.type = CU_GRAPH_NODE_TYPE_HOST;
  check("CU_GRAPH_NODE_TYPE_HOST, host: { fn: NULL, userData: NULL }");
  node.type = CU_GRAPH_NODE_TYPE_GRAPH;
  check("CU_GRAPH_NODE_TYPE_GRAPH, graph: { graph: NULL, ownership: CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE }");
  node.type = CU_GRAPH_NODE_TYPE_WAIT_EVENT;
  check("CU_GRAPH_NODE_TYPE_WAIT_EVENT, eventWait: { event: NULL }");
  node.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD;
  check("CU_GRAPH_NODE_TYPE_EVENT_RECORD, eventRecord: { event: NULL }");
  node.type = CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL;
  check(
      "CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL, extSemSignal: { extSemArray: NULL, paramsArray: NULL, "
      "numExtSems: 0 }");
  node.type = CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT;
  check(
      "CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT, extSemWait: { extSemArray: NULL, paramsArray: NULL, numExtSems: "
      "0 }");
  node.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC;
  check(
      "CU_GRAPH_NODE_TYPE_MEM_ALLOC, alloc: { poolProps: { allocType: CU_MEM_ALLOCATION_TYPE_INVALID, "
      "handleTypes: CU_MEM_HANDLE_TYPE_NONE, location: { type: CU_MEM_LOCATION_TYPE_INVALID }, "
      "win32SecurityAttributes: NULL, maxSize: 0, usage: 0 }, accessDescs: NULL, accessDescCount: 0, "
      "bytesize: 0, dptr: NULL }");
  node.type = CU_GRAPH_NODE_TYPE_MEM_FREE;
  check("CU_GRAPH_NODE_TYPE_MEM_FREE, free: { dptr: NULL }");
  node.type = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP;
  check("CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, memOp: { ctx: NULL, count: 0, paramArray: NULL, flags: 0 }");
  node.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  check(
      "CU_GRAPH_NODE_TYPE_CONDITIONAL, conditional: { handle: NULL, type: CU_GRAPH_COND_TYPE_IF, size: 0, "
      "phGraph_out: NULL, ctx: NULL }");
  node.type = CU_GRAPH_NODE_TYPE_EMPTY;
  check("CU_GRAPH_NODE_TYPE_EMPTY");
}

TEST_CASE("a resource shows the member of its type") {
  CUDA_RESOURCE_DESC resource{};
  resource.res.linear = {0x10, CU_AD_FORMAT_HALF, 2, 64};
  const auto check = [&](const std::string& shown) {
    CHECK(line<Fn::cuSurfObjectCreate>({nullptr, &resource}) ==
          "cuSurfObjectCreate(pSurfObject: NULL, pResDesc: { resType: " + shown + ", flags: 0 }) -> CUDA_SUCCESS");
  };
  resource.resType = CU_RESOURCE_TYPE_ARRAY;
  check("CU_RESOURCE_TYPE_ARRAY, res: { array: { hArray: 0x10 } }");
  resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
  check("CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, res: { mipmap: { hMipmappedArray: 0x10 } }");
  resource.resType = CU_RESOURCE_TYPE_LINEAR;
  check(
      "CU_RESOURCE_TYPE_LINEAR, res: { linear: { devPtr: 0x10, format: CU_AD_FORMAT_HALF, numChannels: 2, "
      "sizeInBytes: 64 } }");
  resource.resType = CU_RESOURCE_TYPE_PITCH2D;
  check(
      "CU_RESOURCE_TYPE_PITCH2D, res: { pitch2D: { devPtr: 0x10, format: CU_AD_FORMAT_HALF, numChannels: "
      "2, width: 64, height: 0, pitchInBytes: 0 } }");
}

TEST_CASE("external memory shows the handle of its type") {
  CUDA_EXTERNAL_MEMORY_HANDLE_DESC memory{};
  memory.handle.fd = 7;
  memory.flags = 1;
  const auto check = [&](const std::string& shown) {
    CHECK(line<Fn::cuImportExternalMemory>({nullptr, &memory}) ==
          "cuImportExternalMemory(extMem_out: NULL, memHandleDesc: { type: " + shown +
              ", size: 0, flags: CUDA_EXTERNAL_MEMORY_DEDICATED }) -> CUDA_SUCCESS");
  };
  memory.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
  check("CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, handle: { fd: 7 }");
  memory.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32;
  check("CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32, handle: { win32: { handle: 0x7, name: NULL } }");
  memory.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_NVSCIBUF;
  check("CU_EXTERNAL_MEMORY_HANDLE_TYPE_NVSCIBUF, handle: { nvSciBufObject: 0x7 }");
}

TEST_CASE("an external semaphore shows the handle of its type") {
  CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC semaphore{};
  semaphore.handle.fd = 7;
  const auto check = [&](const std::string& shown) {
    CHECK(line<Fn::cuImportExternalSemaphore>({nullptr, &semaphore}) ==
          "cuImportExternalSemaphore(extSem_out: NULL, semHandleDesc: { type: " + shown +
              ", flags: 0 }) -> CUDA_SUCCESS");
  };
  semaphore.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD;
  check("CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, handle: { fd: 7 }");
  semaphore.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32;
  check("CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32, handle: { win32: { handle: 0x7, name: NULL } }");
  semaphore.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_NVSCISYNC;
  check("CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_NVSCISYNC, handle: { nvSciSyncObj: 0x7 }");
}

TEST_CASE("semaphore parameters show their fence and flags") {
  CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal{};
  CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait{};
  signal.flags = 1;
  wait.flags = 2;
  CHECK(line<Fn::cuSignalExternalSemaphoresAsync>({nullptr, &signal, 1, nullptr}) ==
        "cuSignalExternalSemaphoresAsync(extSemArray: NULL, paramsArray: [{ params: { fence: { value: 0 }, "
        "nvSciSync: { fence: NULL }, keyedMutex: { key: 0 } }, flags: "
        "CUDA_EXTERNAL_SEMAPHORE_SIGNAL_SKIP_NVSCIBUF_MEMSYNC }], numExtSems: 1, stream: NULL) -> "
        "CUDA_SUCCESS");
  CHECK(line<Fn::cuWaitExternalSemaphoresAsync>({nullptr, &wait, 1, nullptr}) ==
        "cuWaitExternalSemaphoresAsync(extSemArray: NULL, paramsArray: [{ params: { fence: { value: 0 }, "
        "nvSciSync: { fence: NULL }, keyedMutex: { key: 0, timeoutMs: 0 } }, flags: "
        "CUDA_EXTERNAL_SEMAPHORE_WAIT_SKIP_NVSCIBUF_MEMSYNC }], numExtSems: 1, stream: NULL) -> CUDA_SUCCESS");
}

TEST_CASE("a sparse mapping has three unions") {
  CUarrayMapInfo map{};
  map.memHandle.memHandle = 0x20;
  map.deviceBitMask = 1;
  const auto check = [&](const std::string& shown) {
    CHECK(line<Fn::cuMemMapArrayAsync>({&map, 1, nullptr}) ==
          "cuMemMapArrayAsync(mapInfoList: [{ resourceType: " + shown +
              ", memOperationType: 0, memHandleType: CU_MEM_HANDLE_TYPE_GENERIC, memHandle: { memHandle: 0x20 }, "
              "offset: 0, deviceBitMask: 0x1, flags: 0 }], count: 1, hStream: NULL) -> CUDA_SUCCESS");
  };
  map.resourceType = CU_RESOURCE_TYPE_ARRAY;
  map.subresourceType = CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_MIPTAIL;
  check(
      "CU_RESOURCE_TYPE_ARRAY, resource: { array: NULL }, subresourceType: "
      "CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_MIPTAIL, subresource: { miptail: { layer: 0, offset: 0, size: 0 } }");
  map.resourceType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
  map.subresourceType = CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_SPARSE_LEVEL;
  check(
      "CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, resource: { mipmap: NULL }, subresourceType: "
      "CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_SPARSE_LEVEL, subresource: { sparseLevel: { level: 0, layer: 0, "
      "offsetX: 0, offsetY: 0, offsetZ: 0, extentWidth: 0, extentHeight: 0, extentDepth: 0 } }");
}

TEST_CASE("a 2D copy shows the fields of its memory types") {
  CUDA_MEMCPY2D copy{};
  copy.srcHost = at(0x10);
  copy.srcDevice = 0x20;
  copy.srcArray = at<CUarray>(0x30);
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  const auto check = [&](const std::string& shown) {
    CHECK(line<Fn::cuMemcpy2D_v2>({&copy}) ==
          "cuMemcpy2D_v2(pCopy: { srcXInBytes: 0, srcY: 0, srcMemoryType: " + shown +
              ", dstXInBytes: 0, dstY: 0, dstMemoryType: CU_MEMORYTYPE_ARRAY, dstArray: NULL, WidthInBytes: 0, "
              "Height: 0 }) -> CUDA_SUCCESS");
  };
  copy.srcMemoryType = CU_MEMORYTYPE_HOST;
  check("CU_MEMORYTYPE_HOST, srcHost: 0x10, srcPitch: 0");
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  check("CU_MEMORYTYPE_DEVICE, srcDevice: 0x20, srcPitch: 0");
  copy.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
  check("CU_MEMORYTYPE_UNIFIED, srcDevice: 0x20, srcPitch: 0");
  copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
  check("CU_MEMORYTYPE_ARRAY, srcArray: 0x30");
}

TEST_CASE("the operands of a batched copy are pointers or arrays") {
  CUDA_MEMCPY3D_BATCH_OP copy{};
  copy.src.type = CU_MEMCPY_OPERAND_TYPE_POINTER;
  copy.dst.type = CU_MEMCPY_OPERAND_TYPE_ARRAY;
  CHECK(line<Fn::cuMemcpy3DBatchAsync_v2>({1, &copy, 0, nullptr}) ==
        "cuMemcpy3DBatchAsync_v2(numOps: 1, opList: [{ src: { type: CU_MEMCPY_OPERAND_TYPE_POINTER, op: { "
        "ptr: { ptr: NULL, rowLength: 0, layerHeight: 0, locHint: { type: CU_MEM_LOCATION_TYPE_INVALID } } } "
        "}, dst: { type: CU_MEMCPY_OPERAND_TYPE_ARRAY, op: { array: { array: NULL, offset: { x: 0, y: 0, z: "
        "0 } } } }, extent: { width: 0, height: 0, depth: 0 }, srcAccessOrder: "
        "CU_MEMCPY_SRC_ACCESS_ORDER_INVALID, flags: CU_MEMCPY_FLAG_DEFAULT }], flags: 0, hStream: NULL) -> "
        "CUDA_SUCCESS");
}

TEST_CASE("affinities and device resources show their SMs") {
  CUexecAffinityParam affinity{CU_EXEC_AFFINITY_TYPE_SM_COUNT, {{8}}};
  CHECK(line<Fn::cuCtxCreate_v3>({nullptr, &affinity, 1, 0, 0}) ==
        "cuCtxCreate_v3(pctx: NULL, paramsArray: [{ type: CU_EXEC_AFFINITY_TYPE_SM_COUNT, param: { smCount: "
        "{ val: 8 } } }], numParams: 1, flags: CU_CTX_SCHED_AUTO, dev: 0) -> CUDA_SUCCESS");
  CUdevResource resource{};
  resource.type = CU_DEV_RESOURCE_TYPE_SM;
  resource._internal_padding[0] = 1;
  CHECK(line<Fn::cuDevResourceGenerateDesc>({nullptr, &resource, 1}) ==
        "cuDevResourceGenerateDesc(phDesc: NULL, resources: [{ type: CU_DEV_RESOURCE_TYPE_SM, sm: { smCount: "
        "0, minSmPartitionSize: 0, smCoscheduledAlignment: 0 } }], nbResources: 1) -> CUDA_SUCCESS");
}

TEST_CASE("an EGL frame shows the planes that it has") {
  CUeglFrame frame{};
  frame.frame.pPitch[0] = at(0x10);
  frame.planeCount = 1;
  const auto check = [&](const std::string& shown) {
    CHECK(line<Fn::cuGraphicsResourceGetMappedEglFrame>({&frame, nullptr, 0, 0}) ==
          "cuGraphicsResourceGetMappedEglFrame(eglFrame: { frame: { " + shown +
              ", eglColorFormat: CU_EGL_COLOR_FORMAT_YUV420_PLANAR, cuFormat: 0 }, resource: NULL, index: 0, "
              "mipLevel: 0) -> CUDA_SUCCESS");
  };
  frame.frameType = CU_EGL_FRAME_TYPE_ARRAY;
  check(
      "pArray: [0x10] }, width: 0, height: 0, depth: 0, pitch: 0, planeCount: 1, numChannels: 0, "
      "frameType: CU_EGL_FRAME_TYPE_ARRAY");
  frame.frameType = CU_EGL_FRAME_TYPE_PITCH;
  check(
      "pPitch: [0x10] }, width: 0, height: 0, depth: 0, pitch: 0, planeCount: 1, numChannels: 0, "
      "frameType: CU_EGL_FRAME_TYPE_PITCH");
}

}  // namespace cudump::test
#endif
