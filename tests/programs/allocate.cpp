// A short, ordinary run with one failed call. Prints the addresses that the trace should show.
#include "support/driver.h"

using namespace cudump;

int main() {
  enter_primary_context();
  CUstream stream = nullptr;
  CUdeviceptr memory = 0;
  CUdevice device = 0;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  check(cuMemAlloc(&memory, 4096));
  require(cuDeviceGet(&device, 99) == CUDA_ERROR_INVALID_DEVICE);
  check(cuMemFree(memory));
  check(cuStreamDestroy(stream));
  std::printf("%p %#llx\n", static_cast<void*>(stream), memory);
}
