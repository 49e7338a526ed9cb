// What the test programs share.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <source_location>

namespace cudump {

inline void require(bool condition, std::source_location where = std::source_location::current()) {
  if (condition) return;
  std::fprintf(stderr, "%s:%u: requirement failed\n", where.file_name(), where.line());
  std::exit(1);
}

inline void check(CUresult result, std::source_location where = std::source_location::current()) {
  require(result == CUDA_SUCCESS, where);
}

inline void* open_driver(const char* name = "libcuda.so.1") {
  void* driver = dlopen(name, RTLD_NOW);
  require(driver != nullptr);
  return driver;
}

template <class Function>
Function* find_symbol(void* library, const char* name) {
  void* address = dlsym(library, name);
  require(address != nullptr);
  return reinterpret_cast<Function*>(address);
}

// For linked programs only.
inline void enter_primary_context() {
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
}

}  // namespace cudump
