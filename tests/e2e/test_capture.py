"""run --capture: which launches are saved, with what, and what the program notices."""

import json
from pathlib import Path

import pytest

from computing import capture, compute, launches, replay, told
from helpers import PROGRAMS, assert_error, assert_lines, cudump, notices, preloaded

EQUAL = "equal bit for bit"


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        (["scale"], ["scale #1", "scale #2", "scale #3"]),
        (["sc*#2"], ["scale #2"]),
        (["scale#1", "scale#3"], ["scale #1", "scale #3"]),
        (["*#4"], ["chase #1"]),
    ],
)
def test_launches_are_chosen_by_glob_and_number(choices, expected):
    trace = compute("scale", "chase", options=[word for choice in choices for word in ("--capture", choice)])
    assert trace.run.stdout == "128\n6\n"
    assert told(trace) == [f"cudump: launches captured for cudump replay: {len(expected)}"]
    assert launches() == expected


def test_the_trace_is_marked_and_has_only_the_calls_of_the_program():
    plain, captured = compute("scale", options=[], folder="plain"), capture("scale")
    assert captured.names() == plain.names()
    about = json.loads(captured.lines("--about")[0])
    assert about["setup"]["--capture"] == "*"
    assert about["own_calls"]["cuMemcpy"] > 0
    assert any("waited for the GPU" in line for line in notices(captured.show().stderr))
    assert "cuMemcpy" not in json.loads(plain.lines("--about")[0])["own_calls"]


def test_no_match_is_told():
    assert_lines(told(capture("scale", "other")), "cudump: no launch was captured...")
    assert "has no captured launch" in replay(status=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--capture", "scale#0"], "a number from 1"),
        (["--capture", "scale#first"], "a number from 1"),
        (["--capture", "#2"], "must come before the #"),
        (["--capture", "scale", "--no-modules"], "--no-modules"),
        (["--capture-limit", "much"], "is no size"),
        (["--capture-wait", "0"], "seconds"),
    ],
)
def test_bad_options_are_refused(options, cause):
    assert_error(cudump("run", *options, "--", "true", status=2), cause)


def test_live_text_alone_cannot_capture():
    run = preloaded(PROGRAMS / "computes", "scale", env={"CUDUMP_CAPTURE": "*"})
    assert any("no trace is being recorded" in line for line in notices(run.stderr))


def test_list_shows_the_buffers_that_pointers_lead_to():
    capture("chase")
    assert_lines(
        replay("--list").stdout.splitlines(),
        "launch 1: chase #1, process ...",
        "  grid 4x1x1, block 64x1x1, 0 B shared, 76 B in 6 buffers",
        "  module ...",
        "  buffer 0: 16 B at 0x..",
        "  buffer 1: 16 B at 0x.., changed",
        "  buffer 2: 4 B at 0x.., variable counter",
        "  buffer 3: 8 B at 0x.., variable destination",
        "  buffer 4: 16 B at 0x..",
        "  buffer 5: 16 B at 0x..",
    )


def test_data_is_stored_once():
    capture("large")
    # Three launches, before and after, of 4 MiB of noise whose first MiB changes each time.
    assert sum(blob.stat().st_size for blob in Path("trace/blobs").iterdir()) < 7.5 * 2**20
    assert replay().stdout.count(EQUAL) == 3


def test_data_is_compressed():
    capture("mapped")
    assert sum(blob.stat().st_size for blob in Path("trace/blobs").iterdir()) < 2**18


def test_a_launch_that_reaches_more_than_the_limit_is_skipped():
    said = told(capture("large", options=["--capture-limit", "2M"]))
    assert said[0] == "cudump: warning: a launch of fill is not captured: it reaches more memory than --capture-limit"


@pytest.mark.parametrize("option", ["--capture-limit", "--max-size"])
def test_storing_stops_at_a_limit(option):
    trace = capture("large", options=[option, "6M"])
    assert any("captured without its outputs" in line and option in line for line in told(trace))
    assert sum(blob.stat().st_size for blob in Path("trace/blobs").iterdir()) < 6.5 * 2**20
    assert "it is incomplete" in replay(status=2).stderr


@pytest.mark.parametrize("options", [[], ["--only", "cuLaunchKernel"]])
def test_a_stream_capture_is_left_intact(options):
    trace = capture("graph", options=options)
    assert trace.run.stdout == "8\n"
    assert told(trace)[-3:-1] == [
        "cudump: warning: a launch of scale is not captured: it goes into a graph",
        "cudump: warning: a launch of fill is not captured: another stream is being captured into a graph",
    ]
    assert launches() == ["scale #2"]
    assert EQUAL in replay().stdout


def test_other_threads_do_not_write_into_a_capture():
    capture("threads", *(f"scale#{number}" for number in range(1, 100, 3)))
    assert replay().stdout.count(EQUAL) == 33


def test_work_that_does_not_end_does_not_hang_the_program():
    trace = capture("scale", options=["--capture-wait", "1"], CUDUMP_SIM_NOT_READY=10**15)
    assert trace.run.stdout == "128\n"
    assert "the GPU was still busy after --capture-wait" in trace.run.stderr
    assert len(trace.calls("cuLaunchKernel")) == 3


def test_inputs_survive_a_kernel_that_never_ends():
    capture("die", status=None, DIE=1)
    assert "no outputs: the recording ends before the kernel does" in replay("--list").stdout
    assert_error(replay(status=2, DIE=1), "launch 1: it is incomplete", "--no-compare")
    assert replay("--no-compare").stdout.endswith("  not compared\n")


def test_a_launch_that_the_driver_refuses_has_no_outputs():
    capture("refused")
    assert_error(replay(status=2), "incomplete", "it failed")
    assert (
        "the launch is refused: cuLaunchKernel gives CUDA_ERROR_INVALID_VALUE"
        in replay("--no-compare", status=2).stderr
    )
