#!/usr/bin/env python3
"""Checks `run --gpu-times` against kernels that spin for a known time. Needs nvcc.

Exits with 0 if every check passed, 1 if any failed, and 77 if there is no GPU.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.installation import Installation
from harness.process import run, stream_lines
from harness.script import Verdicts, run_checks
from harness.toolkit import compile_cuda

TOLERANCE = 0.05
CLOCK_SLACK_NS = 100_000
# The work of spin.cu: the call, the type, and a kernel's nanoseconds or else the bytes.
EXPECTED = [
    ("cuMemcpyHtoD", "copy", 1 << 20),
    ("cuMemsetD8Async", "memset", 1 << 20),
    ("cuLaunchKernel", "kernel", 1_000_000),
    ("cuLaunchKernel", "kernel", 10_000_000),
    ("cuLaunchKernel", "kernel", 300_000_000),
    ("cuGraphLaunch", "kernel", 2_000_000),
    ("cuGraphLaunch", "kernel", 4_000_000),
]


def record_calls(cudump: Installation, program: Path, name: str, timed: bool) -> list[Any]:
    trace = program.parent / name
    result = run(cudump.recording_command(trace, [program]), {"CUDUMP_GPU_TIMES": str(int(timed))}).checked()
    print(result.stderr, end="")
    return [json.loads(line) for line in stream_lines([cudump.program, "show", trace, "--json"])]


def judge(calls: list[Any], plain_calls: list[Any]) -> Iterator[tuple[bool, str]]:
    joined = [(call, work) for call in calls for work in call.get("gpu", [])]
    yield len(joined) == len(EXPECTED), f"{len(joined)} pieces of work are joined to calls, of {len(EXPECTED)}"
    wait = next(call for call in calls if call["name"].startswith("cuStreamSynchronize"))
    for (call, work), (name, kind, amount) in zip(joined, EXPECTED, strict=False):
        error = work["duration_ns"] / amount - 1 if kind == "kernel" else work.get("bytes", 0) - amount
        delay = work["time_ns"] - call["time_ns"]
        margin = wait["time_ns"] + wait["duration_ns"] - work["time_ns"] - work["duration_ns"]
        is_right = call["name"].startswith(name) and work["type"] == kind and abs(error) <= TOLERANCE
        size = f"{error:+.2%} from {amount} ns" if kind == "kernel" else f"{work.get('bytes')} bytes"
        yield (
            is_right and min(delay, margin) > -CLOCK_SLACK_NS,
            f"{call['name']}: {work['type']} of {work['duration_ns']} ns, {size}; "
            f"began {delay} ns after the call, ended {margin} ns before the wait",
        )
    extra = Counter(call["name"] for call in calls) - Counter(call["name"] for call in plain_calls)
    yield not extra, f"calls that a trace without the option lacks: {dict(extra) or 'none'}"


def check(cudump: Installation, folder: Path) -> Verdicts:
    program = compile_cuda(Path(__file__).with_name("spin.cu"), folder)
    return judge(
        record_calls(cudump, program, "timed", timed=True), record_calls(cudump, program, "plain", timed=False)
    )


if __name__ == "__main__":
    sys.exit(run_checks(__doc__, check))
