// What is known about an address.
#include <cstring>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

template <class Value>
CUresult store(void* data, Value value) {
  SIM_REQUIRE(data, INVALID_VALUE);
  std::memcpy(data, static_cast<const void*>(&value), sizeof(Value));  // NOLINT(bugprone-sizeof-expression)
  return CUDA_SUCCESS;
}

// An unknown address has an empty region, whose attributes are zero.
CUresult get_attribute(void* data, CUpointer_attribute attribute, const Region& region, CUdeviceptr address) {
  const bool known = region.size > 0;
  const bool managed = region.kind == Region::Kind::managed;
  const unsigned type = region.on_host() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  // Of a mapping, the range is the reservation.
  const auto [start, size] = region.kind == Region::Kind::mapped
                                 ? *std::prev(driver().reservations.upper_bound(address))
                                 : std::pair<const CUdeviceptr, size_t>(region.base, region.size);
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return store(data, region.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return store(data, known ? type : 0U);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return store(data, known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return store(data, region.on_host() || managed ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return store(data, region.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return store<unsigned>(data, managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return store(data, known ? region.device : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return store(data, start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return store(data, size);
    case CU_POINTER_ATTRIBUTE_MAPPED: return store<unsigned>(data, known);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: return store(data, region.pool);
    default: return CUDA_ERROR_NOT_SUPPORTED;
  }
}

}  // namespace

SIM_API cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  SIM_ENTER();
  SIM_FIND(region, region_at(address), INVALID_VALUE);
  return get_attribute(data, attribute, *region, address);
}

SIM_API cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data, CUdeviceptr address) {
  SIM_ENTER();
  SIM_REQUIRE(count > 0 && attributes && data, INVALID_VALUE);
  const Region* region = region_at(address);
  for (unsigned i = 0; i < count; ++i)
    SIM_TRY(get_attribute(data[i], attributes[i], region ? *region : Region{}, address));
  return CUDA_SUCCESS;
}

SIM_API cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(region, region_at(address), NOT_FOUND);
  put_optional(base, region->base);
  put_optional(size, region->size);
  return CUDA_SUCCESS;
}

}  // namespace cudump::sim
