"""Whatever the program, the addresses and the scheduling, diff reports the planted changes and nothing else.

Each seed makes a program for each test. DIFF_SEEDS=FIRST:END tries other seeds. A failure leaves its scripts and
traces in the test's folder.
"""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from helpers import cudump, record
from planted_changes import CHANGES, Planter
from random_programs import Program, calls_of, script_of

# These make rare cases.
RARE = {
    *(82, 311, 587, 1564, 3843, 4387),  # like jobs in another order, or a job of one call
    *(1683, 1937, 3413),  # workers that make like objects by chance
    *(1791, 1911, 2007, 2943, 2991, 3879, 4887),  # one allocation more among the caller's
    *(271, 727, 755, 887, 995, 2339, 2563, 4343, 4995, 5583, 12247),  # a job that both moves and changes
    *(455, 1548, 3177, 4219, 4931),  # a change next to the jobs, or to a loop of another length
    *(1209, 3882, 5531),  # an object whose uses have changed
}
SEEDS = sorted({*range(*map(int, os.environ.get("DIFF_SEEDS", "0:48").split(":"))), *RARE})
THREADINGS = ["single", "threads", "pool", "pool_with_caller"]


def program_for(seed):
    return Program(seed, THREADINGS[seed % len(THREADINGS)])


def run(program, name, env=None):
    Path(f"{name}.script").write_text(script_of(program.block))
    polls = {"CUDUMP_SIM_NOT_READY": program.random.randrange(4)}
    record("interpret", f"{name}.script", program.random.getrandbits(31), folder=name, env=polls | (env or {}))


def compare(a, b):
    result = cudump("diff", a, b, "--json", status=None)
    assert result.returncode in (0, 1), result.stderr
    report = json.loads(result.stdout)
    assert report["different"] == (result.returncode == 1)
    return report


def summary_of(report):
    rows = Counter()
    for row in report["summary"]:
        rows[row["edit"], row["function"], row["change"]["path"]] += row["count"]
    return dict(rows)


def number_in(text):
    return int((text.partition("+")[2] or "0") if text.startswith("mem#") else text, 0)


def assert_only(report, changes, calls_a, calls_b, backwards=False):
    expected = Counter()
    for change in changes:
        if change.may_count_less:
            change.count = min(change.count, summary_of(report).get(("changed", change.function, change.paths[0]), 1))
        expected.update({("changed", change.function, path): change.count for path in change.paths})
    expected.update({("inserted", function, ""): count for function, count in (calls_b - calls_a).items()})
    expected.update({("removed", function, ""): count for function, count in (calls_a - calls_b).items()})
    assert summary_of(report) == dict(expected)
    totals = (sum(change.count for change in changes), (calls_a - calls_b).total(), (calls_b - calls_a).total())
    assert (report["changed"], report["removed"], report["inserted"]) == totals
    for change in changes:
        if change.values:
            shown = next(
                r["change"] for r in report["summary"] if r["function"] == change.function and r["change"]["path"]
            )
            values = (number_in(shown["before"]), number_in(shown["after"]))
            assert values == (change.values[::-1] if backwards else change.values)
    assert bool(report["first_result"]) == any("result" in change.paths for change in changes)


def assert_found(planter, plant):
    """Records the program twice, and once more after `plant()`."""
    program = planter.program
    before = calls_of(program.block)
    run(program, "a")
    run(program, "again")
    plant()
    after = calls_of(program.block)
    run(program, "b", planter.env)
    changes = planter.changes()
    assert_only(compare("a", "b"), changes, before, after)
    assert_only(compare("b", "again"), changes, after, before, backwards=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_change_is_reported_alone(seed):
    planter = Planter(program_for(seed))
    assert_found(planter, lambda: planter.plant(CHANGES[seed // len(THREADINGS) % len(CHANGES)]))


@pytest.mark.parametrize("seed", SEEDS)
def test_several_changes_are_reported_in_runs_of_other_lengths(seed):
    program = program_for(seed)
    program.add_steps()
    planter = Planter(program)
    assert_found(planter, planter.plant_several)


@pytest.mark.parametrize("seed", SEEDS)
def test_scheduling_is_no_difference(seed):
    program = program_for(seed)
    if seed // len(THREADINGS) % 2:
        program.make_objects_in_pool()
    run(program, "a")
    run(program, "again")
    report = compare("a", "again")
    assert summary_of(report) == {}
    assert report["placement"] == {"blocks": 0, "swapped_events": 0}
    assert report["same"] > 20


@pytest.mark.parametrize("seed", range(3, 32, len(THREADINGS)))
def test_order_of_the_callers_own_calls_counts(seed):
    program = program_for(seed)
    program.add_steps()
    scope = program.last_steps.scope
    calls = [program.call("upload", scope), program.call("launch", scope)]
    end = program.block.index(program.last_steps)
    program.block[end:end] = calls
    run(program, "a")
    program.block[end : end + 2] = reversed(calls)
    run(program, "b")
    report = compare("a", "b")
    assert (report["changed"], report["removed"], report["inserted"]) == (0, 1, 1)
