"""Numba kernels on two streams, with pinned, mapped and managed arrays."""

import numpy as np

np.row_stack = np.vstack  # numba-cuda asks for it, and NumPy has dropped it

from numba import cuda  # noqa: E402


@cuda.jit
def add(values, step):
    at = cuda.grid(1)
    if at < values.size:
        values[at] += step


total = 0.0
streams = [cuda.stream(), cuda.stream()]
for round_number in range(12):
    stream = streams[round_number % 2]
    host = cuda.pinned_array(4096, np.float32)
    host[:] = round_number
    values = cuda.to_device(host, stream)
    add[32, 128, stream](values, 1)
    values.copy_to_host(host, stream)
    stream.synchronize()
    total += host.sum()
for shared in (cuda.managed_array(512, np.float32), cuda.mapped_array(512, np.float32)):
    shared[:] = 1
    add[4, 128](shared, 2)
    cuda.synchronize()
    total += shared.sum()
ordinary = np.ones(256, np.float32)
with cuda.pinned(ordinary):
    add[2, 128](ordinary, 1)
total += cuda.reduce(lambda a, b: a + b)(ordinary)
print("RESULT", total)
