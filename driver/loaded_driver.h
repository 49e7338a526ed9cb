#pragma once

#include <dlfcn.h>

#include "driver/driver.h"

namespace cudump {

// A driver that a program of ours has loaded for itself. It is never unloaded.
class LoadedDriver final : public Driver {
 public:
  // With no path, the one that the loader finds.
  static Result<LoadedDriver> load(const std::string& path) {
    LoadedDriver driver;
    driver.library_ = dlopen(path.empty() ? "libcuda.so.1" : path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!driver.library_) return fail("cannot load the CUDA driver: {}", dlerror());
    return driver;
  }

  // Makes the device's primary context current.
  Result<> start(int ordinal) {
    CUcontext context = nullptr;
    CUDUMP_TRY(CUDUMP_CALL(*this, cuInit, 0));
    CUDUMP_TRY(CUDUMP_CALL(*this, cuDeviceGet, &device_, ordinal));
    CUDUMP_TRY(CUDUMP_CALL(*this, cuDevicePrimaryCtxRetain, &context, device_));
    return CUDUMP_CALL(*this, cuCtxSetCurrent, context);
  }

  CUdevice device() const { return device_; }
  void* find(const char* name) const override { return dlsym(library_, name); }

 private:
  void* library_ = nullptr;
  CUdevice device_ = 0;
};

}  // namespace cudump
