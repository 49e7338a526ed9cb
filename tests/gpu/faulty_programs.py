#!/usr/bin/env python3
"""`why` names the culprit of each program in faulty/: among five suspects by default, and alone with --breadcrumbs.

With CUDUMP_TEST_KEEP=DIR, the traces are left there, each with its answer in a .txt file.
"""

import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.installation import Installation
from harness.process import Command, Failure, run
from harness.script import run_checks
from harness.toolkit import compile_cuda

FOLDER = Path(__file__).resolve().parent / "faulty"
MOST_LINES = 25
PATIENCE = 120
Answer = dict[str, Any]


@dataclass(frozen=True)
class Case:
    command: str
    cause: str
    kernel: str = ""  # a part of the culprit's name
    line: str = ""  # a part of the line that launches it, or allocates
    in_kernel: str = ""  # a part of the faulting line, if --gpu-core is to be tried

    @property
    def ways(self) -> list[str]:
        return ["default", *(["breadcrumbs"] if self.kernel else []), *(["gpu-core"] if self.in_kernel else [])]


FAULTS = [
    Case("train.py", "gpu-fault", "copy_rows", "copy_rows["),
    Case("fault.py assert", "gpu-assert", "gather", "s.emb(ids)"),
    Case("fault.py graph", "gpu-assert", "gather", "s.emb(ids)"),
    Case("fault.py illegal", "gpu-fault", "my_row_copy", "my_row_copy[", "tl.store("),
    Case("cupy_faults.py offset", "gpu-fault", "shift_rows", "shift_rows((16,)"),
    Case("cupy_faults.py assert", "gpu-assert", "shift_rows", "shift_rows((16,)"),
    Case("jax_faults.py pallas", "gpu-fault", "place_block", "place(start, block)"),
    Case("solver.cu stride", "gpu-fault", "add_source", "add_source<<<", "+= source["),
    Case("solver.cu reset", "gpu-fault", "add_source", "add_source<<<"),
    Case("solver.cu null", "gpu-fault", "add_source", "add_source<<<"),
    Case("solver.cu assert", "gpu-assert", "verify", "verify<<<"),
    Case("solver.cu shared", "refused-call"),
]
HANGS = [Case("hang.py", "hang", "wait_for_peer", "k((1,)"), Case("solver.cu hang", "hang", "await_halo", "halo<<<")]
SHORTAGES = [
    Case("oom.py", "out-of-memory", line="model.py"),
    Case("jax_faults.py oom", "out-of-memory", line="jax_faults"),
]


def source_line(place: Answer | None) -> str:
    return Path(place["file"]).read_text().splitlines()[place["line"] - 1] if place and place["file"] else ""


def flaw_in(answer: Answer, case: Case, way: str) -> str:
    suspects = answer["suspects"]
    if answer["cause"] != case.cause:
        return f"the cause is {answer['cause']}"
    if case.cause == "out-of-memory":
        return "" if case.line in answer["holders"][0]["place"] else "the largest holder is another"
    if case.cause == "refused-call":
        return "" if answer["call"].get("reason") else "the driver's reason is missing"
    if not any(case.kernel in (one["symbol"] or "") for one in suspects[:5]):
        return "the culprit is not among the first five"
    if way == "breadcrumbs" and [one["launches"] for one in suspects] != [1]:
        return "the culprit is not named alone"
    if way == "breadcrumbs" and case.line not in source_line(suspects[0]["call"].get("line")):
        return "the line of the launch is another"
    if way == "gpu-core" and case.in_kernel not in source_line(answer.get("in_kernel")):
        return "the line in the kernel is another"
    return ""


class Trial:
    def __init__(self, cudump: Installation, folder: Path) -> None:
        self.cudump = cudump
        self.traces = Path(os.environ.get("CUDUMP_TEST_KEEP", folder))
        self.traces.mkdir(exist_ok=True)
        self.solver = compile_cuda(FOLDER / "solver.cu", folder, "-g", "-lineinfo")

    def ask(self, trace: Path, case: Case, way: str, moment: str = "") -> str:
        text = run([self.cudump.program, "why", trace])
        Path(f"{trace}{moment}.txt").write_text(text.stdout)
        answer = json.loads(run([self.cudump.program, "why", trace, "--json"]).stdout or '{"cause": null}')
        flaw = "the answer is too long" if len(text.stdout.splitlines()) > MOST_LINES else flaw_in(answer, case, way)
        if flaw or text.status != 1:
            raise Failure(f"{trace.name}{moment}: {flaw}\n{text.stdout}{text.stderr}")
        places = [place for place, one in enumerate(answer["suspects"], 1) if case.kernel in (one["symbol"] or "")]
        return f"suspect {places[0]} of {len(answer['suspects'])}" if places else case.cause

    def ask_of_hang(self, command: Command, trace: Path, case: Case, way: str) -> str:
        sign = Path(f"{trace}.hangs")
        with ThreadPoolExecutor() as pool:
            recording = pool.submit(run, [*command, sign], timeout=PATIENCE)
            while not sign.exists() and not recording.done():
                time.sleep(0.1)
            time.sleep(4)
            try:
                during = self.ask(trace, case, way, ".running")
            finally:
                about = run([self.cudump.program, "show", trace, "--about"]).stdout.splitlines()
                os.kill(json.loads(about[0])["pid"], signal.SIGKILL)
        return f"{during} while it hangs, {self.ask(trace, case, way)} after kill -9"

    def judge(self, case: Case, way: str) -> tuple[bool, str]:
        program, *arguments = case.command.split()
        trace = self.traces / "-".join([Path(program).stem, *arguments, way])
        start: Command = [self.solver] if program == "solver.cu" else [sys.executable, FOLDER / program]
        option = [] if way == "default" else [f"--{way}"]
        command: Command = [self.cudump.program, "run", "-o", trace, *option, "--", *start, *arguments]
        try:
            if case.cause == "hang":
                return True, f"{trace.name}: {self.ask_of_hang(command, trace, case, way)}"
            Path(f"{trace}.log").write_text(run(command, timeout=PATIENCE).stderr_tail())
            return True, f"{trace.name}: {self.ask(trace, case, way)}"
        except Failure as failure:
            return False, str(failure)


def checks(cudump: Installation, folder: Path) -> Iterator[tuple[bool, str]]:
    trial = Trial(cudump, folder)
    # A kernel that hangs slows all others, and one that fills the GPU leaves them no room.
    for cases, at_once in ((FAULTS, 14), (HANGS, 4), (SHORTAGES, 1)):
        with ThreadPoolExecutor(at_once) as pool:
            yield from pool.map(lambda both: trial.judge(*both), [(case, way) for case in cases for way in case.ways])


if __name__ == "__main__":
    sys.exit(run_checks(__doc__, checks))
