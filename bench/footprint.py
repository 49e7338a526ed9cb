#!/usr/bin/env python3
"""Counts the instructions, cache lines and pages that recording adds to one operation of a PyTorch-like loop.

In a real loop the tracer finds nothing of its own in the nearest caches, so what it touches matters as much as what
it executes. Callgrind simulates a cache that is swept between operations, so each miss is a line that was touched.
The loop runs on the simulator.
"""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from trace_bench import print_heading, print_row

FRAMES, LINE, PAGE = 30, 64, 4096
CACHE_LINES = {LINE: 1024, PAGE: 128}


def run_at_depth(frames: int, library: str, operations: int, line_size: int) -> None:
    if frames > 1:
        run_at_depth(frames - 1, library, operations, line_size)
    else:
        sizes = ctypes.c_size_t(2 * CACHE_LINES[line_size]), ctypes.c_size_t(line_size)
        ctypes.CDLL(library).run_operations(operations, *sizes)


def count(options: argparse.Namespace, variables: dict[str, str], line_size: int) -> dict[str, float]:
    """Callgrind's events, for each operation."""
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "profile")
        caches = [f"--{name}={2 * line_size},2,{line_size}" for name in ("I1", "D1")]
        caches.append(f"--LL={CACHE_LINES[line_size] * line_size},16,{line_size}")
        tool = ["valgrind", "-q", "--tool=callgrind", "--instr-atstart=no", "--collect-atstart=no", "--cache-sim=yes"]
        tool += ["--skip-plt=no", f"--log-file={folder}/log"]
        library = options.build / "bench/libcold_operations.so"
        program = [sys.executable, "-B", __file__, "--child", str(library), str(options.operations), str(line_size)]
        subprocess.run(
            [*tool, *caches, f"--callgrind-out-file={profile}", *program],
            env={**os.environ, **variables, "CUDUMP_DIR": f"{folder}/trace"},
            check=True,
        )
        lines = dict(line.split(":", 1) for line in profile.read_text().splitlines() if ":" in line)
    totals = [int(total) / options.operations for total in lines["totals"].split()]
    events = lines["events"].split()
    return dict.fromkeys(events, 0.0) | dict(zip(events, totals, strict=False))  # The last zeros are left out.


def footprint(options: argparse.Namespace, variables: dict[str, str]) -> list[float]:
    by_line, by_page = (count(options, variables, size) for size in (LINE, PAGE))
    touched = [part for events in (by_line, by_page) for part in (events["ILmr"], events["DLmr"] + events["DLmw"])]
    return [by_line["Ir"], *touched]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--baseline", type=Path, help="another build, which holds lib/libcudump.so")
    parser.add_argument("--operations", type=int, default=500)
    options = parser.parse_args()
    options.build = options.build.resolve()
    bare = footprint(options, {})
    print_heading("Added to an operation", "Instructions", "Lines of code", "of data", "Pages of code", "of data")
    for name, build in (("This build", options.build), ("Baseline", options.baseline)):
        if build is None:
            continue
        tracer = {"LD_PRELOAD": str(build.resolve() / "lib/libcudump.so")}
        for title, more in ((f"{FRAMES} Python frames", {}), ("`--no-python`", {"CUDUMP_NO_PYTHON": "1"})):
            traced = footprint(options, tracer | more)
            print_row(f"{name}, {title}", *(f"{own - other:.0f}" for own, other in zip(traced, bare, strict=True)))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        run_at_depth(FRAMES - 1, sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
    else:
        main()
