// Built by nvcc, and linked with small_runtime.cpp.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "layouts/job.h"

struct Halves {
  __half half;
  __nv_bfloat16 brain;
  float2 pair;
};

__global__ void step(Job job, int count, Mode mode) { job.out[0] = job.alpha + count + static_cast<int>(mode); }

namespace inner {
static __global__ void hidden(Output output) { output.out[0] = 1; }
}  // namespace inner

template <class... Parts>
__global__ void several(Parts...) {}

extern "C" __global__ void plain_name(float* out, Shape shape) { out[0] = shape.rows; }

template <class Body>
__global__ void each(Body body) {
  body();
}

int main(int argc, char** argv) {
  cudump::enter_primary_context();
  Job job;
  fill(job, argc > 1 ? argv[1] : "");
  step<<<1, 32>>>(job, 3, job.mode);
  inner::hidden<<<1, 32>>>(job);
  several<<<1, 32>>>(Halves{__float2half(1.5F), __float2bfloat16(-2), {3, 4}}, Empty{});
  plain_name<<<1, 32>>>(job.out, job.in.shape);
  float* out = job.out;
  float scale = 2.5F;
  each<<<1, 32>>>([out, scale] __device__() { out[0] = scale; });
}
