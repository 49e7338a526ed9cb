#!/usr/bin/env python3
"""Stretches two short recordings of a training run on a GPU into long traces, for timing readers with no GPU."""

import argparse
import subprocess
import tarfile
import tempfile
from pathlib import Path

RECORDINGS = Path(__file__).resolve().parents[1] / "tests/fixtures/gpu_runs.tar.xz"
# In both recordings, these calls are the last 17 steps, which allocate and load nothing.
FIRST, END = 6649, 16373


def stretch(build: Path, calls: int, traces: dict[str, Path]) -> None:
    """`traces` says where the stand-in for recording "a" or "b" goes."""
    times = max(1, round((calls - FIRST) / (END - FIRST)))
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(RECORDINGS) as archive:
            archive.extraction_filter = lambda member, _: member
            archive.extractall(folder)
        for run, trace in traces.items():
            command = [build / "bench/repeat_steps", f"{folder}/torch_train/{run}", trace, FIRST, END, times]
            subprocess.run([str(word) for word in command], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the traces, a and b")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--calls", type=int, default=1_000_000, help="roughly, in each")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    stretch(options.build, options.calls, {run: options.folder / run for run in "ab"})


if __name__ == "__main__":
    main()
