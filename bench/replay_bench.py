#!/usr/bin/env python3
"""Times a program by itself, under `run --replayable`, and replayed, in interleaved rounds. It needs a GPU."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def seconds_of(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.3g} ({min(values):.3g} to {max(values):.3g})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", required=True, type=Path, help="holds bin/cudump")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    cudump = options.prefix / "bin/cudump"
    seconds_of(*options.command)  # The first run reads the libraries from disk.
    times: dict[str, list[float]] = {"Bare": [], "`run --replayable`": [], "`replay --all`": []}
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as trace:
            recording = [cudump, "run", "-o", trace, "--replayable", "--", *options.command]
            for row, command in zip(
                times.values(), (options.command, recording, [cudump, "replay", trace, "--all"]), strict=True
            ):
                row.append(seconds_of(*command))
    print("| | Seconds | Of the bare run's |\n|---|--:|--:|")
    for name, row in times.items():
        print(
            f"| {name} | {spread(row)} | {spread([one / bare for one, bare in zip(row, times['Bare'], strict=True)])} |"
        )


if __name__ == "__main__":
    main()
