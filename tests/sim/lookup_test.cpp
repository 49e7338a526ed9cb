#include <dlfcn.h>

#include <cstdint>
#include <cstring>
#include <string>

#include "fixture.h"

namespace {

void* resolve(const char* name, int version, cuuint64_t flags, CUdriverProcAddressQueryResult expected) {
  void* function = &version;
  auto status = CU_GET_PROC_ADDRESS_SUCCESS;
  OK(cuGetProcAddress_v2(name, &function, version, flags, &status));
  CHECK(status == expected);
  return function;
}

template <class Function>
Function* slot(const char* id, int index) {
  CUuuid uuid;
  std::memcpy(&uuid, id, sizeof uuid);
  const void* table = nullptr;
  OK(cuGetExportTable(&table, &uuid));
  return static_cast<Function* const*>(table)[index];
}

}  // namespace

TEST_CASE("cuGetProcAddress picks the newest spelling that the version allows") {
  constexpr auto found = CU_GET_PROC_ADDRESS_SUCCESS;
  CHECK(resolve("cuCtxCreate", 11030, 0, found) == dlsym(RTLD_DEFAULT, "cuCtxCreate_v2"));
  CHECK(resolve("cuCtxCreate", 11040, 2, found) == dlsym(RTLD_DEFAULT, "cuCtxCreate_v3"));
  CHECK(resolve("cuStreamQuery", 12000, 1, found) == dlsym(RTLD_DEFAULT, "cuStreamQuery"));
  CHECK(resolve("cuStreamQuery", 12000, 2, found) == dlsym(RTLD_DEFAULT, "cuStreamQuery_ptsz"));
  CHECK(resolve("cuCtxCreate_v2", 12000, 0, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND) == nullptr);
  CHECK(resolve("cuCtxCreate", 1000, 0, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT) == nullptr);
  void* function = &function;
  FAILS(cuGetProcAddress("cuNothing", &function, 12000, 0), NOT_FOUND);
  FAILS(cuGetProcAddress("cuCtxCreate", &function, CUDA_VERSION + 10, 0), INVALID_VALUE);
  CHECK(function == &function);
}

TEST_CASE("results have names") {
  const char* name = nullptr;
  OK(cuGetErrorName(CUDA_ERROR_NOT_READY, &name));
  CHECK(std::string(name) == "CUDA_ERROR_NOT_READY");
  FAILS(cuGetErrorName(static_cast<CUresult>(99), &name), INVALID_VALUE);
}

SIM_TEST("context storage keeps a value until it is deleted") {
  const char* id = "\xc6\x93\x33\x6e\x11\x21\xdf\x11\xa8\xc3\x68\xf3\x55\xd8\x95\x93";
  auto* put = slot<CUresult(CUcontext, void*, void*, void*)>(id, 0);
  auto* remove = slot<CUresult(CUcontext, void*)>(id, 1);
  auto* get = slot<CUresult(void**, CUcontext, void*)>(id, 2);
  void* value = nullptr;
  OK(put(nullptr, &value, &memory, nullptr));
  OK(get(&value, context, &value));
  CHECK(value == &memory);
  OK(remove(context, &value));
  FAILS(get(&value, context, &value), INVALID_HANDLE);
}

SIM_TEST("the runtime's table gives the primary context") {
  CUcontext from_table = nullptr;
  CUcontext retained = nullptr;
  auto* get =
      slot<CUresult(CUcontext*, CUdevice)>("\x6b\xd5\xfb\x6c\x5b\xf4\xe7\x4a\x89\x87\xd9\x39\x12\xfd\x9d\xf9", 2);
  OK(get(&from_table, 1));
  OK(cuDevicePrimaryCtxRetain(&retained, 1));
  CHECK(from_table == retained);
  OK(cuDevicePrimaryCtxRelease_v2(1));
  FAILS(cuDevicePrimaryCtxRelease_v2(1), INVALID_CONTEXT);
}

TEST_CASE("the unknown table's slots use stack and floating-point arguments") {
  const char* id = "\x69\xa2\x8e\x9f\x24\x49\x8b\x47\xb0\x30\xc5\xda\x33\x0e\xa4\xe9";
  using W = uint64_t;
  auto* sum =
      slot<W(W, W, W, W, W, W, W, W, W, W, double, double, double, double, double, double, double, double, double)>(id,
                                                                                                                    24);
  CHECK(sum(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19) == 19 * 20 * 39 / 6);
  CHECK(slot<double(double)>(id, 25)(1.25) == 2.5);
}
