#!/usr/bin/env python3
"""Checks `cudump check` on the faulty programs and their twins, and compares it with compute-sanitizer.

Exits with 0 if cudump met every expectation, 1 if it did not or time ran out, and 77 if there is no GPU.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.installation import Installation
from harness.process import Command, Failure, Run, run
from harness.sanitizer import INITCHECK, MEMCHECK, RACECHECK, Verdict
from harness.script import SKIPPED
from harness.toolkit import find_sanitizer, why_no_gpu

PROGRAMS = ("memory_faults", "order_faults")
TIMED_IDS = ("out-of-bounds", "use-after-free", "race")
# What a real driver may answer to later calls, once it has met the fault.
CONSEQUENCES = ("sticky-error", "failed-call")
SIMULATED_STICKY_ERROR = "cuCtxSynchronize:error=CUDA_ERROR_ILLEGAL_ADDRESS"

Finding = dict[str, Any]


@dataclass
class Case:
    program: Path
    name: str
    id: str
    # None until the run that tells has been made.
    found: bool | None = None
    twin_passed: bool | None = None
    refused: bool | None = None
    crashed: bool | None = None
    verdict: Verdict | None = None
    mismatches: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def in_kernel(self) -> bool:
        return self.name.startswith("in-kernel-")

    @property
    def has_fault(self) -> bool:
        return self.id != "-" or self.in_kernel

    @property
    def group(self) -> str:
        return self.name if self.in_kernel else self.id

    @property
    def tool(self) -> tuple[str, ...]:
        if "unwritten" in self.group:
            return INITCHECK
        return RACECHECK if self.in_kernel and "race" in self.name else MEMCHECK

    @property
    def sanitizer_found(self) -> list[str]:
        """A leak in another case only follows from a crash or from a free that was refused."""
        if self.verdict is None:
            return []
        return self.verdict.leaks if self.id == "leak" else self.verdict.own

    @property
    def only_passed_on(self) -> bool:
        return bool(self.verdict and self.verdict.api_errors and not self.sanitizer_found)


def describe(findings: Iterable[Finding]) -> str:
    return "".join(
        f"\n    {each['id']}: {each['message']} [call {each['call']['seq']}, {each['call']['name']}"
        f" -> {each['call'].get('result')}]"
        for each in findings
    )


def ending(result: Run) -> str:
    how = "timed out" if result.timed_out else f"ended with status {result.status}"
    return f"{how} {result.stderr_tail()}".strip()


class Runner:
    def __init__(self, options: argparse.Namespace, folder: Path, sanitizer: Path | None) -> None:
        self.options, self.folder, self.sanitizer = options, folder, sanitizer
        self.cudump: Path = options.prefix.program
        self.deadline: float = time.monotonic() + options.budget

    def execute(self, command: Command) -> Run:
        variables = {"LD_LIBRARY_PATH": self.options.prefix.simulator_folder} if self.options.sim else {}
        # What has begun at the deadline gets a little longer.
        return run(command, variables, max(1, min(self.options.timeout, self.deadline + 8 - time.monotonic())))

    def list_cases(self, program: Path) -> list[Case]:
        lines = self.execute([program, "--list"]).checked().stdout.splitlines()
        return [Case(program, line.split()[0], line.split()[1]) for line in lines]

    def path(self, case: Case, label: str) -> Path:
        return self.folder / f"{case.program.name}.{case.name}.{label}"

    def trace(self, case: Case, form: str, label: str = "") -> tuple[Run, Run]:
        trace = self.path(case, label or form)
        driver = ["--sim"] if self.options.sim else []
        if self.options.sim and case.id == "sticky-error" and form == "bad":
            driver += ["--inject", SIMULATED_STICKY_ERROR]
        recorded = self.execute([self.cudump, "run", "-o", trace, *driver, "--", case.program, case.name, form])
        possible = ["--possible"] if case.id.startswith("possibl") else []
        return recorded, self.execute([self.cudump, "check", trace, "--json", "--leaks", *possible])

    def findings(self, case: Case, form: str) -> tuple[Run, list[Finding]]:
        recorded, checked = self.trace(case, form)
        if checked.status not in (0, 1):
            raise Failure(f"{form}: cudump check {ending(checked)}; the program {ending(recorded)}")
        return recorded, json.loads(checked.stdout)["findings"]

    def check_bad(self, case: Case) -> None:
        recorded, findings = self.findings(case, "bad")
        expected = [each for each in findings if each["id"] == case.id]
        others = [each for each in findings if each["id"] != case.id]
        first = min((each["call"]["seq"] for each in expected), default=None)
        later = [each for each in others if first is not None and each["call"]["seq"] > first]
        consequences = [each for each in later if each["id"] in CONSEQUENCES]
        unexpected = [each for each in others if each not in consequences]
        case.found = bool(expected)
        failed = self.execute([self.cudump, "show", self.path(case, "bad"), "--failed"]).stdout.splitlines()
        case.refused = any("-> CUDA_ERROR" in line and "NOT_READY" not in line for line in failed)
        if unexpected or not (expected or case.in_kernel):
            case.mismatches.append(f"bad: expected {case.id}, found{describe(findings) or ' nothing'}")
        elif consequences:
            case.notes.append(f"bad: later calls failed too{describe(consequences)}")
        # Status 1 is a call that failed before the fault. A crash in the driver is one of its answers.
        if recorded.status != 0:
            (case.mismatches if recorded.status == 1 else case.notes).append(f"bad: {ending(recorded)}")

    def check_good(self, case: Case) -> None:
        recorded, findings = self.findings(case, "good")
        case.twin_passed = recorded.status == 0 and not findings
        if not case.twin_passed:
            case.mismatches.append(f"good: {ending(recorded)}, found{describe(findings) or ' nothing'}")

    def run_bare(self, case: Case) -> Run:
        result = self.execute([case.program, case.name, "bad"])
        case.crashed = result.status < 0 and not result.timed_out
        if result.status != 0:
            case.notes.append(f"bare: {ending(result)}")
        return result

    def run_sanitizer(self, case: Case) -> Run:
        assert self.sanitizer is not None
        result = self.execute([self.sanitizer, *case.tool, case.program, case.name, "bad"])
        output = result.stdout + result.stderr
        self.path(case, "sanitizer.txt").write_text(output, encoding="utf-8")
        verdict = Verdict.parse(output)
        # A run that the tool could not finish says nothing about what it can find.
        if (result.timed_out or verdict.trouble) and not verdict.own:
            case.notes.append(f"sanitizer: {verdict.trouble[0] if verdict.trouble else 'timed out'}")
        else:
            case.verdict = verdict
        return result

    def step(self, action: Callable[[Case], object], case: Case) -> None:
        if time.monotonic() > self.deadline:
            return
        try:
            action(case)
        except Exception as error:  # One broken case must not cost the results of the others.
            case.mismatches.append(f"{action.__name__}: {type(error).__name__}: {error}")

    def measure(self, case: Case, times: dict[str, list[float]]) -> None:
        times["bare"].append(self.run_bare(case).seconds)
        times["cudump run + check"].append(sum(part.seconds for part in self.trace(case, "bad", "timed")))
        if self.sanitizer:
            seconds = self.run_sanitizer(case).seconds
            if case.verdict:
                times["compute-sanitizer"].append(seconds)

    def compare(self, cases: list[Case]) -> dict[str, list[float]]:
        """The most telling runs come first, and the ids take turns, in case time runs out."""
        turns: Counter[str] = Counter()

        def turn(case: Case) -> int:
            turns[case.group] += 1
            return turns[case.group]

        cases = sorted(cases, key=turn)
        faulty = [case for case in cases if case.has_fault]
        timed = [case for case in faulty[: len(turns)] if case.id in TIMED_IDS]
        times: dict[str, list[float]] = {"bare": [], "cudump run + check": [], "compute-sanitizer": []}
        if timed:
            self.execute([timed[0].program, timed[0].name, "good"])  # The first use of a GPU is slower.
        for case in timed:
            self.step(lambda case: self.measure(case, times), case)
        rest = [case for case in faulty if case not in timed]
        sanitized = rest if self.sanitizer else []
        sample = 4 * len(turns)
        phases: list[tuple[Callable[[Case], object], list[Case]]] = [
            (self.check_bad, faulty),
            (self.run_sanitizer, sanitized[:sample]),
            (self.check_good, cases),
            (self.run_sanitizer, sanitized[sample:]),
            (self.run_bare, rest),
        ]
        with ThreadPoolExecutor(self.options.jobs) as pool:
            for action, chosen in phases:
                for case in chosen:
                    pool.submit(self.step, action, case)
        return times


def tally(answers: list[bool | None]) -> str:
    known = [answer for answer in answers if answer is not None]
    if not known:
        return "not run"
    return str(sum(known)) if len(known) == len(answers) else f"{sum(known)} of {len(known)} run"


def print_table(cases: list[Case]) -> None:
    columns: dict[str, Callable[[Case], bool | None]] = {
        "cudump found": lambda case: case.found,
        "Twins passed": lambda case: case.twin_passed,
        "Driver refused": lambda case: case.refused,
        "Crashed bare": lambda case: case.crashed,
        "Sanitizer found": lambda case: bool(case.sanitizer_found) if case.verdict else None,
        "Sanitizer only passed on the driver's error": lambda case: case.only_passed_on if case.verdict else None,
    }
    faulty = [case for case in cases if case.has_fault]
    groups = {
        f"`{name}`": [case for case in faulty if case.group == name]
        for name in dict.fromkeys(case.group for case in sorted(faulty, key=lambda case: case.in_kernel))
    }
    print(f"| Fault | Cases | {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) + 1)}")
    for name, members in (groups | {"All": faulty}).items():
        cells = [tally([answer(case) for case in members]) for answer in columns.values()]
        print(f"| {name} | {len(members)} | {' | '.join(cells)} |")
    correct = [case.twin_passed for case in cases if not case.has_fault]
    print(f"\nOf {len(correct)} further correct programs, passed: {tally(correct)}.")


def print_details(cases: list[Case], times: dict[str, list[float]]) -> None:
    print("\n| Run alone | Median seconds | Cases |\n|---|--:|--:|")
    for name, seconds in times.items():
        if seconds:
            print(f"| {name} | {statistics.median(seconds):.2f} | {len(seconds)} |")
    own = Counter(f"{case.group}: {case.sanitizer_found[0][:48]}" for case in cases if case.sanitizer_found)
    sections = {
        "The sanitizer's own findings": [f"{text} ({count})" for text, count in own.items()],
        "Notes": [f"{case.name}: {note}" for case in cases for note in case.notes],
        "Mismatches": [f"{case.program.name} {case.name}: {text}" for case in cases for text in case.mismatches],
    }
    for title, lines in sections.items():
        print(f"\n{title}:{'' if lines else ' none'}", *(f"- {line}" for line in lines), sep="\n")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", required=True, type=Installation.from_argument, help="holds bin/cudump and lib/")
    parser.add_argument("--programs", required=True, type=Path, metavar="DIR", help=f"holds {' and '.join(PROGRAMS)}")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep traces and reports, in a new folder under DIR")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run only these cases, ids or programs")
    parser.add_argument("--sanitizer", type=Path, metavar="FILE", help="by default on PATH or in the CUDA toolkit")
    parser.add_argument("--sim", action="store_true", help="use the simulated driver")
    parser.add_argument("--jobs", type=int, default=12, help="runs at a time")
    parser.add_argument("--timeout", type=float, default=25, help="seconds for each run")
    parser.add_argument("--budget", type=float, default=80, help="seconds after which no run is started")
    return parser.parse_args()


def compare(options: argparse.Namespace, folder: Path) -> int:
    sanitizer = options.sanitizer or (None if options.sim else find_sanitizer())
    runner = Runner(options, folder, sanitizer.resolve() if sanitizer else None)
    if sanitizer:
        print(sanitizer, *runner.execute([sanitizer.resolve(), "--version"]).stdout.splitlines()[-1:], end="\n\n")
    else:
        why = "cannot run on the simulator" if options.sim else "is not on PATH, beside nvcc or under CUDA_HOME"
        print(f"compute-sanitizer {why}: going on without it.\n")
    programs = [options.programs.resolve() / name for name in PROGRAMS]
    missing = [program for program in programs if not program.is_file()]
    cases = [case for program in programs if program not in missing for case in runner.list_cases(program)]
    if options.only:
        cases = [case for case in cases if {case.name, case.id, case.program.name} & set(options.only)]
    start = time.monotonic()
    times = runner.compare(cases)
    print_table(cases)
    print_details(cases, times)
    unjudged = sum(case.twin_passed is None or (case.has_fault and case.found is None) for case in cases)
    wrong = sum(bool(case.mismatches) for case in cases)
    print(f"\n{len(cases)} cases in {time.monotonic() - start:.0f} s: {wrong} mismatched, {unjudged} not fully judged")
    for program in missing:
        print(f"{program} does not exist")
    return 1 if wrong or unjudged or missing or not cases else 0


def main() -> int:
    options = parse_arguments()
    if not options.sim and (reason := why_no_gpu()):
        print(f"skipped: {reason}")
        return SKIPPED
    try:
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
            return compare(options, Path(tempfile.mkdtemp(prefix="faults-", dir=options.keep)).resolve())
        with tempfile.TemporaryDirectory() as folder:
            return compare(options, Path(folder))
    except Failure as failure:
        print(failure, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
