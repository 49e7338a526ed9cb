#!/usr/bin/env python3
"""A training run is held, another program takes its GPU memory, and it resumes to the same result."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness.installation import Installation
from harness.process import Command, run
from harness.script import run_checks

TRAINING = """
import os, sys
os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
import torch
torch.manual_seed(0)
torch.use_deterministic_algorithms(True)
ballast = torch.rand(1 << 30, device="cuda")
model = torch.nn.TransformerEncoderLayer(256, 4, dropout=0.1).cuda()
optimiser = torch.optim.AdamW(model.parameters())
for step in range(1500):
    loss = model(ballast[step << 16:][:1 << 16].view(32, 8, 256)).square().mean()
    optimiser.zero_grad(), loss.backward(), optimiser.step()
    if step == 10: print("started", flush=True)
print("RESULT", loss.item().hex())
"""
# It leaves less than the held program had.
GREEDY = """
import ctypes, sys
cuda, context, address, free, total = ctypes.CDLL("libcuda.so.1"), *(ctypes.c_size_t() for _ in range(4))
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0), cuda.cuCtxSetCurrent(context)
cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
size = ctypes.c_size_t(total.value - (3 << 30))
error = cuda.cuMemAlloc_v2(ctypes.byref(address), size) or cuda.cuMemsetD8_v2(address, 7, size)
print(error or cuda.cuCtxSynchronize(), flush=True)
sys.stdin.read()
"""


def start(command: Command) -> subprocess.Popen[str]:
    return subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def next_line(process: subprocess.Popen[str]) -> str:
    return process.stdout.readline().strip() if process.stdout else ""


def checks(cudump: Installation, folder: Path) -> Iterator[tuple[bool, str]]:
    trace = folder / "trace"

    def expect(status: int, command: str, text: str) -> tuple[bool, str]:
        answer = run([cudump.program, command, trace])
        said = (answer.stdout + answer.stderr).strip()
        return answer.status == status and text in said, f"{command}, {answer.seconds:.1f} s: {said}"

    with start([cudump.program, "run", "-o", trace, "--", sys.executable, "-c", TRAINING]) as training:
        next_line(training)
        yield expect(0, "hold", "GiB of GPU memory")
        with start([sys.executable, "-c", GREEDY]) as greedy:
            yield next_line(greedy) == "0", "another program fills all but 3 GiB of the GPU"
            yield expect(2, "resume", "must go back")
            yield expect(0, "why", "is held")
        usual = start([sys.executable, "-c", TRAINING])
        yield expect(0, "resume", "running again")
        result = next_line(training)
    yield usual.communicate()[0].splitlines()[-1] == result, f"the same {result} as with no pause"
    yield expect(0, "why", "was held for")


if __name__ == "__main__":
    sys.exit(run_checks(__doc__, checks))
