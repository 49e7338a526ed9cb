// racing_kernel NAME: launches a kernel of that name, which only the simulator takes, on two streams at once.
#include <string>

#include "support/driver.h"

using namespace cudump;

int main(int argc, char** argv) {
  require(argc == 2);
  enter_primary_context();
  const std::string ptx = std::string(".version 8.0\n.target sm_80\n.entry ") + argv[1] + " (.param .u64 x) { ret; }\n";
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CUdeviceptr memory = 0;
  void* parameter = &memory;
  check(cuModuleLoadData(&module, ptx.c_str()));
  check(cuModuleGetFunction(&kernel, module, argv[1]));
  check(cuMemAlloc(&memory, 256));
  for (int launch = 0; launch < 2; ++launch) {
    CUstream stream = nullptr;
    check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, &parameter, nullptr));
  }
}
