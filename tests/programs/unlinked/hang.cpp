// Prints its process id, finishes one call, and hangs in the mock driver's cuMemAlloc.
#include <unistd.h>

#include "support/driver.h"

using namespace cudump;

int main() {
  void* driver = open_driver();
  std::printf("%d\n", getpid());
  check(find_symbol<decltype(cuInit)>(driver, "cuInit")(0));
  CUdeviceptr memory = 0;
  find_symbol<decltype(cuMemAlloc)>(driver, "cuMemAlloc_v2")(&memory, 4096);
}
