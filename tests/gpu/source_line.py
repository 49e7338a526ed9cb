#!/usr/bin/env python3
"""Builds a CUDA runtime program with nvcc -g, and checks that its failed call shows its source line.

Exits with 0 if it does, 1 if not, and 77 if there is no GPU.
"""

import json
import sys
from pathlib import Path

from harness.installation import Installation
from harness.process import Failure, run
from harness.script import Verdicts, run_checks
from harness.toolkit import compile_cuda

FAILING = "  const cudaError_t error = cudaMalloc(&memory, size_t{1} << 50);"
SOURCE = [
    "[[gnu::noinline]] bool ask_too_much() {",
    "  void* memory = nullptr;",
    FAILING,
    "  return error == cudaErrorMemoryAllocation;",
    "}",
    "int main() { return ask_too_much() ? 0 : 1; }",
]


def check(cudump: Installation, folder: Path) -> Verdicts:
    source, trace = folder / "too_much.cu", folder / "trace"
    source.write_text("\n".join(SOURCE) + "\n")
    program = compile_cuda(source, folder, "-g")
    run([cudump.program, "run", "-o", trace, "--stacks", "failed", "--", program]).checked()
    shown = run([cudump.program, "show", trace, "--failed", "--only", "cuMemAlloc"]).checked().stdout
    expected = f"ask_too_much() at {source}:{SOURCE.index(FAILING) + 1} "
    if expected not in shown:
        raise Failure(f"show does not say {expected}\n{shown}")
    if expected not in (report := run([cudump.program, "check", trace]).stdout):
        raise Failure(f"check does not say {expected}\n{report}")
    stats = run([cudump.program, "stats", trace, "--by", "caller", "--only", "cuMemAlloc", "--failed", "--json"])
    if [row["caller"] for row in json.loads(stats.checked().stdout)["calls"]] != [program.name]:
        raise Failure(f"the caller is not {program.name}\n{stats.stdout}")
    yield True, shown


if __name__ == "__main__":
    sys.exit(run_checks(__doc__, check))
