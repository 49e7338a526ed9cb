"""Options that leave calls out or alter them."""

import pytest

from helpers import PROGRAMS, assert_error, assert_lines, call_lines, cudump, record

UNALTERED = "0 0 0 0 0 9 0 32 "


def sizes(trace):
    return [call["args"]["bytesize"] for call in trace.calls("cuMemAlloc_v2")]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["--only", "cuMemAlloc"], {"cuMemAlloc_v2"}),
        (
            ["--only", "cuInit,cuProf*", "--only", "cuCtx*", "--skip", "*Stop"],
            {"cuInit", "cuProfilerStart", "cuCtxSetCurrent"},
        ),
        (["--skip", "cu[D-Z]*"], {"cuCtxSetCurrent"}),
    ],
)
def test_filters(options, names):
    trace = record("controlled", options=options)
    assert trace.run.stdout == UNALTERED
    assert set(trace.names()) == names
    assert "this trace is filtered" in trace.show().stderr


def test_calls_that_are_left_out_still_keep_the_tracer_informed():
    trace = record("launches", options=["--only", "cuLaunchKernel"])
    assert "<saxpy(int, float, float*)>" in trace.lines()[0] and "[-3, 2.5, 0x7000]" in trace.lines()[0]


def test_a_glob_that_matches_nothing_is_pointed_out():
    assert "cuMemAloc matches no" in record("controlled", options=["--only", "cuMemAloc"]).run.stderr


def test_profile_range():
    trace = record("controlled", options=["--profile-range"])
    assert sizes(trace) == [2, 3, 5]
    assert [name for name in trace.names() if "Profiler" in name] == [
        "cuProfilerStart",
        "cuProfilerStop",
        "cuProfilerStart",
    ]
    assert "--profile-range" in trace.show().stderr


@pytest.mark.parametrize(
    ("when", "results"),
    [(":when=3", "0 0 2 0 0"), (":when=4+", "0 0 0 2 2"), (":when=1..2", "2 2 0 0 0"), ("", "2 2 2 2 2")],
)
def test_inject(when, results):
    trace = record("controlled", options=["--live", "--inject", "cuMemAlloc*:error=CUDA_ERROR_OUT_OF_MEMORY" + when])
    assert trace.run.stdout.startswith(results)
    marked = [line for line in trace.lines() if "altered" in line]
    assert_lines(
        marked,
        *["cuMemAlloc_v2(dptr: &0x.., ...) -> CUDA_ERROR_OUT_OF_MEMORY [altered: --inject]"] * results.count("2"),
    )
    assert call_lines(trace.run.stderr) == trace.lines()


def test_an_injected_call_is_shown_though_filtered_out():
    trace = record("controlled", options=["--only", "cuInit", "--inject", "cuMemAlloc:error=999:when=2"])
    assert trace.run.stdout.startswith("0 999 0") and sizes(trace) == [2]


def test_compute_capability():
    trace = record("controlled", options=["--compute-capability", "8.6"])
    assert trace.run.stdout == "0 0 0 0 0 8 6 32 "
    altered = {"altered": "--compute-capability"}
    assert [(call["args"]["pi"], call.get("notes")) for call in trace.calls("cuDeviceGetAttribute")] == [
        (8, altered),
        (6, altered),
        (32, None),
    ]


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--inject", "cuMemAlloc", "error=NAME"),
        ("--inject", "cuMemAloc:error=2", "no function"),
        ("--inject", "cuMemAlloc:error=OOM", "is no CUresult"),
        ("--inject", "cuMemAlloc:error=CUDA_SUCCESS", "success"),
        ("--inject", "cuMemAlloc:error=2:when=0", "counting from 1"),
        ("--compute-capability", "sm_80", "8.0"),
    ],
)
def test_bad_option(option, value, cause):
    assert_error(cudump("run", option, value, "--", "true", status=2), option, cause)


@pytest.mark.unsanitized
def test_a_bad_variable_is_reported_and_ignored():
    trace = record("/usr/bin/env", "CUDUMP_INJECT=nonsense", PROGRAMS / "controlled")
    assert trace.run.stdout == UNALTERED and "CUDUMP_INJECT is ignored" in trace.run.stderr
