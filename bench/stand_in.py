#!/usr/bin/env python3
"""Stretches two short recordings of a training run on a GPU into long traces, for timing readers with no GPU."""

import argparse
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

FIXTURES = Path(__file__).resolve().parents[1] / "tests/fixtures"


class Steps(NamedTuple):
    """Calls of a recording that allocate and load nothing, and leave the same tensors alive."""

    trace: str
    first: int
    end: int


# The archive, and the steps of runs "a" and "b".
PROGRAMS = {
    "plain": ("gpu_runs.tar.xz", Steps("torch_train/a", 6649, 16373), Steps("torch_train/b", 6649, 16373)),
    "loader": (
        "tensor_runs.tar.xz",
        Steps("prefetch_loader.0", 15596, 18892),
        Steps("prefetch_loader.1", 15592, 18886),
    ),
}


def stretch(build: Path, program: str, calls: int, traces: Sequence[Path]) -> None:
    """`traces` says where the stand-ins for the two runs go."""
    name, one, other = PROGRAMS[program]
    times = max(1, round((calls - one.first) / (one.end - one.first)))
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(FIXTURES / name) as archive:
            archive.extraction_filter = lambda member, _: member
            archive.extractall(folder)
        for steps, trace in zip((one, other), traces, strict=True):
            command = [build / "bench/repeat_steps", f"{folder}/{steps.trace}", trace, steps.first, steps.end, times]
            subprocess.run([str(word) for word in command], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the traces, a and b")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--calls", type=int, default=1_000_000, help="roughly, in each")
    parser.add_argument("--program", choices=PROGRAMS, default="plain")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    stretch(options.build, options.program, options.calls, [options.folder / run for run in "ab"])


if __name__ == "__main__":
    main()
