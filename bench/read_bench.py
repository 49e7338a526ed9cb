#!/usr/bin/env python3
"""Times the reading of two equal training runs, in CPU seconds, beside another build that reads its own recordings.

The traces are recorded with bench/training_loop.py on a GPU, unless the folder has them already. With
--stand-in they come from bench/stand_in.py instead, and the baseline must read format 2.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from intervals import medians, ratio, with_interval
from stand_in import PROGRAMS, stretch
from trace_bench import Bench, print_heading, print_row

TRAINING = Path(__file__).resolve().parent / "training_loop.py"


def record(folder: Path, builds: dict[str, Path], arguments: list[str]) -> None:
    traces = {folder / f"{name}-{run}": program for name, program in builds.items() for run in "ab"}
    commands = [
        [program, "run", "--no-modules", "-o", trace, "--", sys.executable, TRAINING, *arguments]
        for trace, program in traces.items()
        if not trace.exists()
    ]
    runs = [subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) for command in commands]
    if any([run.wait() for run in runs]):  # noqa: C419 - it waits for each
        sys.exit("recording failed")


def count_calls(program: Path, trace: Path) -> int:
    rows = subprocess.check_output([program, "stats", "--csv", trace], text=True, stderr=subprocess.DEVNULL)
    return sum(int(row.rpartition('",')[2].split(",")[0]) for row in rows.splitlines()[1:])


def compare(bench: Bench, title: str, one: list[str | Path], other: list[str | Path], digits: int = 2) -> None:
    costs = [[bench.measure(*one), bench.measure(*other)] for _ in range(bench.rounds)]
    if any(cost.status not in (0, 1) for pair in costs for cost in pair):
        sys.exit(f"{title} failed")
    samples = [[cost.cpu for cost in case] for case in zip(*costs, strict=True)]
    peaks = [max(cost.peak_bytes for cost in case) >> 20 for case in zip(*costs, strict=True)]
    cells = [f"{seconds:.3f} s, {peak} MiB" for seconds, peak in zip(medians(samples), peaks, strict=True)]
    print_row(title, *cells, with_interval(samples, ratio, digits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the four traces, which are kept")
    parser.add_argument("--prefix", type=Path, required=True, help="holds bin/cudump")
    parser.add_argument("--baseline", type=Path, required=True, help="another build")
    parser.add_argument("--steps", type=int, default=800, help="of training; each makes some 7,000 calls")
    parser.add_argument("--stand-in", type=int, metavar="CALLS", help="needs no GPU; --prefix is then a build folder")
    parser.add_argument("--program", choices=PROGRAMS, default="plain", help="how batches reach the GPU")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    folder, new, old = options.folder, options.prefix / "bin/cudump", options.baseline / "bin/cudump"
    folder.mkdir(exist_ok=True)
    if options.stand_in:
        for name in ("new", "old"):
            stretch(options.prefix, options.program, options.stand_in, [folder / f"{name}-{run}" for run in "ab"])
    record(folder, {"new": new, "old": old}, [str(options.steps), "--program", options.program])
    bench = Bench(options.prefix, TRAINING, folder, timeout=600, rounds=options.rounds)
    trace = folder / "new-a"
    calls = count_calls(new, trace)
    print(f"{calls:,} calls; the baseline's trace has {count_calls(old, folder / 'old-a'):,}.")

    print_heading("Command", "Baseline", "This build", "Times faster")
    for command, runs in (("diff", "ab"), ("stats", "a"), ("check", "a"), ("show", "a")):
        own = {name: [folder / f"{name}-{run}" for run in runs] for name in ("old", "new")}
        compare(bench, f"`{command}`", [old, command, *own["old"]], [new, command, *own["new"]])

    print_heading("Option of `show`", "With it", "Plain", "Share")
    for option in ("--fold", "--tail=50", f"--range={calls // 2}-{calls // 2 + 49}"):
        compare(bench, f"`{option}`", [new, "show", option, trace], [new, "show", trace], digits=3)


if __name__ == "__main__":
    main()
