#!/usr/bin/env python3
"""Measures how `cudump check` grows with calls and live allocations, beside `cudump stats` on the same traces."""

import shutil
import sys

from trace_bench import MEGABYTE, Bench, Cost, growth, open_bench, print_heading, print_row

CALLS_FOR_EACH_ALLOCATION = 100
COMMANDS = ("check", "check --possible", "stats")
TARGET = 12


def measure(bench: Bench, command: str) -> Cost:
    output = bench.folder / "report"
    cost = bench.median(bench.cudump, *command.split(), bench.folder / "trace", output=output)
    # A check that has dropped its rules would be quick.
    if cost.status != 0 or "Not judged" in output.read_text():
        sys.exit(f"cudump {command} ended with status {cost.status} on a correct program\n{output.read_text()}")
    return cost


def run(bench: Bench, sizes: list[int]) -> None:
    rows: list[list[Cost]] = []
    print_heading("Calls", "Live allocations", *(cell for name in COMMANDS for cell in (name, "peak MB")))
    for calls in sizes:
        live = calls // CALLS_FOR_EACH_ALLOCATION
        bench.record("trace", calls, live)
        rows.append([measure(bench, command) for command in COMMANDS])
        shutil.rmtree(bench.folder / "trace")
        cells = (cell for cost in rows[-1] for cell in (cost.seconds(), f"{cost.peak_bytes / MEGABYTE:.1f}"))
        print_row(f"{calls:,}", f"{live:,}", *cells)
    if len(sizes) > 1:
        factor = sizes[-1] / sizes[0]
        print_heading("Command", f"Time for {factor:g} times the calls and allocations")
        for command, small, large in zip(COMMANDS, rows[0], rows[-1], strict=True):
            print_row(command, growth(small, large))
        print(f"\nThe target for check is at most {TARGET}, from 1,000,000 calls to 10,000,000.")


if __name__ == "__main__":
    with open_bench(__doc__, "allocation_loop") as opened:
        run(*opened)
