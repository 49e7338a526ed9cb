// A driver without start-up files, whose loading nothing announces.
#include <cuda.h>

extern "C" CUresult cuDeviceGet(CUdevice* /*device*/, int /*ordinal*/) { return CUDA_ERROR_NO_DEVICE; }
