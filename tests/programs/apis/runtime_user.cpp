// runtime_user work [SIZE] | faults | open LIBRARY...
#include <string_view>
#include <vector>

#include "runtime/compiler_calls.h"
#include "support/driver.h"

using namespace cudump;

namespace {

char image[] = R"(.version 7.0
.target sm_70
.address_size 64
.visible .entry _Z5scalePffi(.param .u64 data, .param .f32 factor, .param .u32 count) { ret; }
)";
const char host_function = 0;

void work(size_t size) {
  __cudaRegisterFunction(__cudaRegisterFatBinary(image), &host_function, nullptr, "_Z5scalePffi", -1, nullptr, nullptr,
                         nullptr, nullptr, nullptr);
  void* data = nullptr;
  if (const cudaError_t error = cudaMalloc(&data, size); error != cudaSuccess) {
    std::printf("error %d\n", error);
    return;
  }
  float factor = 2.5F;
  int count = 7;
  void* arguments[] = {&data, &factor, &count};
  cudaStream_t stream = nullptr;
  CUkern_st* kernel = nullptr;
  require(cudaStreamCreate(&stream) == cudaSuccess);
  require(cudaMemcpy(data, &factor, sizeof factor, cudaMemcpyHostToDevice) == cudaSuccess);
  require(cudaLaunchKernel(&host_function, {2, 3, 4}, {32}, arguments, 0, stream) == cudaSuccess);
  require(__cudaGetKernel(&kernel, &host_function) == cudaSuccess);
  require(__cudaLaunchKernel(kernel, {1}, {64}, arguments, 0, stream) == cudaSuccess);
  require(cudaStreamSynchronize(stream) == cudaSuccess);
  require(cudaStreamDestroy(stream) == cudaSuccess);
  require(cudaFree(data) == cudaSuccess);
}

void faults() {
  void* data = nullptr;
  cudaStream_t stream = nullptr;
  cudaMalloc(&data, size_t{1} << 60);
  cudaGetLastError();
  cudaMalloc(&data, 64);
  cudaMemcpy(data, data, 1, cudaMemcpyHostToHost);
  cudaFree(data);
  cudaFree(data);
  cudaStreamCreate(&stream);
  cudaStreamDestroy(stream);
  cudaStreamSynchronize(stream);
}

// Each copy must get its own calls.
void open_all(const std::vector<const char*>& paths) {
  std::vector<void*> libraries;
  libraries.reserve(paths.size());
  for (const char* path : paths) {
    libraries.push_back(open_driver(path));
    find_symbol<decltype(cudaSetDevice)>(libraries.back(), "cudaSetDevice")(static_cast<int>(libraries.size()));
  }
  for (void* library : libraries) {
    int device = 0;
    find_symbol<decltype(cudaGetDevice)>(library, "cudaGetDevice")(&device);
    std::printf("%d\n", device);
  }
}

}  // namespace

int main(int argc, char** argv) {
  require(argc > 1);
  const std::string_view mode = argv[1];
  if (mode == "work") work(argc > 2 ? std::strtoul(argv[2], nullptr, 10) : 256);
  if (mode == "faults") faults();
  if (mode == "open") open_all({argv + 2, argv + argc});
}
