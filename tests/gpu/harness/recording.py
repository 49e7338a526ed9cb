"""The workloads, and the one recording of each that every check shares."""

import importlib.util
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.installation import Installation
from harness.process import Command, Run, Variables, run
from harness.toolkit import compile_cuda

_ROOT = Path(__file__).resolve().parent.parent
WITNESS_SOURCE = _ROOT / "cupti_witness.c"
WORKLOADS = {source.stem: source for source in sorted(_ROOT.glob("workloads/*")) if source.suffix in (".py", ".cu")}


def why_unavailable(workload: str) -> str | None:
    """A Python workload's name starts with the package that it needs."""
    package = workload.partition("_")[0]
    if WORKLOADS[workload].suffix == ".py" and importlib.util.find_spec(package) is None:
        return f"{sys.executable} has no {package}"
    return None


def workload_command(workload: str, folder: Path) -> Command:
    source = WORKLOADS[workload]
    return [sys.executable, source] if source.suffix == ".py" else [compile_cuda(source, folder)]


def private_caches(folder: Path) -> Variables:
    """Every run compiles its own kernels, so none depends on which came first."""
    return {
        "CUPY_CACHE_DIR": folder / "cupy",
        "TRITON_CACHE_DIR": folder / "triton",
        "TORCHINDUCTOR_CACHE_DIR": folder / "inductor",
        "TORCHINDUCTOR_COMPILE_THREADS": "2",
    }


@dataclass(frozen=True)
class Recording:
    cudump: Installation
    workload: str
    command: Command
    folder: Path  # Checks may put their own files here.
    trace: Path
    untraced: Run
    traced: Run  # Under the CUPTI witness too, if there is one.
    timeout: float


def run_again(recording: Recording, trace: Path, *arguments: str, variables: Variables | None = None) -> Run:
    """One more trace of a workload, without the witness or modules, and with the kernels that it has compiled."""
    variables = {**private_caches(recording.folder / "traced-cache"), "CUDUMP_NO_MODULES": "1", **(variables or {})}
    return run(
        recording.cudump.recording_command(trace, [*recording.command, *arguments]), variables, recording.timeout
    )


def record_again(recording: Recording, name: str, *arguments: str, variables: Variables | None = None) -> Path:
    trace = recording.folder / name
    run_again(recording, trace, *arguments, variables=variables)
    return trace


def record(cudump: Installation, workload: str, folder: Path, witness: Path | None, timeout: float) -> Recording:
    folder.mkdir()
    command = workload_command(workload, folder)
    trace = folder / "trace"
    variables = dict(private_caches(folder / "traced-cache"))
    if witness:
        variables["CUDA_INJECTION64_PATH"] = witness
    with ThreadPoolExecutor() as pool:
        untraced = pool.submit(run, command, private_caches(folder / "untraced-cache"), timeout)
        traced = run(cudump.recording_command(trace, command), variables, timeout)
    (folder / "traced.stderr").write_text(traced.stderr)
    return Recording(cudump, workload, command, folder, trace, untraced.result(), traced, timeout)
