#!/usr/bin/env python3
"""`diff` names each change to a program in its first lines, and finds equal runs the same.

With CUDUMP_TEST_KEEP=DIR, the traces are left there.
"""

import os
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.installation import Installation
from harness.process import Command, Run, run
from harness.script import run_checks
from harness.toolkit import compile_cuda

FOLDER = Path(__file__).resolve().parent
TRANSFORMER, JAX = FOLDER / "changed/transformer.py", FOLDER / "workloads/jax_mlp.py"
# What one of the first lines must say of each change.
CHANGES = {
    "tf32=1": r"kernel .* → .*(tf32|tensorop)",
    "attention=CUDNN": r"kernel .*cudnn",
    "batch=48": "\N{MULTIPLICATION SIGN}1.5",
    "rate=0.002": r"scalar .*0\.0*1 → -?0\.0*2",
    "dropout=0.2": r"scalar .*0\.9 → 0\.8",
    "scale=0.3": r"scalar .*0\.1 → 0\.3",
}
FIRST_LINES, EQUAL_PAIRS, AT_ONCE = 15, 10, 12
Verdict = tuple[bool, str]


class Runs:
    def __init__(self, cudump: Installation, traces: Path) -> None:
        self.cudump = cudump
        self.traces = traces

    def record(self, name: str, command: Command) -> Path:
        trace = self.traces / name
        recorder: Command = [self.cudump.program, "run", "-o", trace, "--no-modules", "--"]
        run([*recorder, *command], {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}).checked(name)
        return trace

    def ask(self, *arguments: str | Path) -> Run:
        return run([self.cudump.program, *arguments])

    def judge_change(self, usual: Path, changed: Path, pattern: str) -> Verdict:
        lines = self.ask("diff", usual, changed).stdout.splitlines()[:FIRST_LINES]
        is_named = any(re.search(pattern + r".*transformer\.py:\d+", line) for line in lines)
        return is_named, "\n".join([changed.name, *lines[3:]])

    def judge_equal(self, traces: list[Path]) -> Verdict:
        reports = [self.ask("diff", traces[0], other) for other in traces[1:]]
        different = [report.stdout.splitlines()[3:FIRST_LINES] for report in reports if report.status != 0]
        summary = f"{traces[0].name}: {len(reports) - len(different)} of {len(reports)} equal runs are the same"
        return not different, "\n".join([summary, *(different[0] if different else [])])

    def judge_struct(self, program: Path) -> Iterator[Verdict]:
        usual, alpha, freed = (self.record(f"nested.{way}", [program, way]) for way in ("usual", "alpha", "freed"))
        yield "in: { tag: " in self.ask("show", usual).stdout, "show gives a struct's members"
        yield ".alpha: 0.5 → 0.25" in self.ask("diff", usual, alpha).stdout, "diff names the changed member"
        yield "(in.data)" in self.ask("check", freed).stdout, "check finds the freed member"


def checks(cudump: Installation, folder: Path) -> Iterator[Verdict]:
    runs = Runs(cudump, Path(os.environ.get("CUDUMP_TEST_KEEP", folder)))
    runs.traces.mkdir(exist_ok=True)
    with ThreadPoolExecutor(AT_ONCE) as pool:

        def repeated(script: Path) -> Iterator[Path]:
            names = [f"{script.stem}.{number}" for number in range(1 + EQUAL_PAIRS)]
            return pool.map(lambda name: runs.record(name, [sys.executable, script]), names)

        changed = pool.map(lambda change: runs.record(change, [sys.executable, TRANSFORMER, change]), CHANGES)
        of_torch, of_jax = repeated(TRANSFORMER), repeated(JAX)
        yield from runs.judge_struct(compile_cuda(FOLDER / "changed/nested.cu", folder, "-g"))
        usual = list(of_torch)
        yield runs.judge_equal(usual)
        for trace, pattern in zip(changed, CHANGES.values(), strict=True):
            yield runs.judge_change(usual[0], trace, pattern)
        yield runs.judge_equal(list(of_jax))


if __name__ == "__main__":
    sys.exit(run_checks(__doc__, checks))
