// Prints what it is told by the driver, so that injected and altered answers show.
#include <cudaProfiler.h>

#include <initializer_list>

#include "support/driver.h"

using namespace cudump;

int main() {
  enter_primary_context();
  for (int round = 1; round <= 5; ++round) {
    if (round == 2 || round == 5) check(cuProfilerStart());
    CUdeviceptr memory = 0;
    const CUresult result = cuMemAlloc(&memory, round);
    std::printf("%d ", result);
    require((result == CUDA_SUCCESS) == (memory != 0));
    if (round == 3) check(cuProfilerStop());
  }
  for (const auto attribute : {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                               CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_WARP_SIZE}) {
    int value = 0;
    check(cuDeviceGetAttribute(&value, attribute, 0));
    std::printf("%d ", value);
  }
}
