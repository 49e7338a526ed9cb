// option_loop launch|saxpy|range COUNT: times a loop of runtime launches, cuBLAS calls or NVTX ranges.
#include <cublas_v2.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <string>

__global__ void add(float* sum, float term) { *sum += term; }

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string what = argv[1];
  const long count = std::stol(argv[2]);
  const float one = 1;
  float* values = nullptr;
  cublasHandle_t blas = nullptr;
  if (cudaMalloc(&values, 2 * sizeof one) != cudaSuccess) return 1;
  if (what == "saxpy" && cublasCreate(&blas) != CUBLAS_STATUS_SUCCESS) return 1;
  const bool launches = what == "launch";
  const auto run = [&](long times) {
    for (long time = 0; time < times; ++time) {
      if (blas) {
        cublasSaxpy(blas, 1, &one, values, 1, values + 1, 1);
      } else if (launches) {
        add<<<1, 1>>>(values, one);
      } else {
        nvtxRangePushA("step");
        nvtxRangePop();
      }
    }
    return cudaDeviceSynchronize() == cudaSuccess;
  };
  run(count / 10);
  const auto start = std::chrono::steady_clock::now();
  if (!run(count)) return 1;
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  std::printf("ns_per_call %f\n", time.count() / static_cast<double>(count));
}
