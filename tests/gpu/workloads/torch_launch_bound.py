"""The worst case for a tracer: tiny kernels back to back. Prints microseconds per operation."""

import statistics
import time

import torch

x = torch.zeros(16, device="cuda")
times = []
for _ in range(15):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(20_000):
        x.add_(1)
    torch.cuda.synchronize()
    times.append((time.perf_counter() - start) / 20_000 * 1e6)
print("RESULT", x[0].item())
print("us_per_op", round(statistics.median(times), 3))
