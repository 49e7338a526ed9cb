"""What the benchmarks of commands that read traces share: recording on the simulator, timing, tables and options."""

import argparse
import contextlib
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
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
    program: Path
    folder: Path
    timeout: float
    rounds: int

    @property
    def cudump(self) -> Path:
        return self.build / "bin/cudump"

    def measure(self, *command: str | Path, output: Path = Path(os.devnull)) -> Cost:
        """Under GNU time: a child of this interpreter would inherit its peak memory."""
        figures = self.folder / "time"
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        timed = ["time", "-q", "-f", "%e %M", "-o", figures, "timeout", str(self.timeout), *command]
        with output.open("wb") as sink:
            status = subprocess.run([str(word) for word in timed], stdout=sink, check=False).returncode
        # GNU time gives only hundredths.
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        wall, kibibytes = map(float, figures.read_text().split())
        return Cost(
            wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, int(kibibytes) * 1024, status
        )

    def median(self, *command: str | Path, output: Path = Path(os.devnull)) -> Cost:
        costs: list[Cost] = []
        while len(costs) < self.rounds:
            costs.append(self.measure(*command, output=output))
            if costs[-1].status not in (0, 1):
                return costs[-1]
        return sorted(costs, key=lambda cost: cost.wall)[len(costs) // 2]

    def record(self, name: str, *arguments: int) -> str:
        """Leaves a trace of the program in the folder `name`, and returns what it printed."""
        command = [self.cudump, "run", "--sim", "-o", self.folder / name, "--", self.program, *arguments]
        result = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"recording failed\n{result.stderr}")
        return result.stdout

    def read(self, command: str, name: str) -> Cost:
        cost = self.measure(self.cudump, command, self.folder / name, output=self.folder / f"{name}.{command}")
        if cost.status != 0:
            sys.exit(f"cudump {command} ended with status {cost.status}")
        return cost


def growth(small: Cost, large: Cost) -> str:
    shortest = 0.01  # that GNU time can tell
    return f"{large.wall / max(small.wall, shortest):.1f} ({large.cpu / max(small.cpu, shortest):.1f})"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


@contextlib.contextmanager
def open_bench(description: str, program: str, *tools: str) -> Iterator[tuple[Bench, list[int]]]:
    """Reads the command line. Gives a bench with an empty folder, and the numbers of calls from small to large."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=Path("build"), help=f"holds bin/cudump and bench/{program}")
    parser.add_argument("--calls", type=int, nargs="+", default=[1_000_000, 10_000_000], help="in each trace")
    parser.add_argument("--rounds", type=int, default=3, help="runs behind each median")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each run")
    parser.add_argument("--scratch", type=Path, help="an existing folder with room for about 1 kB a call")
    options = parser.parse_args()
    if options.rounds < 1 or min(options.calls) < 1000:
        parser.error("it takes at least 1 round and 1000 calls")
    build = options.build.resolve()
    for needed in (build / "bin/cudump", build / "bench" / program, "time", *tools):
        if not shutil.which(needed):
            parser.error(f"{needed} is missing")
    if options.scratch and not options.scratch.is_dir():
        parser.error(f"{options.scratch} is not a folder")
    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}. Times are wall (CPU) seconds.")
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        yield (
            Bench(build, build / "bench" / program, Path(folder), options.timeout, options.rounds),
            sorted(options.calls),
        )
