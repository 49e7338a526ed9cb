// Uses what a whole replay has to cover beyond plain memory and launches, and brings a result of each to the host.
#include <cstdio>
#include <thread>
#include <vector>

constexpr int count = 1024, size = count * sizeof(float);

__constant__ float weights[4];
__device__ float total;
__managed__ float offset;

__global__ void weigh(float* x) { x[threadIdx.x] = x[threadIdx.x] * weights[threadIdx.x % 4] + offset; }
__global__ void add(float* x, float amount) { x[threadIdx.x] += amount; }
__global__ void keep(const float* x) { total += x[7]; }
__global__ void sample(float* out, cudaTextureObject_t texture) {
  out[threadIdx.x] = tex2D<float>(texture, threadIdx.x % 32, threadIdx.x / 32);
}
__global__ void follow(float** table) { table[threadIdx.x % 2][threadIdx.x] += 1; }

__global__ void await(volatile int* flag, float* x) {
  while (*flag == 0) continue;
  x[5] += *flag;
}

float first_of(const float* device) {
  std::vector<float> host(count);
  cudaMemcpy(host.data(), device, size, cudaMemcpyDefault);
  return host[5];
}

float through_flag(float* x, cudaStream_t stream) {
  int* flag = nullptr;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 0;
  await<<<1, 1, 0, stream>>>(flag, x);
  *static_cast<volatile int*>(flag) = 7;
  cudaStreamSynchronize(stream);
  return first_of(x);
}

float through_texture(const std::vector<float>& ramp, float* out) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaMallocArray(&resource.res.array.array, &format, 32, 32);
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, ramp.data(), 128, 128, 32, cudaMemcpyHostToDevice);
  const cudaTextureDesc description{};
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &description, nullptr);
  sample<<<1, count>>>(out, texture);
  return first_of(out);
}

float through_graph(float* x, float* pinned, cudaStream_t stream) {
  cudaGraphExec_t executable = nullptr;
  for (int round = 1; round <= 3; ++round) {
    cudaGraph_t graph = nullptr;
    float* scratch = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&scratch, size, stream);
    cudaMemcpyAsync(scratch, pinned, size, cudaMemcpyHostToDevice, stream);
    add<<<1, count, 0, stream>>>(scratch, round);
    cudaMemcpyAsync(x, scratch, size, cudaMemcpyDeviceToDevice, stream);
    cudaMemcpyAsync(pinned, x, size, cudaMemcpyDeviceToHost, stream);
    cudaFreeAsync(scratch, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphExecUpdateResultInfo update;
    if (!executable || cudaGraphExecUpdate(executable, graph, &update) != cudaSuccess)
      cudaGraphInstantiate(&executable, graph);
    cudaGetLastError();
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
    pinned[5] *= 2;
  }
  return pinned[5];
}

int main() {
  std::vector<float> ramp(count), registered(count, 1);
  for (int i = 0; i < count; ++i) ramp[i] = i;
  float *x, *pinned, *managed, *pooled, **table, sum = 0, kept = 0;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&x, size);
  cudaMallocHost(&pinned, size);
  cudaMallocManaged(&managed, size);
  cudaHostRegister(registered.data(), size, cudaHostRegisterMapped);
  cudaMemcpy(x, ramp.data(), size, cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(weights, &ramp[2], sizeof weights);
  offset = 3;
  for (int i = 0; i < count; ++i) pinned[i] = managed[i] = i;
  for (float* values : {x, pinned, managed, registered.data()}) {
    weigh<<<1, count>>>(values);
    keep<<<1, 1>>>(values);
    sum += first_of(values);
  }
  cudaMemcpyFromSymbol(&kept, total, sizeof kept);

  sum += through_flag(x, stream);

  float* const both[] = {x, managed};
  cudaMalloc(&table, sizeof both);
  cudaMemcpy(table, both, sizeof both, cudaMemcpyHostToDevice);
  managed[5] = -1;
  follow<<<1, count>>>(table);
  cudaDeviceSynchronize();
  sum += managed[5];

  std::thread([&] {
    cudaMallocAsync(&pooled, size, cudaStreamPerThread);
    cudaMemsetAsync(pooled, 0, size, cudaStreamPerThread);
    add<<<1, count, 0, cudaStreamPerThread>>>(pooled, 4);
    sum += first_of(pooled);
    cudaFreeAsync(pooled, cudaStreamPerThread);
  }).join();
  sum += through_texture(ramp, x) + through_graph(x, pinned, stream);
  std::printf("RESULT %g %g %d\n", sum, kept, cudaDeviceSynchronize());
  cudaDeviceReset();
}
