// The corners of the runtime that frameworks seldom use, each used correctly.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#define OK(call) \
  if (const cudaError_t error = (call)) std::exit(std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(error)) > 0)

constexpr int count = 256;
constexpr size_t bytes = count * sizeof(float);
__device__ float table[count];
__managed__ float managed_sum;

__global__ void add(float* values, float step) { values[threadIdx.x] += step; }
__global__ void sum_table() { atomicAdd(&managed_sum, table[threadIdx.x]); }
__global__ void count_down(cudaGraphConditionalHandle condition, float* values) {
  cudaGraphSetConditional(condition, ++values[0] < 5);
}

float first_of(const float* values) {
  float first = 0;
  OK(cudaMemcpy(&first, values, sizeof first, cudaMemcpyDefault));
  return first;
}

float symbols() {
  const std::vector<float> ones(count, 1);
  OK(cudaMemcpyToSymbol(table, ones.data(), bytes));
  sum_table<<<1, count>>>();
  OK(cudaDeviceSynchronize());
  return managed_sum;
}

float loop_in_graph(cudaStream_t stream) {
  float* values = nullptr;
  OK(cudaMalloc(&values, bytes));
  OK(cudaMemsetAsync(values, 0, bytes, stream));
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  cudaGraphNodeParams loop{cudaGraphNodeTypeConditional};
  OK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
  OK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                   cudaStreamCaptureModeGlobal));
  count_down<<<1, 1, 0, stream>>>(loop.conditional.handle, values);
  OK(cudaStreamEndCapture(stream, nullptr));
  cudaUserObject_t object = nullptr;
  OK(cudaUserObjectCreate(&object, std::malloc(1), std::free, 1, cudaUserObjectNoDestructorSync));
  OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
  const float result = first_of(values);
  OK(cudaGraphExecDestroy(executable));
  OK(cudaFree(values));
  return result;
}

float memory_in_graph(cudaStream_t stream) {
  float *values = nullptr, *pinned = nullptr;
  OK(cudaMallocHost(&pinned, bytes));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&values, bytes, stream));
  OK(cudaMemsetAsync(values, 0, bytes, stream));
  add<<<1, count, 0, stream>>>(values, 2);
  OK(cudaMemcpyAsync(pinned, values, bytes, cudaMemcpyDeviceToHost, stream));
  cudaGraph_t graph = nullptr;
  OK(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  for (int round = 0; round < 3; ++round) OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
  OK(cudaStreamSynchronize(stream));
  const float result = first_of(values) + pinned[0];
  OK(cudaFree(values));
  OK(cudaFreeHost(pinned));
  return result;
}

float host_pool(cudaStream_t stream) {
  cudaMemPoolProps properties{cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeHostNuma, 0}};
  cudaMemPool_t pool = nullptr;
  OK(cudaMemPoolCreate(&pool, &properties));
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  OK(cudaMemPoolSetAccess(pool, &access, 1));
  float *host = nullptr, *device = nullptr;
  OK(cudaMallocFromPoolAsync(&host, bytes, pool, stream));
  OK(cudaMallocAsync(&device, bytes, stream));
  OK(cudaStreamSynchronize(stream));
  for (int at = 0; at < count; ++at) host[at] = 7;
  OK(cudaMemcpy(device, host, bytes, cudaMemcpyDefault));
  OK(cudaMemPoolDestroy(pool));
  const float result = first_of(device);
  OK(cudaFreeAsync(host, stream));
  OK(cudaFreeAsync(device, stream));
  return result;
}

float threads() {
  float results[4] = {};
  std::vector<std::thread> all;
  for (float& result : results)
    all.emplace_back([&result] {
      float* values = nullptr;
      size_t pitch = 0;
      OK(cudaMallocPitch(&values, &pitch, bytes, 4));
      OK(cudaMemset2DAsync(values, pitch, 0, bytes, 4, cudaStreamPerThread));
      add<<<1, count, 0, cudaStreamPerThread>>>(values, 1);
      result = first_of(values);
      OK(cudaFree(values));
    });
  for (std::thread& thread : all) thread.join();
  return results[0] + results[3];
}

int main() {
  float total = 0;
  for (int life = 0; life < 2; ++life) {
    cudaStream_t stream = nullptr;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    total += loop_in_graph(stream) + memory_in_graph(stream) + host_pool(stream) + threads();
    if (life == 1) total += symbols();
    OK(cudaStreamSynchronize(stream));
    if (life == 0) OK(cudaDeviceReset());
  }
  std::printf("RESULT %g\n", total);
}
