"""Every function of the driver, with awkward pointers, returns what it does untraced."""

import json

import pytest

from helpers import PROGRAMS, SIMULATOR, cudump, execute, record

FEWEST_FUNCTIONS = 500  # CUDA 12.0 has more.


@pytest.mark.parametrize("pointers", ["null", "unmapped", "exact"])
def test_results_are_as_untraced(pointers):
    untraced = execute(PROGRAMS / "call_everything", pointers, env={"LD_LIBRARY_PATH": SIMULATOR.parent}).stdout
    trace = record("call_everything", pointers)
    assert trace.run.stdout == untraced
    results = dict(line.split() for line in untraced.splitlines())
    assert len(results) > FEWEST_FUNCTIONS
    assert ("0" in results.values()) == (pointers != "unmapped")
    assert set(trace.names()) == set(results)


@pytest.mark.parametrize("pointers", ["null", "unmapped", "exact"])
def test_every_analysis_takes_every_function(pointers):
    trace = record("call_everything", pointers)
    calls = len(trace.calls())
    found = json.loads(cudump("check", trace.folder, "--json", "--leaks", "--possible", status=1).stdout)
    assert (found["calls"], found["not_judged"]) == (calls, [])
    assert json.loads(cudump("stats", trace.folder, "--memory", "--json").stdout)["complete"]
    events = json.loads(cudump("export", trace.folder).stdout)["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == calls
