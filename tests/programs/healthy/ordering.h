// Order that comes from something other than a stream or its events.
#pragma once

#include "healthy/scene.h"

namespace cudump {

inline void copy_between_devices() {
  CUcontext first = current_context();
  const CUdeviceptr from = new_memory();
  fill(from, nullptr);
  CUcontext second = enter_device(1);
  const CUdeviceptr to = new_memory();
  fill(to, nullptr);

  check(cuCtxSetCurrent(take("pull") ? second : first));
  if (take("peer")) check(cuMemcpyPeer(to, second, from, first, size));
  if (take("unified")) check(cuMemcpy(to, from, size));
  if (take("async")) check(cuMemcpyPeerAsync(to, second, from, first, size, new_stream(CU_STREAM_DEFAULT)));

  check(cuCtxSetCurrent(first));
  fill(from, nullptr);
  check(cuCtxSetCurrent(second));
  download(to);
}

inline void copy_within_device() {
  const CUdeviceptr from = new_memory();
  fill(from, new_stream(take("blocking") ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING));
  check(cuMemcpy(new_memory(), from, size));
}

inline void set_synchronous(CUdeviceptr memory, unsigned is_on) {
  check(cuPointerSetAttribute(&is_on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory));
}

inline void synchronous_memory() {
  const CUdeviceptr from = written_memory(), to = new_memory();
  if (take("set"))
    for (const CUdeviceptr memory : {from, to}) set_synchronous(memory, 1);
  if (take("cleared"))
    for (const CUdeviceptr memory : {from, to}) set_synchronous(memory, 0);
#if CUDA_VERSION >= 13000
  if (take("context")) check(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SYNC_MEMOPS));
#endif
  if (take("copy")) check(cuMemcpyDtoD(to, from, size));
  if (take("memset")) check(cuMemsetD8(to, 1, size));
  if (take("async")) check(cuMemcpyDtoDAsync(to, from, size, nullptr));
  fill(to, new_stream());
}

inline void asynchronous_download() {
  static char pageable[size];
  void* host = pageable;
  if (take("pinned")) check(cuMemAllocHost(&host, size));
  const CUdeviceptr memory = written_memory();
  check(cuMemcpyDtoHAsync(host, memory, size, new_stream()));
  fill(memory, new_stream());
}

inline void free_between_writes() {
  const CUdeviceptr memory = new_memory();
  CUdeviceptr other = new_memory();
  if (take("stream-ordered")) check(cuMemAllocAsync(&other, size, nullptr));
  check(cuCtxSynchronize());
  fill(memory, new_stream());
  check(cuMemFree(other));
  fill(memory, new_stream());
}

#if CUDA_VERSION >= 13000
struct GreenContext {
  CUgreenCtx handle = nullptr;
  CUstream stream = nullptr;

  GreenContext() {
    CUdevResource resource{};
    CUdevResourceDesc description = nullptr;
    check(cuDeviceGetDevResource(0, &resource, CU_DEV_RESOURCE_TYPE_SM));
    check(cuDevResourceGenerateDesc(&description, &resource, 1));
    check(cuGreenCtxCreate(&handle, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    check(cuGreenCtxStreamCreate(&stream, handle, CU_STREAM_NON_BLOCKING, 0));
  }
};

inline void green_order() {
  const CUdeviceptr memory = new_memory();
  const GreenContext first, second;
  CUevent event = nullptr;
  check(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  fill(memory, first.stream);
  check(cuGreenCtxRecordEvent(take("wrong-recorder") ? second.handle : first.handle, event));
  if (!take("no-wait")) check(cuGreenCtxWaitEvent(second.handle, event));
  fill(memory, second.stream);
}

inline void green_holds_primary() {
  const CUdeviceptr memory = new_memory();
  GreenContext green;
  check(cuDevicePrimaryCtxRelease(0));
  if (take("destroyed")) {
    check(cuStreamDestroy(green.stream));
    check(cuGreenCtxDestroy(green.handle));
    enter_device(0);
    green.stream = new_stream();
  }
  fill(memory, green.stream);
}
#endif

}  // namespace cudump
