#!/usr/bin/env python3
"""Measures what cudump costs, beside its baselines in the same run, and prints a Markdown table."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent / "tests/gpu"))

from harness.installation import Installation
from harness.process import Failure
from harness.toolkit import why_no_gpu
from measures import CHEAPEST_CALL, MEASURES, Row
from runner import Runner


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="measures:\n" + "\n".join(f"  {name:<14}{measure.__doc__}" for name, measure in MEASURES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("measures", nargs="*", choices=[*MEASURES, "all"], default="calls", metavar="MEASURE|all")
    parser.add_argument("--prefix", required=True, type=Installation.from_argument, help="holds bin/cudump and lib/")
    parser.add_argument("--baseline", type=Installation.from_argument, help="another build, to measure beside it")
    parser.add_argument("--sim", action="store_true", help="use the simulated driver, without CUPTI")
    parser.add_argument("--rounds", type=int, help="runs behind each median (default: 11 beside CUPTI, else 3)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of calls in each loop")
    parser.add_argument("--timeout", type=float, default=90, help="seconds for each run")
    parser.add_argument("--scratch", type=Path, help="an existing folder for the traces, which are deleted")
    options = parser.parse_args()
    if isinstance(options.measures, str):
        options.measures = [options.measures]
    if "all" in options.measures:
        options.measures = list(MEASURES)
    if options.scratch and not options.scratch.is_dir():
        parser.error(f"{options.scratch} is not a folder")
    if not options.sim and (reason := why_no_gpu()):
        parser.error(f"{reason}; --sim measures on the simulated driver")
    return options


def print_heading(runner: Runner) -> None:
    device = runner.bare(runner.call_loop(CHEAPEST_CALL, 1)).value("device")
    models = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    processor = models[0].partition(":")[2].strip() if models else os.uname().machine
    note = " The driver is simulated, so these are not a GPU's figures." if runner.simulated else ""
    print(f"{device}; {processor}, {len(os.sched_getaffinity(0))} cores.{note}\n")
    print("| Measure | Bare | CUPTI callback | cudump | Comparison |\n|---|--:|--:|--:|---|", flush=True)


def print_row(row: Row) -> None:
    figures = ["" if figure is None else f"{figure:,.2f}" for figure in (row.bare, row.cupti, row.cudump)]
    print(f"| {' | '.join([row.measure, *figures, row.comparison])} |", flush=True)


def run_measures(runner: Runner, names: list[str]) -> int:
    """Goes on after a failure, and keeps the notes until the table is whole."""
    notes = []
    status = 0
    for name in names:
        start = time.perf_counter()
        try:
            for row in MEASURES[name](runner):
                print_row(row)
            notes.append(f"{name} took {time.perf_counter() - start:.0f} s")
        except Failure as failure:
            notes.append(f"{name} FAILED: {failure}")
            status = 1
    print("", *notes, sep="\n", file=sys.stderr)
    return status


def main() -> int:
    options = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="cudump-bench-", dir=options.scratch) as folder:
        runner = Runner(
            options.prefix,
            Path(folder).resolve(),
            options.sim,
            options.rounds,
            options.scale,
            options.timeout,
            options.baseline,
        )
        try:
            print_heading(runner)
        except Failure as failure:
            sys.exit(f"run_bench: {failure}")
        return run_measures(runner, options.measures)


if __name__ == "__main__":
    sys.exit(main())
