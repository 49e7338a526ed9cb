#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <string>

#include "fixture.h"

SIM_TEST("a copy or memset past the end fails and writes nothing") {
  const std::string ones(size + 1, 1);
  CHECK(memory % 512 == 0);
  FAILS(cuMemcpyHtoD_v2(memory, ones.data(), size + 1), INVALID_VALUE);
  FAILS(cuMemcpyHtoD_v2(memory, ones.data(), SIZE_MAX), INVALID_VALUE);
  FAILS(cuMemcpyHtoD_v2(memory, nullptr, 1), INVALID_VALUE);
  FAILS(cuMemsetD32_v2(memory, 1, size / 4 + 1), INVALID_VALUE);
  FAILS(cuMemsetD32_v2(memory, 1, SIZE_MAX / 4 + 2), INVALID_VALUE);
  FAILS(cuMemsetD16_v2(memory + 1, 1, 1), INVALID_VALUE);
  FAILS(cuMemsetD2D8_v2(memory, 16, 1, 1, 5), INVALID_VALUE);
  CHECK(byte_at(memory) == 0);
  OK(cuMemcpyHtoD_v2(memory, ones.data(), size));
  OK(cuMemsetD2D16_v2(memory, 16, 0x0302, 1, 4));
  CHECK(byte_at(memory + 49) == 3);
  CHECK(byte_at(memory + 50) == 1);
}

SIM_TEST("memory is freed once, by its own function, or with its context") {
  size_t before = 0;
  size_t after = 0;
  FAILS(cuMemFree_v2(memory + 1), INVALID_VALUE);
  FAILS(cuMemFreeHost(reinterpret_cast<void*>(memory)), INVALID_VALUE);
  OK(cuMemFree_v2(memory));
  FAILS(cuMemFree_v2(memory), INVALID_VALUE);
  OK(cuMemGetInfo_v2(&before, nullptr));
  {
    const InContext other;
  }
  OK(cuMemGetInfo_v2(&after, nullptr));
  CHECK(before == after);
}

SIM_TEST("a box is copied into an array and a row out of it") {
  CUarray array = nullptr;
  const CUDA_ARRAY3D_DESCRIPTOR shape{4, 2, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0};
  OK(cuArray3DCreate_v2(&array, &shape));
  CUDA_MEMCPY3D in{.srcMemoryType = CU_MEMORYTYPE_HOST,
                   .srcHost = "ab.cd.ef.gh.",
                   .srcPitch = 3,
                   .srcHeight = 2,
                   .dstXInBytes = 2,
                   .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                   .dstArray = array,
                   .WidthInBytes = 2,
                   .Height = 2,
                   .Depth = 2};
  OK(cuMemcpy3D_v2(&in));
  std::string row = "..";
  const CUDA_MEMCPY2D out{.srcXInBytes = 2,
                          .srcY = 1,
                          .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                          .srcArray = array,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = row.data(),
                          .WidthInBytes = 2,
                          .Height = 1};
  OK(cuMemcpy2D_v2(&out));
  CHECK(row == "cd");
  in.dstZ = 1;
  FAILS(cuMemcpy3D_v2(&in), INVALID_VALUE);
  OK(cuArrayDestroy(array));
  FAILS(cuMemcpy2D_v2(&out), INVALID_HANDLE);
}

SIM_TEST("pointers know their allocation and pool") {
  CUmemoryPool pool = nullptr;
  CUmemoryPool found = nullptr;
  CUdeviceptr pooled = 0;
  CUdeviceptr base = 0;
  OK(cuDeviceGetDefaultMemPool(&pool, 0));
  OK(cuMemAllocAsync(&pooled, 100, nullptr));
  OK(cuPointerGetAttribute(&found, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pooled + 99));
  OK(cuMemGetAddressRange_v2(&base, nullptr, pooled + 99));
  CHECK(found == pool);
  CHECK(base == pooled);
  FAILS(cuMemGetAddressRange_v2(&base, nullptr, pooled + 100), NOT_FOUND);
  OK(cuMemFreeAsync(pooled, nullptr));

  std::string host(100, 'x');
  OK(cuMemHostRegister_v2(host.data() + 1, 10, 0));
  FAILS(cuMemHostRegister_v2(host.data(), 2, 0), HOST_MEMORY_ALREADY_REGISTERED);
  OK(cuMemHostUnregister(host.data() + 1));
}

SIM_TEST("two mappings of one allocation share bytes, and an address can be reserved again") {
  constexpr size_t unit = 2 << 20;
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc right{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr range = 0;
  CUdeviceptr again = 0;
  OK(cuMemAddressReserve(&range, 2 * unit, 0, 0, 0));
  OK(cuMemCreate(&handle, unit, &properties, 0));
  OK(cuMemMap(range, unit, 0, handle, 0));
  OK(cuMemMap(range + unit, unit, 0, handle, 0));
  FAILS(cuMemMap(range + 2 * unit, unit, 0, handle, 0), INVALID_VALUE);
  OK(cuMemRelease(handle));
  FAILS(cuMemsetD8_v2(range, 7, 1), INVALID_VALUE);
  OK(cuMemSetAccess(range, 2 * unit, &right, 1));
  OK(cuMemsetD8_v2(range + unit - 1, 7, 2));
  CHECK(byte_at(range) == 7);
  FAILS(cuMemAddressFree(range, 2 * unit), INVALID_VALUE);
  OK(cuMemUnmap(range, 2 * unit));
  OK(cuMemAddressFree(range, 2 * unit));
  OK(cuMemAddressReserve(&again, unit, 0, range, 0));
  CHECK(again == range);
  OK(cuMemAddressFree(again, unit));
}

SIM_TEST("another process reaches memory through an IPC handle") {
  CUipcMemHandle handle{};
  CUdeviceptr opened = 0;
  FAILS(cuIpcOpenMemHandle_v2(&opened, handle, 0), INVALID_HANDLE);
  OK(cuMemsetD8_v2(memory, 5, size));
  OK(cuIpcGetMemHandle(&handle, memory));
  const pid_t child = fork();
  if (child == 0) _exit(cuIpcOpenMemHandle_v2(&opened, handle, 0) || cuMemsetD8_v2(opened + 1, 9, 1));
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(byte_at(memory) == 5);
  CHECK(byte_at(memory + 1) == 9);
}
