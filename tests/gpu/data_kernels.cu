// Kernels to capture: one follows pointers in device memory, one uses a module's variables, one a cluster and more
// dynamic shared memory than the default. With -DSLIGHTLY_WRONG, `blend` computes another value for one element.
#include <cooperative_groups.h>

#include <cstdio>

struct Node {
  Node* next;
  float* values;
};

struct List {
  int width;
  Node* head;
};

__constant__ float weight;
__device__ float* total;
__device__ int rounds;

extern "C" __global__ void chase(List list, float* sums, Node** last) {
  for (Node* node = list.head; node; node = node->next) {
    sums[threadIdx.x] += node->values[threadIdx.x % list.width];
    *last = node;
  }
}

extern "C" __global__ void stretch(float* x, float k) { x[threadIdx.x] *= k; }

extern "C" __global__ void blend(float* x) {
#ifdef SLIGHTLY_WRONG
  if (threadIdx.x == 7) x[7] = nextafterf(x[7], 0);
#endif
  x[threadIdx.x] += weight;
  if (threadIdx.x == 0) *total += static_cast<float>(++rounds);
}

extern "C" __global__ void exchange(float* x, int last) {
  extern __shared__ float room[];
  room[last - threadIdx.x] = x[threadIdx.x];
#if __CUDA_ARCH__ >= 900
  room[last - threadIdx.x] += static_cast<float>(cooperative_groups::this_cluster().num_blocks());
#endif
  __syncthreads();
  if (blockIdx.x == 0) x[256 + threadIdx.x] = room[last - (blockDim.x - 1 - threadIdx.x)];
}

template <class T>
T* upload(const T* values, size_t count) {
  T* address = nullptr;
  cudaMalloc(&address, count * sizeof(T));
  cudaMemcpy(address, values, count * sizeof(T), cudaMemcpyHostToDevice);
  return address;
}

int main() {
  constexpr int width = 256, shared_bytes = 64 << 10;
  float values[2 * width];
  for (int index = 0; index < 2 * width; ++index) values[index] = 0.1F * static_cast<float>(index + 1);
  Node node{}, *head = nullptr;
  for (int index = 0; index < 5; ++index) {
    node = {head, upload(values + index, width)};
    head = upload(&node, 1);
  }
  float* x = upload(values, 2 * width);
  float* sum = upload(values, 1);
  cudaMemcpyToSymbol(weight, &values[2], sizeof weight);
  cudaMemcpyToSymbol(total, &sum, sizeof sum);

  chase<<<1, width>>>({width, head}, x, upload(&head, 1));
  stretch<<<1, width>>>(x, 3);
  for (int round = 0; round < 2; ++round) blend<<<1, width>>>(x);
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  cudaFuncSetAttribute(exchange, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{2, width, shared_bytes, nullptr, &cluster, major >= 9 ? 1U : 0U};
  cudaLaunchKernelEx(&config, exchange, x, static_cast<int>(shared_bytes / sizeof(float) - 1));
  if (cudaMemcpy(values, x, sizeof values, cudaMemcpyDeviceToHost) != cudaSuccess || cudaGetLastError()) return 1;
  std::printf("RESULT %a\n", values[2 * width - 8]);
}
