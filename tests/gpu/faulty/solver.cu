// An iterative solver with one fault at its 40th step, which the argument names.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int cells = 1 << 20, threads = 256, blocks = cells / threads;

__global__ void smooth(float* out, const float* in) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int near = 0; near < 2000; ++near) sum += in[(cell + near) % cells];
  out[cell] = sum / 2000;
}

__global__ void add_source(float* field, const float* source, long stride) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  field[cell] += source[cell * stride];
}

__global__ void verify(const float* field, float limit) { assert(field[threadIdx.x] < limit); }

__global__ void await_halo(const volatile int* arrived, int wanted) {
  const long long start = clock64();
  while (*arrived < wanted && clock64() - start < 30'000'000'000) continue;
}

__global__ void rescale(float* field, float factor) { field[blockIdx.x * blockDim.x + threadIdx.x] *= factor; }

__global__ void warm_up() {}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

int main(int, char** arguments) {
  const std::string fault = arguments[1];
  if (fault == "reset") {
    warm_up<<<1, 1>>>();
    check(cudaDeviceReset());
  }
  float *field, *next, *source;
  int* arrived;
  for (float** buffer : {&field, &next, &source}) {
    check(cudaMalloc(buffer, cells * sizeof(float)));
    check(cudaMemset(*buffer, 0, cells * sizeof(float)));
  }
  check(cudaMalloc(&arrived, sizeof(int)));
  check(cudaMemset(arrived, 0, sizeof(int)));
  std::vector<float> on_host(cells);
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));

  for (int step = 0; step < 60; ++step) {
    const auto breaks = [&](const char* name) { return step == 40 && fault == name; };
    const float* given = breaks("null") ? nullptr : source;
    smooth<<<blocks, threads, 0, stream>>>(next, field);
    rescale<<<blocks, threads, 0, stream>>>(next, 1.0F / (step + 1));
    add_source<<<blocks, threads, 0, stream>>>(next, given, breaks("stride") || breaks("reset") ? 1 << 24 : 1);
    verify<<<1, threads, 0, stream>>>(next, breaks("assert") ? -1 : 1);
    await_halo<<<1, 1, 0, stream>>>(arrived, breaks("hang") ? 1 : 0);
    if (breaks("shared")) rescale<<<blocks, threads, 1 << 20, stream>>>(next, 1);
    if (breaks("shared")) check(cudaGetLastError());
    if (breaks("hang")) std::fclose(std::fopen(arguments[2], "w"));
    std::swap(field, next);
    if (step % 16 == 15) check(cudaStreamSynchronize(stream));
  }
  check(cudaMemcpy(on_host.data(), field, cells * sizeof(float), cudaMemcpyDeviceToHost));
  std::printf("RESULT %g\n", on_host[0]);
}
