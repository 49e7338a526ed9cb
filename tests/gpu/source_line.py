#!/usr/bin/env python3
"""Builds a CUDA runtime program with nvcc -g, and checks that its failed call shows its source line.

Exits with 0 if it does, 1 if not, and 77 if there is no GPU.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from harness.installation import Installation
from harness.process import Failure, run
from harness.toolkit import compile_cuda, why_no_gpu

SKIPPED = 77
FAILING = "  const cudaError_t error = cudaMalloc(&memory, size_t{1} << 50);"
SOURCE = [
    "[[gnu::noinline]] bool ask_too_much() {",
    "  void* memory = nullptr;",
    FAILING,
    "  return error == cudaErrorMemoryAllocation;",
    "}",
    "int main() { return ask_too_much() ? 0 : 1; }",
]


def check(cudump: Installation, program: Path, source: Path) -> str:
    trace = program.with_name("trace")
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
    return shown


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", required=True, type=Installation.from_argument, help="holds bin/cudump and lib/")
    options = parser.parse_args()
    if reason := why_no_gpu():
        print(f"skipped: {reason}")
        return SKIPPED
    with tempfile.TemporaryDirectory(prefix="cudump-gpu-") as scratch:
        source = Path(scratch).resolve() / "too_much.cu"
        source.write_text("\n".join(SOURCE) + "\n")
        try:
            print(check(options.prefix, compile_cuda(source, source.parent, "-g"), source), "ok", sep="")
        except Failure as failure:
            print(f"FAIL: {failure}")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
