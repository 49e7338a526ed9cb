#include "replay/driver.h"

#include <dlfcn.h>

namespace cudump::replay {

Result<Driver> Driver::load(const std::string& path) {
  Driver driver;
  driver.library_ = dlopen(path.empty() ? "libcuda.so.1" : path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!driver.library_) return fail("cannot load the CUDA driver: {}", dlerror());
  return driver;
}

Result<> Driver::start(int ordinal) {
  CUcontext context = nullptr;
  CUDUMP_TRY(CUDUMP_CALL(*this, cuInit, 0));
  CUDUMP_TRY(CUDUMP_CALL(*this, cuDeviceGet, &device_, ordinal));
  CUDUMP_TRY(CUDUMP_CALL(*this, cuDevicePrimaryCtxRetain, &context, device_));
  return CUDUMP_CALL(*this, cuCtxSetCurrent, context);
}

void* Driver::find(const char* name) const { return dlsym(library_, name); }

Result<> Driver::check(const char* function, CUresult result) const {
  if (result == CUDA_SUCCESS) return {};
  const char* name = nullptr;
  if (auto* get_name = reinterpret_cast<decltype(&cuGetErrorName)>(find("cuGetErrorName"))) get_name(result, &name);
  return fail("{} gives {}", function, name ? name : std::to_string(result));
}

}  // namespace cudump::replay
