#!/usr/bin/env python3
"""Traces real CUDA programs on a GPU and checks the traces. Needs gcc and nvcc, but no Clang.

Exits with 0 if every check passed, 1 if any failed, and 77 if there is no GPU.
"""

import argparse
import sys
import tempfile
import textwrap
import traceback
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from checks import CHECKS
from harness.installation import Installation
from harness.process import Failure
from harness.recording import WITNESS_SOURCE, WORKLOADS, Recording, record, why_unavailable
from harness.script import SKIPPED
from harness.toolkit import compile_cupti_tool, why_no_gpu


@dataclass(frozen=True)
class Outcome:
    workload: str
    check: str
    verdict: str
    text: str

    def __str__(self) -> str:
        summary, _, evidence = self.text.partition("\n")
        row = f"{self.workload:<19} {self.check:<8} {self.verdict:<4} {summary}"
        return f"{row}\n{textwrap.indent(evidence, '    | ')}".rstrip()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", required=True, type=Installation.from_argument, help="holds bin/cudump and lib/")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--checks", nargs="+", choices=CHECKS, default=list(CHECKS))
    parser.add_argument("--jobs", type=int, default=len(WORKLOADS), help="workloads at a time, each run twice at once")
    parser.add_argument("--timeout", type=float, default=150, help="seconds for each run")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the traces, in a new folder under DIR")
    parser.add_argument("--no-witness", action="store_true", help="trace without CUPTI; the calls check needs it")
    return parser.parse_args()


def run_check(name: str, recording: Recording) -> Outcome:
    try:
        return Outcome(recording.workload, name, "ok", CHECKS[name](recording))
    except Failure as failure:
        return Outcome(recording.workload, name, "FAIL", str(failure))
    except Exception as error:  # One broken check must not cost the results of the others.
        return Outcome(recording.workload, name, "FAIL", f"{error!s:.200}\n{traceback.format_exc(limit=-2)}")


def run_workload(workload: str, options: argparse.Namespace, folder: Path, witness: Path | None) -> list[Outcome]:
    if reason := why_unavailable(workload):
        return [Outcome(workload, "all", "skip", reason)]
    try:
        recording = record(options.prefix, workload, folder / workload, witness, options.timeout)
    except Failure as failure:
        return [Outcome(workload, "all", "FAIL", str(failure))]
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda name: run_check(name, recording), options.checks))


def run_all(options: argparse.Namespace, folder: Path) -> int:
    verdicts = []
    witness = None
    try:
        witness = None if options.no_witness else compile_cupti_tool(WITNESS_SOURCE, folder)
    except Failure as failure:
        print(Outcome("cupti_witness", "build", "FAIL", str(failure)), flush=True)
        verdicts.append("FAIL")
    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = [pool.submit(run_workload, name, options, folder, witness) for name in dict.fromkeys(options.workloads)]
        for job in as_completed(jobs):
            for outcome in job.result():
                print(outcome, flush=True)
                verdicts.append(outcome.verdict)
    print(f"{verdicts.count('ok')} passed, {verdicts.count('FAIL')} failed, {verdicts.count('skip')} skipped")
    if "FAIL" in verdicts:
        return 1
    return 0 if "ok" in verdicts else SKIPPED


def main() -> int:
    options = parse_arguments()
    if reason := why_no_gpu():
        print(f"skipped: {reason}")
        return SKIPPED
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="cudump-gpu-", dir=options.keep)).resolve()
        print(f"traces are kept in {folder}")
        return run_all(options, folder)
    with tempfile.TemporaryDirectory(prefix="cudump-gpu-") as scratch:
        return run_all(options, Path(scratch))


if __name__ == "__main__":
    sys.exit(main())
