#!/usr/bin/env python3
"""Measures `cudump diff` beside GNU diff on the same traces' text, and the memory of `show` and `stats`."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

TIMED_OUT = 124
MEGABYTE = 1e6


@dataclass
class Cost:
    wall: float
    cpu: float
    peak_bytes: int
    status: int

    def seconds(self) -> str:
        ending = {0: "", 1: "", TIMED_OUT: ", timed out"}.get(self.status, f", failed with status {self.status}")
        return f"{self.wall:.2f} ({self.cpu:.2f}){ending}"


@dataclass
class Bench:
    build: Path
    folder: Path
    timeout: float
    rounds: int

    @property
    def cudump(self) -> Path:
        return self.build / "bin/cudump"

    def measure(self, *command: str | Path, output: Path = Path(os.devnull)) -> Cost:
        """Under GNU time: a child of this interpreter would inherit its peak memory."""
        figures = self.folder / "time"
        timed = ["time", "-q", "-f", "%e %U %S %M", "-o", figures, "timeout", str(self.timeout), *command]
        with output.open("wb") as sink:
            status = subprocess.run([str(word) for word in timed], stdout=sink, check=False).returncode
        wall, user, system, kibibytes = map(float, figures.read_text().split())
        return Cost(wall, user + system, int(kibibytes) * 1024, status)

    def median(self, *command: str | Path, output: Path = Path(os.devnull)) -> Cost:
        costs: list[Cost] = []
        while len(costs) < self.rounds:
            costs.append(self.measure(*command, output=output))
            if costs[-1].status not in (0, 1):
                return costs[-1]
        return sorted(costs, key=lambda cost: cost.wall)[len(costs) // 2]

    def record(self, name: str, calls: int, every: int, model: int) -> int:
        """Leaves the trace in the folder `name`, and returns how many differences it has."""
        program = [str(self.build / "bench/launch_loop"), str(calls), str(every), str(model)]
        command = [str(self.cudump), "run", "--sim", "-o", str(self.folder / name), "--", *program]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"recording failed\n{result.stderr}")
        return int(result.stdout)

    def read(self, command: str, name: str) -> Cost:
        cost = self.measure(self.cudump, command, self.folder / name, output=self.folder / f"{name}.{command}")
        if cost.status != 0:
            sys.exit(f"cudump {command} ended with status {cost.status}")
        return cost

    def compare(self, case: str, calls: int, every: int, model: int) -> Cost:
        """Prints the row of one case, against the trace `a`."""
        planted = self.record("b", calls, every, model)
        output = self.folder / "report.json"
        ours = self.median(self.cudump, "diff", self.folder / "a", self.folder / "b", "--json", output=output)
        if ours.status != 1:
            sys.exit(f"cudump diff ended with status {ours.status} on {case}")
        report = json.loads(output.read_text())
        found = report["changed"] + report["removed"] + report["inserted"]
        if report["unrelated"]:
            verdict = "says unrelated"
        else:
            verdict = "MISSED: does not say unrelated" if case == "unrelated" else f"{found:,} of {planted:,}"
        self.read("show", "b")
        theirs = self.median("diff", self.folder / "a.show", self.folder / "b.show")
        shutil.rmtree(self.folder / "b")
        both = report["a"]["calls"] + report["b"]["calls"]
        print_row(
            f"{calls:,}",
            case,
            verdict,
            ours.seconds(),
            theirs.seconds(),
            f"{ours.peak_bytes / both:.0f}, {ours.peak_bytes / report['a']['calls']:.0f}",
            f"{theirs.peak_bytes / both:.0f}",
        )
        return ours


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def run(bench: Bench, sizes: list[int]) -> None:
    costs: dict[str, list[Cost]] = {}
    readers: list[tuple[int, Cost, Cost]] = []
    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}. Times are wall (CPU) seconds.")
    memory = ["cudump bytes a call: of both traces, of one", "GNU diff bytes a call, of both"]
    print_heading("Calls in each", "Differences", "Found", "cudump diff", "GNU diff", *memory)
    for calls in sizes:
        bench.record("a", calls, every=0, model=1)
        readers.append((calls, bench.read("show", "a"), bench.read("stats", "a")))
        for case, every, model in (("few", calls // 10, 1), ("1%", 100, 1), ("unrelated", 0, 2)):
            costs.setdefault(case, []).append(bench.compare(case, calls, every, model))
        shutil.rmtree(bench.folder / "a")

    print_heading("Calls", "show", "show, peak MB", "stats", "stats, peak MB")
    for calls, *pair in readers:
        print_row(f"{calls:,}", *(cell for c in pair for cell in (c.seconds(), f"{c.peak_bytes / MEGABYTE:.1f}")))
    if len(sizes) > 1:
        print_heading("Differences", f"Time for {sizes[-1] / sizes[0]:g} times the calls")
        for case, (small, *_, large) in costs.items():
            shortest = 0.01  # that GNU time can tell
            print_row(
                case, f"{large.wall / max(small.wall, shortest):.1f} ({large.cpu / max(small.cpu, shortest):.1f})"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="holds bin/cudump and bench/launch_loop")
    parser.add_argument("--calls", type=int, nargs="+", default=[1_000_000, 10_000_000], help="in each trace")
    parser.add_argument("--rounds", type=int, default=3, help="runs behind each median")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each run")
    parser.add_argument("--scratch", type=Path, help="an existing folder with room for about 1 kB a call")
    options = parser.parse_args()
    if options.rounds < 1 or min(options.calls) < 1000:
        parser.error("it takes at least 1 round and 1000 calls")
    for program in (options.build / "bin/cudump", options.build / "bench/launch_loop", "time", "diff"):
        if not shutil.which(program):
            parser.error(f"{program} is missing")
    if options.scratch and not options.scratch.is_dir():
        parser.error(f"{options.scratch} is not a folder")
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        run(Bench(options.build.resolve(), Path(folder), options.timeout, options.rounds), sorted(options.calls))


if __name__ == "__main__":
    main()
