#!/usr/bin/env python3
"""No false alarm: each program in healthy/ gives its usual result when traced, and `why` finds nothing in it.

With CUDUMP_TEST_KEEP=DIR, the traces are left there.
"""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.installation import Installation
from harness.process import Command, Failure, run
from harness.script import run_checks
from harness.toolkit import compile_cuda, cuda_include

FOLDER = Path(__file__).resolve().parent / "healthy"
WAYS = {
    "driver": [],
    "all": ["--no-modules", "--api", "all"],
    "faults": ["--no-modules", "--breadcrumbs", "--gpu-core"],
    "scans": ["--find-nan"],
}
FILLS_THE_GPU = FOLDER / "serving_threads.py"
PATIENCE = 170


def command_of(source: Path, folder: Path) -> Command:
    if source.suffix == ".py":
        return [sys.executable, source]
    toolkit = cuda_include().parent
    return [compile_cuda(source, folder, "-cudart=shared", "-Xlinker", f"-rpath={toolkit}/lib64:{toolkit}/lib")]


def judge(cudump: Installation, source: Path, folder: Path, traces: Path) -> tuple[bool, str]:
    def result_of(way: str) -> str:
        trace = traces / f"{source.stem}.{way}"
        recorder: Command = [cudump.program, "run", "-o", trace, *WAYS[way], "--"] if way else []
        result = run([*recorder, *command], timeout=PATIENCE).checked(f"{source.name} ({way})").value("RESULT")
        for reader in ("check", "why") if way else ():
            checked = run([cudump.program, reader, trace])
            if checked.status != 0:
                lines = [line[:200] for line in checked.stdout.splitlines()[:8]]
                raise Failure("\n".join([f"{reader} of {trace.name} gave {checked.status}", *lines]))
        return result

    try:
        command = command_of(source, folder)
        with ThreadPoolExecutor(1 if source == FILLS_THE_GPU else 1 + len(WAYS)) as pool:
            results = set(pool.map(result_of, ["", *WAYS]))
    except Failure as failure:
        return False, str(failure)
    return len(results) == 1, f"{source.name}: no findings; RESULT {' or '.join(results)}"


def checks(cudump: Installation, folder: Path) -> Iterator[tuple[bool, str]]:
    traces = Path(os.environ.get("CUDUMP_TEST_KEEP", folder))
    traces.mkdir(exist_ok=True)
    sources = sorted(set(FOLDER.glob("*.*")) - {FILLS_THE_GPU})
    with ThreadPoolExecutor(len(sources)) as pool:
        yield from pool.map(lambda source: judge(cudump, source, folder, traces), sources)
    yield judge(cudump, FILLS_THE_GPU, folder, traces)


if __name__ == "__main__":
    sys.exit(run_checks(__doc__, checks))
