// Kernels that take a known time, launched directly and by a graph, with a copy and a memset. For spin_time.py.
#include <unistd.h>

#include <cstdio>
#include <initializer_list>

__global__ void spin(unsigned long long nanoseconds) {
  unsigned long long start = 0, now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < nanoseconds);
}

int main() {
  static char host[1 << 20];
  void* memory = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaMalloc(&memory, sizeof host);
  cudaStreamCreate(&stream);
  cudaMemcpy(memory, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemsetAsync(memory, 1, sizeof host, stream);
  for (const unsigned long long nanoseconds : {1'000'000, 10'000'000, 300'000'000})
    spin<<<1, 1, 0, stream>>>(nanoseconds);

  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  spin<<<1, 1, 0, stream>>>(2'000'000);
  usleep(500'000);  // a periodic flush must not spoil the capture
  spin<<<1, 1, 0, stream>>>(4'000'000);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  const cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  return error != cudaSuccess;
}
