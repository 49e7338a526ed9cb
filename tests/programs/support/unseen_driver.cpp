// A driver as Memcheck sees a GPU's: calls succeed, and no byte is seen to be read or written.
#include <cstddef>

constexpr int invalid_value = 1;

#define SUCCEEDS(function) \
  int function() { return 0; }

extern "C" {

SUCCEEDS(cuArrayCreate_v2)
SUCCEEDS(cuArrayGetDescriptor_v2)
SUCCEEDS(cuDeviceGetCount)
SUCCEEDS(cuDeviceGetName)
SUCCEEDS(cuGraphGetNodes)
SUCCEEDS(cuLaunchKernel)
SUCCEEDS(cuMemcpy)
SUCCEEDS(cuMemcpy2D_v2)
SUCCEEDS(cuMemcpy3D_v2)
SUCCEEDS(cuMemcpyBatchAsync_v2)
SUCCEEDS(cuMemcpyDtoH_v2)
SUCCEEDS(cuMemcpyHtoDAsync_v2)
SUCCEEDS(cuMemcpyHtoD_v2)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuStreamBeginCapture_v2)
SUCCEEDS(cuStreamEndCapture)

int cuMemcpyAtoH_v2() { return invalid_value; }

// Every kernel is scale(int, Padded).
int cuKernelGetParamInfo(void* /*kernel*/, size_t index, size_t* offset, size_t* size) {
  *offset = 8 * index;
  *size = index == 0 ? 4 : 8;
  return index < 2 ? 0 : invalid_value;
}
}
