// Takes device memory in each way, gives most of it back, and then runs out.
#include <array>

#include "support/driver.h"

using namespace cudump;

namespace {

constexpr size_t mebibyte = 1 << 20;

CUdeviceptr allocate(size_t size) {
  CUdeviceptr memory = 0;
  check(cuMemAlloc(&memory, size));
  return memory;
}

// The memory outlives its handle.
CUdeviceptr map_and_release(size_t size) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr range = 0;
  check(cuMemCreate(&handle, size, &properties, 0));
  check(cuMemAddressReserve(&range, 64 * size, 0, 0, 0));
  check(cuMemMap(range, size, 0, handle, 0));
  check(cuMemRelease(handle));
  return range;
}

void use_second_device() {
  CUcontext context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, 1));
  check(cuCtxPushCurrent(context));
  allocate(1000);
  check(cuCtxPopCurrent(&context));
  check(cuDevicePrimaryCtxRelease(1));
}

}  // namespace

int main() {
  enter_primary_context();
  check(cuMemFree(allocate(mebibyte)));
  void* pinned = nullptr;
  check(cuMemAllocHost(&pinned, mebibyte));
  const std::array large{allocate(4 * mebibyte), allocate(4 * mebibyte), allocate(4 * mebibyte)};
  const CUdeviceptr mapped = map_and_release(2 * mebibyte);
  const CUDA_ARRAY_DESCRIPTOR shape{64, 32, CU_AD_FORMAT_FLOAT, 2};
  CUarray array = nullptr;
  check(cuArrayCreate(&array, &shape));
  CUdeviceptr ordered = 0;
  check(cuMemAllocAsync(&ordered, mebibyte, nullptr));

  check(cuMemFreeAsync(ordered, nullptr));
  check(cuArrayDestroy(array));
  check(cuMemUnmap(mapped, 2 * mebibyte));
  check(cuMemFree(large[0]));
  check(cuMemFree(large[1]));
  allocate(100);
  CUdeviceptr none = 0;
  require(cuMemAlloc(&none, size_t{1} << 50) == CUDA_ERROR_OUT_OF_MEMORY);
  check(cuMemFree(large[2]));
  use_second_device();
}
