"""Whatever the program, the addresses and the scheduling, diff reports the one planted change and nothing else.

DIFF_SEEDS=FIRST:END tries other seeds. A failure leaves its scripts and traces in the test's folder.
"""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from helpers import cudump, record
from random_programs import Program, script_of

SEEDS = range(*map(int, os.environ.get("DIFF_SEEDS", "0:6").split(":")))
THREADINGS = ["single", "threads", "pool"]
CHANGES = ["argument", "result", "call", "allocation", "handle", "offset"]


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
        rows[row["edit"], row["function"], (row.get("change") or {}).get("path", "")] += row["count"]
    return dict(rows)


def number_in(text, is_pointer):
    return int((text.partition("+")[2] or "0") if is_pointer else text, 0)


def assert_only(report, planted, backwards):
    edits = {"changed": "changed", "inserted": "removed" if backwards else "inserted"}
    assert summary_of(report) == {(edits[edit], name, path): planted.count for edit, name, path in planted.rows}
    totals = {edit: report[edit] for edit in ("changed", "inserted", "removed") if report[edit]}
    assert totals == {edits[planted.rows[0][0]]: planted.count}
    if planted.values:
        change = report["summary"][0]["change"]
        values = tuple(number_in(change[side], change[side].startswith("mem#")) for side in ("before", "after"))
        assert values == (planted.values[::-1] if backwards else planted.values)
    assert bool(report.get("first_result")) == bool(planted.env)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("threading", THREADINGS)
@pytest.mark.parametrize("change", CHANGES)
def test_only_the_planted_change_is_reported(change, threading, seed):
    program = Program(seed * len(CHANGES) + CHANGES.index(change), threading)
    run(program, "a")
    run(program, "again")
    unchanged = compare("a", "again")
    assert summary_of(unchanged) == {}
    assert not unchanged["different"]
    assert unchanged["same"] > 20

    planted = program.plant(change)
    run(program, "b", planted.env)
    assert_only(compare("a", "b"), planted, backwards=False)
    assert_only(compare("b", "again"), planted, backwards=True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("threading", [*THREADINGS, "pool_with_caller"])
@pytest.mark.parametrize("made_in_pool", [False, True])
def test_scheduling_is_no_difference(made_in_pool, threading, seed):
    program = Program(seed, threading)
    if made_in_pool:
        program.make_objects_in_pool()
    run(program, "a")
    run(program, "again")
    assert summary_of(compare("a", "again")) == {}
