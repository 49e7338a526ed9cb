// As under WSL2: it opens the library that INNER_DRIVER names, and passes each call on.
#include "support/driver.h"

namespace {

template <class Function>
Function* inner(const char* name) {
  static void* const driver = cudump::open_driver(std::getenv("INNER_DRIVER"));
  return cudump::find_symbol<Function>(driver, name);
}

}  // namespace

CUresult cuDriverGetVersion(int* driverVersion) { return inner<decltype(cuDriverGetVersion)>(__func__)(driverVersion); }

CUresult cuGetProcAddress(const char* symbol, void** pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* symbolStatus) {
  return inner<decltype(cuGetProcAddress)>(__func__)(symbol, pfn, cudaVersion, flags, symbolStatus);
}
