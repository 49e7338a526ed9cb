// Two identical devices of compute capability 9.0.
#include <cstdio>
#include <cstring>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

constexpr int major_version = 9;
constexpr int minor_version = 0;

// Attributes that are not listed are zero.
int attribute_value(CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return major_version;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return minor_version;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return max_threads_per_block;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH: return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return UINT16_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return default_shared_memory;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return max_shared_memory;
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK: return 65536;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: return 512;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 132;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return device + 1;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED: return 1;
    default: return 0;
  }
}

CUresult check_device(CUdevice device) {
  SIM_REQUIRE(initialised(), NOT_INITIALIZED);
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  return CUDA_SUCCESS;
}

}  // namespace

SIM_API cuDeviceGetCount(int* count) {
  SIM_ENTER();
  return put(count, device_count);
}

SIM_API cuDeviceGet(CUdevice* device, int ordinal) {
  SIM_TRY(check_device(ordinal));
  return put(device, ordinal);
}

SIM_API cuDeviceGetName(char* name, int length, CUdevice device) {
  SIM_TRY(check_device(device));
  SIM_REQUIRE(name && length > 0, INVALID_VALUE);
  std::snprintf(name, length, "%s", "cudump simulator");
  return CUDA_SUCCESS;
}

SIM_API cuDeviceGetPCIBusId(char* id, int length, CUdevice device) {
  SIM_TRY(check_device(device));
  SIM_REQUIRE(id && length > 0, INVALID_VALUE);
  std::snprintf(id, length, "0000:%02X:00.0", attribute_value(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device));
  return CUDA_SUCCESS;
}

SIM_API cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  SIM_TRY(check_device(device));
  SIM_REQUIRE(uuid, INVALID_VALUE);
  for (int i = 0; i < 15; ++i) uuid->bytes[i] = static_cast<char>(0x11 * i);
  uuid->bytes[15] = static_cast<char>(device);
  return CUDA_SUCCESS;
}

SIM_API cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return cuDeviceGetUuid_v2(uuid, device); }

SIM_API cuDeviceGetLuid(char* luid, unsigned* node_mask, CUdevice device) {
  SIM_TRY(check_device(device));
  SIM_REQUIRE(luid && node_mask, INVALID_VALUE);
  const std::array<uint32_t, 2> low_and_high{0x89ABCDEF, 0x01234567U + device};
  std::memcpy(luid, low_and_high.data(), sizeof low_and_high);
  return put(node_mask, 1U << device);
}

SIM_API cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  SIM_TRY(check_device(device));
  return put(bytes, driver().device_memory);
}

SIM_API cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  SIM_TRY(check_device(device));
  SIM_REQUIRE(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, INVALID_VALUE);
  return put(value, attribute_value(attribute, device));
}

SIM_API cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  SIM_TRY(check_device(device));
  SIM_REQUIRE(major && minor, INVALID_VALUE);
  *major = major_version;
  return put(minor, minor_version);
}

SIM_API cuDeviceCanAccessPeer(int* can_access, CUdevice device, CUdevice peer) {
  SIM_TRY(check_device(device));
  SIM_TRY(check_device(peer));
  return put(can_access, device != peer);
}

}  // namespace cudump::sim
