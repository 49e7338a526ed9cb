"""A Triton kernel: compiler subprocesses, a cubin loaded from memory, the driver reached through dlsym."""

import torch
import triton
import triton.language as tl


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n), mask=i < n)


x = torch.arange(5000, device="cuda", dtype=torch.float32)
out = torch.empty_like(x)
add[(5,)](x, x, out, 5000, BLOCK=1024)
print("RESULT", out.sum().item())
