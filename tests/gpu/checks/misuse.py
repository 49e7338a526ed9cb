"""`cudump check` finds no error in a workload, nor in PyTorch with its other two allocators."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.process import Failure
from harness.recording import Recording, record_again

# Each with a call that shows that it was in use.
ALLOCATORS = {"expandable_segments:True": "cuMemMap", "backend:cudaMallocAsync": "cuMemAllocAsync"}
USE_ALLOCATORS = ("torch_train", "torch_transformer", "torch_graph")


def expect_clean(recording: Recording, trace: Path) -> str:
    command: list[str | Path] = [recording.cudump.program, "check", trace]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=recording.timeout)
    lines = [line[:200] for line in (done.stdout + done.stderr).splitlines()]
    if done.returncode != 0 or "Not judged" in done.stdout:
        raise Failure("\n".join([f"check of {trace.name} gave {done.returncode}", *lines[:12]]))
    if subprocess.run(
        [command[0], "why", trace], capture_output=True, check=False, timeout=recording.timeout
    ).returncode:
        raise Failure(f"why finds something wrong in {trace.name}")
    return done.stdout.strip()


def _with_allocator(recording: Recording, setting: str) -> str:
    trace = record_again(recording, setting.replace(":", "_"), variables={"PYTORCH_CUDA_ALLOC_CONF": setting})
    command: list[str | Path] = [recording.cudump.program, "show", trace, "--only", ALLOCATORS[setting]]
    if not subprocess.run(command, capture_output=True, check=True, timeout=recording.timeout).stdout:
        raise Failure(f"{setting} made no call of {ALLOCATORS[setting]}")
    return f"{setting}: {expect_clean(recording, trace)}"


def check(recording: Recording) -> str:
    with ThreadPoolExecutor() as pool:
        settings = list(ALLOCATORS) if recording.workload in USE_ALLOCATORS else []
        others = pool.map(lambda setting: _with_allocator(recording, setting), settings)
        return " ".join([expect_clean(recording, recording.trace), *others])
