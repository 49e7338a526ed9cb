// Like the real runtime, it starts the driver at its first call and loads each kernel at its first launch.
#include <cuda.h>

#include <map>

#include "runtime/compiler_calls.h"

namespace {

struct Registered {
  const void* image;
  const char* name;
  CUkernel kernel;
};

// Each copy of the library has its own.
struct State {
  std::map<const void*, Registered> kernels;
  cudaError_t last_error = cudaSuccess;
  int device = 0;
  bool started = false;
} state;

void start() {
  if (state.started) return;
  state.started = true;
  constexpr CUuuid runtime_interface{{'\x6b', '\xd5', '\xfb', '\x6c', '\x5b', '\xf4', '\xe7', '\x4a', '\x89', '\x87',
                                      '\xd9', '\x39', '\x12', '\xfd', '\x9d', '\xf9'}};
  const void* table = nullptr;
  CUcontext context = nullptr;
  cuInit(0);
  cuGetExportTable(&table, &runtime_interface);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
}

// The two APIs number their errors alike.
cudaError_t finish(CUresult result) {
  if (result != CUDA_SUCCESS) state.last_error = static_cast<cudaError_t>(result);
  return static_cast<cudaError_t>(result);
}

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)
void** __cudaRegisterFatBinary(void* fatCubin) { return static_cast<void**>(fatCubin); }

void __cudaRegisterFunction(void** fatCubinHandle, const char* hostFun, char*, const char* deviceName, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  state.kernels[hostFun] = {fatCubinHandle, deviceName, nullptr};
}

cudaError_t __cudaGetKernel(CUkern_st** kernelPtr, const void* entryFuncAddr) {
  *kernelPtr = reinterpret_cast<CUkern_st*>(&state.kernels.at(entryFuncAddr));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args, size_t sharedMem,
                               cudaStream_t stream) {
  start();
  auto& registered = *static_cast<Registered*>(const_cast<void*>(func));
  if (!registered.kernel) {
    CUlibrary library = nullptr;
    cuLibraryLoadData(&library, registered.image, nullptr, nullptr, 0, nullptr, nullptr, 0);
    cuLibraryGetKernel(&registered.kernel, library, registered.name);
  }
  return finish(cuLaunchKernel(reinterpret_cast<CUfunction>(registered.kernel), gridDim.x, gridDim.y, gridDim.z,
                               blockDim.x, blockDim.y, blockDim.z, sharedMem, stream, args, nullptr));
}

cudaError_t cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args, size_t sharedMem,
                             cudaStream_t stream) {
  return __cudaLaunchKernel(&state.kernels.at(func), gridDim, blockDim, args, sharedMem, stream);
}

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  start();
  return finish(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(devPtr), size));
}

cudaError_t cudaFree(void* devPtr) { return finish(cuMemFree(address(devPtr))); }

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  if (kind != cudaMemcpyHostToDevice) return state.last_error = cudaErrorInvalidMemcpyDirection;
  return finish(cuMemcpyHtoD(address(dst), src, count));
}

cudaError_t cudaStreamCreate(cudaStream_t* pStream) { return finish(cuStreamCreate(pStream, 0)); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return finish(cuStreamSynchronize(stream)); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return finish(cuStreamDestroy(stream)); }
cudaError_t cudaGetLastError() { return state.last_error; }

cudaError_t cudaSetDevice(int device) {
  state.device = device;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = state.device;
  return cudaSuccess;
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
