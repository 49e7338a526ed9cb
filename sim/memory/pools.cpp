// Memory pools and stream-ordered allocation.

#include "sim/driver.h"

namespace cudump::sim {
namespace {

bool is_switch(CUmemPool_attribute attribute) {
  return attribute >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES && attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
}

size_t used_memory(CUmemoryPool pool) {
  size_t used = 0;
  for (const auto& [base, region] : driver().regions) used += region.pool == pool ? region.size : 0;
  return used;
}

CUresult allocate_from(CUmemoryPool handle, CUdeviceptr* address, size_t size, const Stream& stream) {
  SIM_FIND(pool, driver().pools.find(handle), INVALID_VALUE);
  SIM_REQUIRE(!stream.capture.graph, NOT_SUPPORTED);
  return allocate(address, {.kind = Region::Kind::pooled, .size = size, .device = pool->device, .pool = handle});
}

}  // namespace

SIM_API cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream handle) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(stream, find_stream(handle), INVALID_HANDLE);
  return allocate_from(driver().devices[find_context(stream->context)->device].pool, address, size, *stream);
}

SIM_API cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size, CUmemoryPool pool, CUstream handle) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(stream, find_stream(handle), INVALID_HANDLE);
  return allocate_from(pool, address, size, *stream);
}

SIM_API cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  SIM_ENTER();
  SIM_REQUIRE(pool && properties && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED, INVALID_VALUE);
  const CUmemLocation& location = properties->location;
  SIM_REQUIRE(location.type == CU_MEM_LOCATION_TYPE_DEVICE && is_device(location.id), INVALID_VALUE);
  return put(pool, driver().pools.add({.device = location.id}));
}

SIM_API cuMemPoolDestroy(CUmemoryPool handle) {
  SIM_ENTER();
  SIM_FIND(pool, driver().pools.find(handle), INVALID_VALUE);
  Device& device = driver().devices[pool->device];
  SIM_REQUIRE(handle != device.default_pool, INVALID_VALUE);
  if (device.pool == handle) device.pool = device.default_pool;
  driver().pools.remove(handle);
  return CUDA_SUCCESS;
}

SIM_API cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  return put(pool, driver().devices[device].default_pool);
}

SIM_API cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  return put(pool, driver().devices[device].pool);
}

SIM_API cuDeviceSetMemPool(CUdevice device, CUmemoryPool handle) {
  SIM_ENTER();
  SIM_FIND(pool, driver().pools.find(handle), INVALID_VALUE);
  SIM_REQUIRE(pool->device == device, INVALID_VALUE);
  driver().devices[device].pool = handle;
  return CUDA_SUCCESS;
}

// A pool keeps nothing in reserve, so there is nothing to trim.
SIM_API cuMemPoolTrimTo(CUmemoryPool pool, size_t /*keep*/) {
  SIM_ENTER();
  SIM_REQUIRE(driver().pools.find(pool), INVALID_VALUE);
  return CUDA_SUCCESS;
}

SIM_API cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  SIM_ENTER();
  SIM_FIND(pool, driver().pools.find(handle), INVALID_VALUE);
  SIM_REQUIRE(value && (is_switch(attribute) || attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), INVALID_VALUE);
  pool->attributes[attribute] = is_switch(attribute) ? *static_cast<int*>(value) : *static_cast<cuuint64_t*>(value);
  return CUDA_SUCCESS;
}

SIM_API cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  SIM_ENTER();
  SIM_FIND(pool, driver().pools.find(handle), INVALID_VALUE);
  if (is_switch(attribute))
    return put(static_cast<int*>(value), pool->attributes.try_emplace(attribute, 1).first->second);
  auto* number = static_cast<cuuint64_t*>(value);
  switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: return put(number, pool->attributes[attribute]);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: return put(number, used_memory(handle));
    default: return CUDA_ERROR_NOT_SUPPORTED;
  }
}

}  // namespace cudump::sim
