#!/usr/bin/env python3
"""Measures `cudump diff` beside GNU diff on the same traces' text, and the memory of `show` and `stats`."""

import json
import shutil
import sys

from trace_bench import MEGABYTE, Bench, Cost, growth, open_bench, print_heading, print_row


def record(bench: Bench, name: str, calls: int, every: int, model: int) -> int:
    """Leaves the trace in the folder `name`, and returns how many differences it has."""
    return int(bench.record(name, calls, every, model))


def compare(bench: Bench, case: str, calls: int, every: int, model: int) -> Cost:
    """Prints the row of one case, against the trace `a`."""
    planted = record(bench, "b", calls, every, model)
    output = bench.folder / "report.json"
    ours = bench.median(bench.cudump, "diff", bench.folder / "a", bench.folder / "b", "--json", output=output)
    if ours.status != 1:
        sys.exit(f"cudump diff ended with status {ours.status} on {case}")
    report = json.loads(output.read_text())
    found = report["changed"] + report["removed"] + report["inserted"]
    if report["unrelated"]:
        verdict = "says unrelated"
    else:
        verdict = "MISSED: does not say unrelated" if case == "unrelated" else f"{found:,} of {planted:,}"
    bench.read("show", "b")
    theirs = bench.median("diff", bench.folder / "a.show", bench.folder / "b.show")
    shutil.rmtree(bench.folder / "b")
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


def run(bench: Bench, sizes: list[int]) -> None:
    costs: dict[str, list[Cost]] = {}
    readers: list[tuple[int, Cost, Cost]] = []
    memory = ["cudump bytes a call: of both traces, of one", "GNU diff bytes a call, of both"]
    print_heading("Calls in each", "Differences", "Found", "cudump diff", "GNU diff", *memory)
    for calls in sizes:
        record(bench, "a", calls, every=0, model=1)
        readers.append((calls, bench.read("show", "a"), bench.read("stats", "a")))
        for case, every, model in (("few", calls // 10, 1), ("1%", 100, 1), ("unrelated", 0, 2)):
            costs.setdefault(case, []).append(compare(bench, case, calls, every, model))
        shutil.rmtree(bench.folder / "a")

    print_heading("Calls", "show", "show, peak MB", "stats", "stats, peak MB")
    for calls, *pair in readers:
        print_row(f"{calls:,}", *(cell for c in pair for cell in (c.seconds(), f"{c.peak_bytes / MEGABYTE:.1f}")))
    if len(sizes) > 1:
        print_heading("Differences", f"Time for {sizes[-1] / sizes[0]:g} times the calls")
        for case, (small, *_, large) in costs.items():
            print_row(case, growth(small, large))


if __name__ == "__main__":
    with open_bench(__doc__, "launch_loop", "diff") as opened:
        run(*opened)
