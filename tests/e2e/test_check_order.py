"""Races between streams: each faulty program is reported, and its corrected twin is not."""

import json

import pytest

from helpers import PROGRAMS, SIMULATOR, cudump, execute, record

LISTED = execute(PROGRAMS / "order_faults", "--list", env={"LD_LIBRARY_PATH": SIMULATOR.parent}).stdout
CASES = dict(line.split() for line in LISTED.splitlines())


def findings(*options, status):
    report = json.loads(cudump("check", "trace", "--json", *options, status=status).stdout)
    assert report["not_judged"] == []
    return report["findings"]


@pytest.mark.parametrize("case", [case for case, rule in CASES.items() if rule != "-"])
def test_the_fault_is_reported(case):
    record("order_faults", case, "bad")
    (found,) = findings("--possible", "--leaks", status=1)
    certain = CASES[case] == "race"
    assert (found["id"], found["severity"], found["count"]) == (CASES[case], "error" if certain else "possible", 1)
    assert findings(status=int(certain)) == [found] * certain


@pytest.mark.parametrize("case", CASES)
def test_the_twin_passes(case):
    record("order_faults", case, "good")
    assert findings("--possible", "--leaks", status=0) == []


@pytest.mark.parametrize(
    ("case", "offender", "related"),
    [
        ("read-write", "cuMemsetD8Async", {"races with this": "cuMemcpyDtoDAsync", "allocated here": "cuMemAlloc"}),
        ("two-arrays", "cuMemcpy2DAsync", {"races with this": "cuMemcpy2DAsync", "allocated here": "cuArrayCreate"}),
        ("use-before-allocation", "cuMemsetD8Async", {"races with this": "cuMemAllocAsync"}),
        (
            "free-before-kernel",
            "cuMemFreeAsync",
            {"races with this": "cuLaunchKernel", "allocated here": "cuMemAllocAsync"},
        ),
        (
            "graph-then-stream",
            "cuMemcpyDtoDAsync",
            {
                "races with this": "cuMemsetD8Async",
                "whose graph was launched here": "cuGraphLaunch",
                "allocated here": "cuMemAlloc",
            },
        ),
        (
            "executable-node-updated",
            "cuGraphLaunch",
            {
                "put into the graph here": "cuGraphExecMemsetNodeSetParams",
                "races with this": "cuGraphAddMemsetNode",
                "whose graph was launched here": "cuGraphLaunch",
                "allocated here": "cuMemAlloc",
            },
        ),
    ],
)
def test_the_calls_that_explain_it(case, offender, related):
    record("order_faults", case, "bad")
    (found,) = findings("--possible", status=1)
    assert found["call"]["name"].removesuffix("_v2") == offender
    assert {one["role"]: one["call"]["name"].removesuffix("_v2") for one in found["related"]} == related
