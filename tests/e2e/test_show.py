"""cudump show, and its agreement with live text."""

import os
import shutil
from pathlib import Path

import pytest

from helpers import MOCK_DRIVER, Trace, assert_error, assert_lines, call_lines, cudump, notices, record


@pytest.mark.parametrize(
    ("command", "driver"),
    [
        (["allocate"], None),
        (["hostile_arguments"], None),
        (["get_proc_address", 2], None),
        (["threads", 1, 3], None),
        (["undeclared"], MOCK_DRIVER),
        (["tables", "named"], MOCK_DRIVER),
        (["tables", "unknown"], MOCK_DRIVER),
        (["tables", "nested"], MOCK_DRIVER),
    ],
    ids=lambda value: "-".join(map(str, value)) if isinstance(value, list) else "",
)
def test_live_text_equals_show(command, driver):
    trace = record(*command, driver=driver, options=["--live"])
    assert call_lines(trace.run.stderr) == trace.lines() != []


def test_live_columns():
    trace = record("allocate", options=["--live", "--columns", "process,thread"])
    first = trace.calls()[0]
    assert_lines(call_lines(trace.run.stderr)[:1], f"[pid {first['pid']}...tid {first['tid']}] cuInit(...")


def test_json_has_typed_arguments_by_name():
    trace = record("allocate")
    stream, memory = trace.run.stdout.split()
    calls = trace.calls()
    assert all(call.keys() >= {"seq", "pid", "tid", "depth", "name", "args", "result"} for call in calls)
    assert [call["name"] for call in calls] == [line.split("(")[0] for line in trace.lines()]
    assert [call["seq"] for call in calls] == sorted({call["seq"] for call in calls})
    by_name = {call["name"]: call for call in calls}
    assert by_name["cuMemAlloc_v2"]["args"] == {"dptr": memory, "bytesize": 4096}
    assert by_name["cuMemAlloc_v2"]["result"] == "CUDA_SUCCESS"
    assert by_name["cuStreamDestroy_v2"]["args"] == {"hStream": stream}
    assert by_name["cuDeviceGet"]["result"] == "CUDA_ERROR_INVALID_DEVICE"


def test_hostile_arguments_stay_text_and_are_not_followed():
    trace = record("hostile_arguments")
    lines = trace.lines()[3:]
    assert_lines(
        lines,
        r'cuModuleGetFunction(hfunc: &0x.., hmod: NULL, name: "a\"b\nc...[31m...") -> CUDA_ERROR_...',
        "cuDeviceGet(device: &0x.., ordinal: 99) -> CUDA_ERROR_INVALID_DEVICE",
        "cuDeviceGet(device: NULL, ordinal: 0) -> CUDA_ERROR_INVALID_VALUE",
    )
    assert lines[0].isprintable()
    arguments = trace.calls("cuModuleGetFunction")[0]["args"]
    assert arguments["hmod"] is None
    assert arguments["name"].startswith('a"b\nc\x1b[31m')


def test_use_of_the_simulator_is_always_said():
    simulated = record("allocate")
    for text in (simulated.run.stderr, simulated.show().stderr, simulated.show("--json").stderr):
        assert sum("simulator" in notice for notice in notices(text)) == 1
    other = record("undeclared", driver=MOCK_DRIVER, folder="other")
    assert "simulator" not in other.run.stderr + other.show().stderr


def test_trace_can_be_moved():
    lines = record("allocate").lines()
    shutil.move("trace", "other place")
    assert Trace("other place").lines() == lines


@pytest.mark.parametrize("path", ["missing", "file", "folder"])
def test_path_that_is_not_a_trace(path):
    os.mkdir("folder")
    for file in ("file", "folder/notes"):
        Path(file).write_text("not a trace")
    assert_error(cudump("show", path, status=2), path)
