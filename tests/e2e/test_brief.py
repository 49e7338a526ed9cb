"""The brief log, and what `show` does on a terminal."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

from helpers import CUDUMP, assert_error, assert_lines, cudump
from scripts import record_script

JOB = """
    import ctypes
    cuda.start()
    data, stream = cuda.allocate(4096), cuda.make("cuStreamCreate", 1)
    for _ in range(2):
        cuda.make("cuCtxGetCurrent")
        cuda.launch("fill", data, stream=stream)
    cuda.synchronize(stream)
    cuda.driver.cuDeviceGet(ctypes.byref(ctypes.c_int()), 99)
    cuda.make("cuCtxGetCurrent")
"""


@pytest.fixture
def trace():
    return record_script(JOB)


def on_terminal(*options, **variables):
    screen, terminal = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment |= {"TERM": "xterm", "PAGER": ""} | variables
    subprocess.run([CUDUMP, "show", "trace", *options], stdout=terminal, env=environment, check=True, timeout=60)
    os.write(terminal, b"END")
    text = b""
    while not text.endswith(b"END"):
        text += os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    return text.decode().removesuffix("END").replace("\r\n", "\n")


def test_it_has_work_waits_allocations_and_failures(trace):
    assert trace.lines("--brief") == [
        "    10  cuMemAlloc_v2(dptr: mem#1, bytesize: 4096)  job.py:4",
        "    13  cuLaunchKernel fill (grid 4, block 128) on stream#1  job.py:7",
        "    15  cuLaunchKernel fill (grid 4, block 128) on stream#1  job.py:7",
        "    16  cuStreamSynchronize(hStream: stream#1)  job.py:8",
        *trace.lines("--brief", "--failed")[:1],
        "13 calls are not shown. --all gives every call.",
    ]
    assert_lines(
        trace.lines("--brief", "--failed")[:1], "    17  cuDeviceGet(...) -> CUDA_ERROR_INVALID_DEVICE  job.py:9"
    )


def test_filters_apply_to_what_it_has_and_only_may_ask_for_more(trace):
    assert [line.split()[0] for line in trace.lines("--brief", "--tail", 2)[:-1]] == ["16", "17"]
    assert len(trace.lines("--brief", "--only", "cuCtxGetCurrent")) == 3
    assert "repeat 2 times: cuLaunchKernel fill (grid 4, block 128) on stream#1  job.py:7" in trace.lines(
        "--brief", "--fold"
    )


def test_steps_that_each_make_an_event_are_folded():
    steps = """
        cuda.start()
        for _ in range(50):
            event = cuda.make("cuEventCreate", 0)
            cuda.call("cuEventRecord", event, None)
            cuda.call("cuEventDestroy_v2", event)
    """
    assert_lines(
        record_script(steps).lines("--brief", "--fold")[-5:-1],
        "repeat 50 times {",
        "  cuEventCreate(phEvent: event#1, ...",
        "  cuEventRecord(hEvent: event#1, ...",
        "}",
    )


def test_a_terminal_gets_it_in_colour_and_a_pipe_gets_everything(trace):
    assert on_terminal(NO_COLOR="1") == trace.show("--brief").stdout
    assert "\x1b[1mfill\x1b[0m" in on_terminal()
    assert on_terminal("--all") == trace.show().stdout == trace.show("--all").stdout


def test_a_terminal_gets_it_through_the_pager(trace):
    assert on_terminal(PAGER="cat > paged", NO_COLOR="1") == ""
    assert Path("paged").read_text() == trace.show("--brief").stdout


def test_options_that_contradict_it():
    assert_error(cudump("show", "trace", "--brief", "--json", status=2), "--brief", "--json")
