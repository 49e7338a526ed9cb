"""The long traces that bench/stand_in.py makes. They have many blocks, most of whose bytes are launches."""

import json
import sys

import pytest

from helpers import BUILD, SOURCE, cudump, execute
from package import needs_package
from test_short_cuts import assert_same_when_read_whole

CALLS, STEP = 201_182, 572


def stretch(folder, *options):
    execute(sys.executable, "-B", SOURCE / "bench/stand_in.py", folder, "--build", BUILD, "--calls", 200_000, *options)
    return folder


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return stretch(tmp_path_factory.mktemp("stand_in"))


def launches(trace, *options):
    return cudump("show", trace, "--only", "cuLaunchKernel*", *options).stdout.splitlines()


def test_the_runs_stay_healthy_and_equal(traces):
    assert cudump("check", traces / "a").stdout == f"No findings in {CALLS} calls.\n"
    verdict = cudump("diff", traces / "a", traces / "b").stdout.splitlines()[-1]
    assert verdict.startswith("The runs are the same") and verdict.endswith(f": {CALLS} calls matched.")


def test_so_do_those_with_tensors_and_an_event_for_each_step():
    stretch("loader", "--program", "loader")
    assert cudump("check", "loader/a").stdout.startswith("No findings")
    assert "The runs are the same" in cudump("diff", "loader/a", "loader/b").stdout
    assert any(" born: " in line for line in launches("loader/a", "--tensors", "--range", "190000-191000"))
    assert_same_when_read_whole("diff", "loader/a", "loader/b", status=0)


def test_late_launches_are_often_new(traces):
    calls = [json.loads(line) for line in launches(traces / "a", "--json")]
    seen = {json.dumps(call["args"]) for call in calls if call["seq"] <= CALLS - STEP}
    late = [json.dumps(call["args"]) for call in calls if call["seq"] > CALLS - STEP]
    assert 0.37 < sum(launch not in seen for launch in late) / len(late) < 0.87  # as in real runs


def test_stats_counts_the_same_with_and_without_the_values_of_launches(traces):
    assert (
        cudump("stats", traces / "a", "--json").stdout == cudump("stats", traces / "a", "--json", "--only", "*").stdout
    )


def test_a_seek_finds_what_reading_from_the_start_does(traces):
    late = launches(traces / "a", "--range", "120000-", "--json")
    assert len(late) > 6000
    assert late == launches(traces / "a", "--json")[-len(late) :]


@needs_package
def test_a_child_of_fork_reads_on_where_its_parent_was(traces):
    script = """
import cudump, itertools, os, sys
calls = iter(cudump.open(sys.argv[1]))
before = sum(1 for _ in itertools.islice(calls, 60_000))
is_child = os.fork() == 0
if not is_child:
    os.wait()
print(before + sum(1 for _ in calls), flush=True)
"""
    result = execute(sys.executable, "-B", "-c", script, traces / "a", env={"PYTHONPATH": BUILD / "lib/cudump/python"})
    assert result.stdout.split() == [str(CALLS)] * 2
