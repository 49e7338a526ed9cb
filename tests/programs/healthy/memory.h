// Memory that is written, or kept alive, in ways that no copy shows.
#pragma once

#include "healthy/scene.h"

namespace cudump {

inline void imported_twice() {
  CUdeviceptr memory = 0;
  for (int round = 0; round < 2; ++round) check(cuIpcOpenMemHandle(&memory, {}, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  check(cuIpcCloseMemHandle(memory));
  if (take("closed-twice")) check(cuIpcCloseMemHandle(memory));
  download(memory);
}

inline void written_by_another_device() {
  const CUdeviceptr memory = new_memory();
  const unsigned is_on = 1;
  CUDA_POINTER_ATTRIBUTE_P2P_TOKENS tokens{};
  unsigned type = 0;
  if (take("sync-memops")) check(cuPointerSetAttribute(&is_on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory));
  if (take("tokens")) check(cuPointerGetAttribute(&tokens, CU_POINTER_ATTRIBUTE_P2P_TOKENS, memory));
  if (take("type")) check(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory));
  download(memory);
}

#if CUDA_VERSION >= 13000
inline CUmemLocation take_location() {
  if (take("host")) return {CU_MEM_LOCATION_TYPE_HOST};
  if (take("numa")) return {CU_MEM_LOCATION_TYPE_HOST_NUMA};
  return {CU_MEM_LOCATION_TYPE_DEVICE};
}

inline void copy_out_of_pool() {
  CUmemPoolProps properties{};
  properties.allocType = take("managed") ? CU_MEM_ALLOCATION_TYPE_MANAGED : CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = take_location();
  CUmemoryPool pool = nullptr;
  if (take("default"))
    check(cuMemGetDefaultMemPool(&pool, &properties.location, properties.allocType));
  else
    check(cuMemPoolCreate(&pool, &properties));
  CUstream stream = new_stream();
  CUdeviceptr memory = 0;
  check(cuMemAllocFromPoolAsync(&memory, size, pool, stream));
  check(cuStreamSynchronize(stream));
  if (take("freed")) check(cuMemFreeAsync(memory, stream));
  check(cuMemcpyAsync(new_memory(), memory, size, stream));
}

inline void copy_out_of_mapping() {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = take_location();
  CUmemGenericAllocationHandle backing = 0;
  CUdeviceptr memory = 0;
  check(cuMemCreate(&backing, size, &properties, 0));
  check(cuMemAddressReserve(&memory, size, 0, 0, 0));
  check(cuMemMap(memory, size, 0, backing, 0));
  check(cuMemcpyAsync(new_memory(), memory, size, nullptr));
}

inline void decompress() {
  const CUdeviceptr output = new_memory();
  CUmemDecompressParams job{};
  job.srcNumBytes = 100;
  job.dstNumBytes = take("hint") ? size : 0;
  job.dstActBytes = reinterpret_cast<cuuint32_t*>(new_memory());
  job.src = reinterpret_cast<void*>(written_memory());
  job.dst = reinterpret_cast<void*>(take("elsewhere") ? new_memory() : output);
  job.algo = CU_MEM_DECOMPRESS_ALGORITHM_DEFLATE;
  check(cuMemBatchDecompressAsync(&job, 1, 0, nullptr, nullptr));
  download(output);
}
#endif

}  // namespace cudump
