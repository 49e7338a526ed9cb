// Each test loads the simulator afresh, which works only if the one before it unloaded.
#include <dlfcn.h>

#include <cstdlib>
#include <initializer_list>

#include "fixture.h"

namespace {

struct Loaded {
  void* library = dlopen(SIMULATOR, RTLD_NOW);

  Loaded() { REQUIRE(library); }
  ~Loaded() {
    for (const char* name : {"CUDUMP_SIM_MEMORY", "CUDUMP_SIM_NOT_READY", "CUDUMP_SIM_NO_PARAM_INFO"}) unsetenv(name);
    dlclose(library);
    CHECK(dlopen(SIMULATOR, RTLD_NOW | RTLD_NOLOAD) == nullptr);
  }

  template <class... Args>
  CUresult call(const char* name, Args... args) {
    return reinterpret_cast<CUresult (*)(Args...)>(dlsym(library, name))(args...);
  }

  void start_with(const char* name, const char* value) {
    setenv(name, value, 1);
    CUcontext context = nullptr;
    OK(call("cuInit", 0));
    OK(call("cuCtxCreate_v2", &context, 0, 0));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Loaded, "before cuInit no argument is touched") {
  CHECK(dlsym(library, "cudump_simulator") != nullptr);
  auto* bad = reinterpret_cast<void*>(8);
  for (const char* name : {"cuCtxGetCurrent", "cuDeviceGetCount", "cuMemcpy3D_v2", "cuModuleLoad",
                           "cuLibraryLoadFromFile", "cuLaunchKernelEx", "cuGraphAddKernelNode_v2", "cuCtxCreate_v3"}) {
    FAILS(call(name, bad, bad, bad, bad, bad, bad, bad, bad), NOT_INITIALIZED);
  }
}

TEST_CASE_FIXTURE(Loaded, "CUDUMP_SIM_MEMORY sets the size of a device") {
  start_with("CUDUMP_SIM_MEMORY", "1000");
  CUdeviceptr memory = 0;
  OK(call("cuMemAlloc_v2", &memory, size_t{1000}));
  FAILS(call("cuMemAlloc_v2", &memory, size_t{1}), OUT_OF_MEMORY);
}

TEST_CASE_FIXTURE(Loaded, "CUDUMP_SIM_NOT_READY delays queries") {
  start_with("CUDUMP_SIM_NOT_READY", "2");
  FAILS(call("cuStreamQuery", nullptr), NOT_READY);
  FAILS(call("cuStreamQuery", nullptr), NOT_READY);
  OK(call("cuStreamQuery", nullptr));
}

TEST_CASE_FIXTURE(Loaded, "CUDUMP_SIM_NO_PARAM_INFO takes away the kernel queries") {
  start_with("CUDUMP_SIM_NO_PARAM_INFO", "1");
  FAILS(call("cuFuncGetName", nullptr, nullptr), NOT_SUPPORTED);
  FAILS(call("cuKernelGetParamInfo", nullptr, size_t{0}, nullptr, nullptr), NOT_SUPPORTED);
}

TEST_CASE_FIXTURE(Loaded, "a switch that is not a number fails cuInit") {
  setenv("CUDUMP_SIM_MEMORY", "1G", 1);
  FAILS(call("cuInit", 0), INVALID_VALUE);
}
