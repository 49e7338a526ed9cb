"""CuPy: an NVRTC kernel, cuFFT, cuSOLVER and cuRAND."""

import cupy as cp

scale = cp.RawKernel(
    'extern "C" __global__ void scale(float* x, float k, int n) {'
    " int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i] *= k; }",
    "scale",
)
cp.random.seed(0)
x = cp.random.rand(64, 64, dtype=cp.float32)
scale((16,), (256,), (x, cp.float32(2.5), cp.int32(x.size)))
print("RESULT", float(cp.abs(cp.fft.fft2(x)).sum() + cp.linalg.inv(x + 64 * cp.eye(64)).sum()).hex())
