// A driver that passes each call on to the one that it is linked to. After each launch of a kernel with SPOILT_KERNEL
// in its name, it flips a bit SPOILT_OFFSET bytes behind where parameter SPOILT_PARAMETER points. Both numbers are 0 if
// unset.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#if CUDA_VERSION < 12030
extern "C" CUresult cuFuncGetName(const char** name, CUfunction function);
extern "C" CUresult cuKernelGetName(const char** name, CUkernel kernel);
#endif

namespace {

long setting(const char* name) { return std::getenv(name) ? std::strtol(std::getenv(name), nullptr, 10) : 0; }

}  // namespace

extern "C" CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                                   unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                                   CUstream hStream, void** kernelParams, void** extra) {
  static auto* const real = reinterpret_cast<decltype(cuLaunchKernel)*>(dlsym(RTLD_NEXT, "cuLaunchKernel"));
  const CUresult result = real(f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes,
                               hStream, kernelParams, extra);
  const char *name = nullptr, *const spoilt = std::getenv("SPOILT_KERNEL");
  if (result != CUDA_SUCCESS || !spoilt || !kernelParams) return result;
  if (cuFuncGetName(&name, f) != CUDA_SUCCESS) cuKernelGetName(&name, reinterpret_cast<CUkernel>(f));
  if (!name || !std::strstr(name, spoilt)) return result;
  const CUdeviceptr place =
      *static_cast<CUdeviceptr*>(kernelParams[setting("SPOILT_PARAMETER")]) + setting("SPOILT_OFFSET");
  unsigned char byte = 0;
  cuMemcpyDtoHAsync(&byte, place, 1, hStream);
  cuStreamSynchronize(hStream);
  return cuMemsetD8Async(place, byte ^ 1, 1, hStream);
}
