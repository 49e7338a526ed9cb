// Three kernels whose counters are compared with Nsight Compute's: one streams, one computes and one gathers.
#include <cstdio>
#include <vector>

__global__ void axpy(float* y, const float* x, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void multiply(float* c, const float* a, const float* b, int n) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void gather(float* out, const float* in, int n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i * 33u % n];
}

int main() {
  constexpr int count = 1 << 25, side = 4096;
  std::vector<float> host(count);
  for (int i = 0; i < count; ++i) host[i] = i % 251 * 0.01f;
  float *x, *y, *z;
  for (float** array : {&x, &y, &z}) {
    cudaMalloc(array, count * sizeof(float));
    cudaMemcpy(*array, host.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  }
  axpy<<<count / 256, 256>>>(y, x, 2.0f, count);
  multiply<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(z, x, y, side);
  gather<<<count / 256, 256>>>(x, z, count);
  const cudaError_t status = cudaMemcpy(host.data(), x, count * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("RESULT %a %d\n", host[12345], status);
}
