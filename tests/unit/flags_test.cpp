#include "lines.h"

// These name members of CUDA 13.0.
#if CUDA_VERSION >= 13000
namespace cudump::test {

TEST_CASE("each flag set goes by its names") {
  CHECK(line<Fn::cuInit>({4}) == "cuInit(Flags: 0x4) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuCtxSetFlags>({0x40c}) ==
        "cuCtxSetFlags(flags: CU_CTX_SCHED_BLOCKING_SYNC | CU_CTX_MAP_HOST | 0x400) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuStreamCreateWithPriority>({nullptr, 1, -1}) ==
        "cuStreamCreateWithPriority(phStream: NULL, flags: CU_STREAM_NON_BLOCKING, priority: -1) -> "
        "CUDA_SUCCESS");
  CHECK(line<Fn::cuEventCreate>({nullptr, 6}) ==
        "cuEventCreate(phEvent: NULL, Flags: CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuEventRecordWithFlags>({nullptr, nullptr, 1}) ==
        "cuEventRecordWithFlags(hEvent: NULL, hStream: NULL, flags: CU_EVENT_RECORD_EXTERNAL) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuStreamWaitEvent>({nullptr, nullptr, 1}) ==
        "cuStreamWaitEvent(hStream: NULL, hEvent: NULL, Flags: CU_EVENT_WAIT_EXTERNAL) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuStreamWaitValue32_v2>({nullptr, 0x10, 1, 0x40000003}) ==
        "cuStreamWaitValue32_v2(stream: NULL, addr: 0x10, value: 1, flags: CU_STREAM_WAIT_VALUE_NOR | "
        "CU_STREAM_WAIT_VALUE_FLUSH) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuStreamWriteValue32_v2>({nullptr, 0x10, 1, 1}) ==
        "cuStreamWriteValue32_v2(stream: NULL, addr: 0x10, value: 1, flags: "
        "CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuMemHostAlloc>({nullptr, 8, 3}) ==
        "cuMemHostAlloc(pp: NULL, bytesize: 8, Flags: CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP) "
        "-> CUDA_SUCCESS");
  CHECK(line<Fn::cuMemHostRegister_v2>({at(0x10), 8, 8}) ==
        "cuMemHostRegister_v2(p: 0x10, bytesize: 8, Flags: CU_MEMHOSTREGISTER_READ_ONLY) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuMemAllocManaged>({nullptr, 8, 1}) ==
        "cuMemAllocManaged(dptr: NULL, bytesize: 8, flags: CU_MEM_ATTACH_GLOBAL) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuTexRefSetFlags>({nullptr, 3}) ==
        "cuTexRefSetFlags(hTexRef: NULL, Flags: CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES) -> "
        "CUDA_SUCCESS");
  CHECK(line<Fn::cuTexRefSetArray>({nullptr, nullptr, 1}) ==
        "cuTexRefSetArray(hTexRef: NULL, hArray: NULL, Flags: CU_TRSA_OVERRIDE_FORMAT) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuDeviceGetNvSciSyncAttributes>({nullptr, 0, 2}) ==
        "cuDeviceGetNvSciSyncAttributes(nvSciSyncAttrList: NULL, dev: 0, flags: CUDA_NVSCISYNC_ATTR_WAIT) -> "
        "CUDA_SUCCESS");
  CHECK(line<Fn::cuGreenCtxCreate>({nullptr, nullptr, 0, 1}) ==
        "cuGreenCtxCreate(phCtx: NULL, desc: NULL, dev: 0, flags: CU_GREEN_CTX_DEFAULT_STREAM) -> "
        "CUDA_SUCCESS");
  CHECK(line<Fn::cuDevSmResourceSplitByCount>({nullptr, nullptr, nullptr, nullptr, 1, 8}) ==
        "cuDevSmResourceSplitByCount(result: NULL, nbGroups: NULL, input: NULL, remaining: NULL, useFlags: "
        "CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, minCount: 8) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuGraphInstantiateWithFlags>({nullptr, nullptr, 2}) ==
        "cuGraphInstantiateWithFlags(phGraphExec: NULL, hGraph: NULL, flags: "
        "CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuGraphDebugDotPrint>({nullptr, "g.dot", 1}) ==
        "cuGraphDebugDotPrint(hGraph: NULL, path: \"g.dot\", flags: CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE) -> "
        "CUDA_SUCCESS");
  CHECK(line<Fn::cuGraphRetainUserObject>({nullptr, nullptr, 1, 1}) ==
        "cuGraphRetainUserObject(graph: NULL, object: NULL, count: 1, flags: CU_GRAPH_USER_OBJECT_MOVE) -> "
        "CUDA_SUCCESS");
  CHECK(line<Fn::cuUserObjectCreate>({nullptr, nullptr, nullptr, 1, 1}) ==
        "cuUserObjectCreate(object_out: NULL, ptr: NULL, destroy: NULL, initialRefcount: 1, flags: "
        "CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuGraphConditionalHandleCreate>({nullptr, nullptr, nullptr, 0, 1}) ==
        "cuGraphConditionalHandleCreate(pHandle_out: NULL, hGraph: NULL, ctx: NULL, defaultLaunchValue: 0, "
        "flags: CU_GRAPH_COND_ASSIGN_DEFAULT) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuStreamUpdateCaptureDependencies>({nullptr, nullptr, 0, 1}) ==
        "cuStreamUpdateCaptureDependencies(hStream: NULL, dependencies: NULL, numDependencies: 0, flags: "
        "CU_STREAM_SET_CAPTURE_DEPENDENCIES) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuLaunchCooperativeKernelMultiDevice>({nullptr, 0, 1}) ==
        "cuLaunchCooperativeKernelMultiDevice(launchParamsList: NULL, numDevices: 0, flags: "
        "CUDA_COOPERATIVE_LAUNCH_MULTI_DEVICE_NO_PRE_LAUNCH_SYNC) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags>({nullptr, nullptr, 1, 0, 1}) ==
        "cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(numBlocks: NULL, func: NULL, blockSize: 1, "
        "dynamicSMemSize: 0, flags: CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuGraphicsResourceSetMapFlags_v2>({nullptr, 1}) ==
        "cuGraphicsResourceSetMapFlags_v2(resource: NULL, flags: CU_GRAPHICS_MAP_RESOURCE_FLAGS_READ_ONLY) "
        "-> CUDA_SUCCESS");
  CHECK(line<Fn::cuGraphicsGLRegisterBuffer>({nullptr, 1, 4}) ==
        "cuGraphicsGLRegisterBuffer(pCudaResource: NULL, buffer: 1, Flags: "
        "CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuGLSetBufferObjectMapFlags>({1, 1}) ==
        "cuGLSetBufferObjectMapFlags(buffer: 1, Flags: CU_GL_MAP_RESOURCE_FLAGS_READ_ONLY) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuMemGetHandleForAddressRange>({nullptr, 0x10, 8, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 1}) ==
        "cuMemGetHandleForAddressRange(handle: NULL, dptr: 0x10, size: 8, handleType: "
        "CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, flags: CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE) -> "
        "CUDA_SUCCESS");
  CHECK(line<Fn::cuIpcOpenMemHandle_v2>({nullptr, {}, 1}) ==
        "cuIpcOpenMemHandle_v2(pdptr: NULL, handle: "
        "x\"00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"
        "000000000000000000000000000000\", Flags: CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) -> CUDA_SUCCESS");
}

TEST_CASE("fields hold flags too") {
  const CUDA_ARRAY3D_DESCRIPTOR shape{1, 2, 3, CU_AD_FORMAT_HALF, 1, 3};
  CHECK(line<Fn::cuArray3DCreate_v2>({nullptr, &shape}) ==
        "cuArray3DCreate_v2(pHandle: NULL, pAllocateArray: { Width: 1, Height: 2, Depth: 3, Format: "
        "CU_AD_FORMAT_HALF, NumChannels: 1, Flags: CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST }) -> "
        "CUDA_SUCCESS");
}

TEST_CASE("a reserved field that is not zero shows in an input, but not in an output") {
  CUmemAllocationProp prop{};
  prop.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  prop.allocFlags = {0, 0, 1, {9}};
  CHECK(line<Fn::cuMemCreate>({nullptr, 8, &prop, 0}) ==
        "cuMemCreate(handle: NULL, size: 8, prop: { type: CU_MEM_ALLOCATION_TYPE_INVALID, "
        "requestedHandleTypes: CU_MEM_HANDLE_TYPE_NONE, location: { type: CU_MEM_LOCATION_TYPE_DEVICE, id: 0 "
        "}, win32HandleMetaData: NULL, allocFlags: { compressionType: CU_MEM_ALLOCATION_COMP_NONE, "
        "gpuDirectRDMACapable: 0, usage: CU_MEM_CREATE_USAGE_TILE_POOL, reserved: x\"09000000\" } }, flags: 0) "
        "-> CUDA_SUCCESS");
  CHECK(line<Fn::cuMemGetAllocationPropertiesFromHandle>({&prop, 0x20}) ==
        "cuMemGetAllocationPropertiesFromHandle(prop: { type: CU_MEM_ALLOCATION_TYPE_INVALID, "
        "requestedHandleTypes: CU_MEM_HANDLE_TYPE_NONE, location: { type: CU_MEM_LOCATION_TYPE_DEVICE, id: 0 "
        "}, win32HandleMetaData: NULL, allocFlags: { compressionType: CU_MEM_ALLOCATION_COMP_NONE, "
        "gpuDirectRDMACapable: 0, usage: CU_MEM_CREATE_USAGE_TILE_POOL } }, handle: 0x20) -> CUDA_SUCCESS");
}

}  // namespace cudump::test
#endif
