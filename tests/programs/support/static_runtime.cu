// Built by nvcc, which links the CUDA runtime statically. Exits with cudaMalloc's result.
__global__ void fill(int* values) { values[threadIdx.x] = 1; }

int main() {
  int* values = nullptr;
  const cudaError_t result = cudaMalloc(&values, 32 * sizeof(int));
  if (result == cudaSuccess) fill<<<1, 32>>>(values);
  return result;
}
