// Passes what a careless tracer would fault on or print raw. Every call fails.
#include <sys/mman.h>

#include "support/driver.h"

using namespace cudump;

int main() {
  enter_primary_context();
  void* unreadable = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(unreadable != MAP_FAILED);
  CUfunction function = nullptr;
  require(cuModuleGetFunction(&function, nullptr, "a\"b\nc\x1b[31m\xff") != CUDA_SUCCESS);
  require(cuDeviceGet(static_cast<CUdevice*>(unreadable), 99) != CUDA_SUCCESS);
  require(cuDeviceGet(nullptr, 0) != CUDA_SUCCESS);
}
