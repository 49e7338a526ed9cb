"""show --tensors, and the timeline's counter of tensors."""

import json

import pytest

from helpers import assert_error, assert_lines, cudump, record
from tensors import record_torch
from test_export import export, of_phase

SCRIPT = """
x = full(1024, 1)
y = combine(x)
del x
c10.report_refusal(ctypes.c_int64(1 << 30))
del y
"""


@pytest.fixture
def trace():
    return record_torch(SCRIPT)


def test_events_lie_between_the_calls(trace):
    assert_lines(
        trace.lines("--tensors", "--only", "cuLaunchKernel"),
        "tensor#1 born: 4096 bytes at 0x.. on device 0, at job.py:2 in <module>",
        "cuLaunchKernel(...",
        "tensor#2 born: 4096 bytes at 0x.. on device 0, at job.py:3 in <module>",
        "cuLaunchKernel(...",
        "tensor#1 freed: 4096 bytes at 0x.. on device 0, at job.py:4 in <module>",
        "tensor refused: 1073741824 bytes on device 0, at job.py:5 in <module>",
        "tensor#2 freed: 4096 bytes at 0x.. on device 0, at job.py:6 in <module>",
    )
    assert "        tensor#2 born: 4.0 KiB  job.py:3" in trace.lines("--tensors", "--brief")


@pytest.mark.parametrize("form", ["--all", "--brief", "--json", "--symbolic"])
def test_the_calls_stay_as_they_are(trace, form):
    lines = trace.lines("--tensors", form)
    calls = [line for line in lines if not line.lstrip().startswith(("tensor", '{"event"'))]
    assert calls == trace.lines(form)
    assert len(lines) == len(calls) + 5


def test_json(trace):
    items = [json.loads(line) for line in trace.lines("--tensors", "--json")]
    events = [item for item in items if "event" in item]
    assert [(one["event"], one["tensor"], one["size"], one["line"]["line"]) for one in events] == [
        ("born", 1, 4096, 2),
        ("born", 2, 4096, 3),
        ("freed", 1, 4096, 4),
        ("refused", None, 1 << 30, 5),
        ("freed", 2, 4096, 6),
    ]
    assert events[0]["address"] == trace.calls("cuMemAlloc_v2")[0]["args"]["dptr"]
    assert [item["time_ns"] for item in items] == sorted(item["time_ns"] for item in items)


def test_a_range_and_a_process_limit_the_events(trace):
    first, second = (call["seq"] for call in trace.calls("cuLaunchKernel"))
    assert_lines(trace.lines("--tensors", "--range", f"{first}-{second}")[:2], "cuLaunchKernel(...", "tensor#2 born...")
    assert_lines(trace.lines("--tensors", "--range", first), "cuLaunchKernel(...")
    assert len(trace.lines("--tensors", "--tail", 1)) == 4
    assert trace.lines("--tensors", "--process", 1) == []


@pytest.mark.parametrize("options", [["--fold"], ["--follow"], ["--about"], ["--thread", "1"]])
def test_options_that_it_cannot_go_with(trace, options):
    assert_error(cudump("show", "trace", "--tensors", *options, status=2), "--tensors cannot go with", options[0])


def test_a_trace_with_no_tensors_says_so():
    assert "this trace has no tensors" in record("fill_memory").show("--tensors").stderr


def test_the_timeline_counts_live_tensors(trace):
    counters = of_phase(export(trace), "C")
    assert [event["args"]["bytes"] for event in counters if event["name"] == "device 0 tensors"] == [4096, 8192, 0]
