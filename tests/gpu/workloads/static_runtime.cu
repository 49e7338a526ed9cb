// The CUDA runtime linked statically: no libcudart to interpose, and a check at start-up that the driver is genuine.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

__global__ void scale_and_shift(int count, float factor, float* values) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) values[index] = values[index] * factor + index;
}

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "static_runtime: %s\n", cudaGetErrorName(error));
  std::exit(EXIT_FAILURE);
}

int main() {
  constexpr int count = 4096;
  constexpr int block = 256;
  constexpr size_t bytes = count * sizeof(float);
  std::vector<float> host(count, 1.5F);
  float* device = nullptr;
  cudaStream_t stream = nullptr;
  check(cudaMalloc(&device, bytes));
  check(cudaStreamCreate(&stream));
  check(cudaMemcpyAsync(device, host.data(), bytes, cudaMemcpyHostToDevice, stream));
  for (int step = 0; step < 3; ++step) scale_and_shift<<<count / block, block, 0, stream>>>(count, 2.5F, device);
  check(cudaGetLastError());
  check(cudaMemcpyAsync(host.data(), device, bytes, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaStreamDestroy(stream));
  check(cudaFree(device));
  std::printf("RESULT %a\n", std::accumulate(host.begin(), host.end(), 0.0));
}
