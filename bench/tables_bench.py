#!/usr/bin/env python3
"""Times to_arrow() and the Parquet export on a trace, beside `stats`, and compares their counts with its."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from intervals import with_interval

TO_ARROW = "import cudump, sys; print(cudump.open(sys.argv[1]).to_arrow().num_rows)"
COUNT_ROWS = "import pyarrow.dataset, sys; print(pyarrow.dataset.dataset(sys.argv[1]).count_rows())"


def timed(*command: str | Path) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="This Python must have cudump and pyarrow.")
    parser.add_argument("trace", type=Path)
    parser.add_argument("--prefix", type=Path, required=True, help="holds bin/cudump")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    cudump, trace = options.prefix / "bin/cudump", options.trace
    rates: dict[str, list[float]] = {"`stats`": [], "`to_arrow()`": [], "`export --format parquet`": []}
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as folder:
            counting, report = timed(cudump, "stats", "--json", trace)
            reading, rows = timed(sys.executable, "-c", TO_ARROW, trace)
            writing, _output = timed(cudump, "export", trace, "--format", "parquet", "-o", folder)
            written = timed(sys.executable, "-c", COUNT_ROWS, f"{folder}/calls")[1]
        calls = sum(row["calls"] for row in json.loads(report)["calls"])
        if {int(rows), int(written)} != {calls}:
            sys.exit(f"stats counts {calls} calls, to_arrow() {int(rows)} and Parquet {int(written)}")
        for samples, seconds in zip(rates.values(), (counting, reading, writing), strict=True):
            samples.append(calls / seconds / 1e6)
    print(f"All count {calls:,} calls. Millions of calls a second, with the start of each program:")
    for name, samples in rates.items():
        print(f"| {name} | {with_interval([samples], float)} |")


if __name__ == "__main__":
    main()
