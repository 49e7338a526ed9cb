"""CuPy on each of its allocators, with streams, events, a graph and a texture."""

import cupy
import cupyx
import numpy as np
from cupy.cuda import runtime, texture

total = 0.0
for pool in (cupy.cuda.MemoryPool(), cupy.cuda.MemoryAsyncPool(), cupy.cuda.MemoryPool(cupy.cuda.malloc_managed)):
    with cupy.cuda.using_allocator(pool.malloc):
        first, second = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
        host = cupyx.empty_pinned(1 << 16, np.float32)
        with first:
            values = cupy.asarray(np.ones(1 << 16, np.float32)) * 3
            first.begin_capture()
            values += 1
            graph = first.end_capture()
            graph.launch()
        with second:
            second.wait_event(first.record())
            values.get(out=host)
        second.synchronize()
        total += host.sum()
        del values, graph
    pool.free_all_blocks()
array = texture.CUDAarray(texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat), 32, 16)
array.copy_from(cupy.ones((16, 32), np.float32))
back = np.empty((16, 32), np.float32)
array.copy_to(back)
print("RESULT", total + back.sum())
