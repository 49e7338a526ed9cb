"""A kernel of the user's among CuPy's: at step 5 it gets a bad offset (offset), or fails its assert (assert)."""

import sys

import cupy

SOURCE = r"""
extern "C" __global__ void shift_rows(float* out, const float* in, long long offset, int limit) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  assert(in[index] < limit);
  out[index + offset] = in[index];
}
"""
shift_rows = cupy.RawKernel(SOURCE, "shift_rows", options=("-lineinfo",))
busy = cupy.ones((8192, 8192), cupy.float32)
data = cupy.ones(4096, cupy.float32)
out = cupy.zeros(8192, cupy.float32)


def step(number):
    offset = 1 << 40 if number == 5 and sys.argv[1] == "offset" else 16 * number
    scale = 1000 if number == 5 and sys.argv[1] == "assert" else 1
    busy @ busy
    scaled = cupy.tanh(data) * scale + 1
    shift_rows((16,), (256,), (out, scaled, cupy.int64(offset), cupy.int32(100)))
    return float(cupy.sqrt(cupy.abs(out - 2)).sum() + cupy.cumsum(out).max())


for number in range(8):
    print(step(number))
