"""run --gpu-times, with a mock of CUPTI: a kernel takes 5 us, a copy 2 us and a memset 1 us."""

import json
import os
import shutil
import signal
import time
from collections import Counter
from pathlib import Path

import pytest

from helpers import MOCK_CUPTI, PROGRAMS, Trace, assert_lines, background, cudump, notices, preloaded, record
from segments import GPU_LANE, blocks_of, buffers

pytestmark = pytest.mark.skipif(not MOCK_CUPTI.exists(), reason="needs the header of CUPTI 13")


def timed(*steps, options=(), folder="trace", **variables):
    env = {"CUDUMP_CUPTI": MOCK_CUPTI, **variables}
    return record("gpu_work", *steps, options=["--gpu-times", *options], folder=folder, env=env)


def work_in(trace):
    return [work for call in trace.calls() for work in call.get("gpu", [])]


def told(trace):
    return [line for line in notices(trace.show().stderr) if "simulator" not in line]


def kernel_rows(trace, *options):
    return json.loads(cudump("stats", trace.folder, "--by", "kernel", "--json", *options).stdout)["calls"]


def copy_of_mock(folder):
    Path(folder).mkdir(parents=True)
    return Path(shutil.copy(MOCK_CUPTI, folder)).resolve()


def test_work_is_shown_with_the_call_that_issued_it():
    trace = timed()
    assert_lines(
        [line for line in trace.lines() if "[gpu" in line],
        "cuMemcpyHtoD_v2(...) -> CUDA_SUCCESS [gpu: 2.000us]",
        "cuMemsetD32Async(...) -> CUDA_SUCCESS [gpu: 1.000us]",
        "cuLaunchKernel(f: 0x.. <direct()>, ...) -> CUDA_SUCCESS [gpu: 5.000us]",
        "cuGraphLaunch(...) -> CUDA_SUCCESS [gpu: 11.000us in 2 kernels + 1 memset]",
        "cuGraphLaunch(...) -> CUDA_SUCCESS [gpu: 11.000us in 2 kernels + 1 memset]",
        "cuMemcpyDtoH_v2(...) -> CUDA_SUCCESS [gpu: 2.000us]",
    )
    assert told(trace) == []
    assert not any("[gpu" in line for line in trace.lines("--fold"))


def test_json_has_each_piece_on_the_clock_of_the_calls():
    trace = timed()
    graph = [("kernel", "_Z8in_graphv", None)] * 2 + [("memset", "memset", 64)]
    first = [("copy", "HtoD", 4096), ("memset", "memset", 64), ("kernel", "_Z6directv", None)]
    found = [(work["type"], work["name"], work.get("bytes")) for work in work_in(trace)]
    assert found == [*first, *graph, *graph, ("copy", "DtoH", 8)]
    (copy,) = trace.calls("cuMemcpyHtoD_v2")
    assert -20_000 < copy["gpu"][0]["time_ns"] - copy["time_ns"] < copy["duration_ns"] + 20_000


def test_statistics_include_graph_launches_and_obey_filters():
    trace = timed()
    columns = ("kernel", "gpu_runs", "gpu_total_ns", "gpu_median_ns", "gpu_p99_ns")
    rows = [tuple(row[column] for column in columns) for row in kernel_rows(trace)]
    assert rows == [("in_graph()", 4, 20000, 5000, 5000), ("direct()", 1, 5000, 5000, 5000)]
    (row,) = kernel_rows(trace, "--only", "cuGraphLaunch")
    assert (row["kernel"], row["calls"], row["gpu_runs"]) == ("in_graph()", 0, 4)
    assert "gpu_runs" not in kernel_rows(record("gpu_work", folder="plain"))[0]


@pytest.mark.parametrize("first_id", [1, 2**32 - 1000])
def test_each_thread_gets_its_own_work(first_id):
    launches = timed("threads", MOCK_CUPTI_FIRST=first_id).calls("cuLaunchKernel")
    assert len(launches) == 2000
    assert all([work["name"] for work in call["gpu"]] == [call["args"]["f"]["symbol"]] for call in launches)


@pytest.mark.parametrize("options", [[], ["--skip", "cuLaunchKernel,cuMem*"], ["--inject", "cuDeviceGetCount:error=1"]])
def test_calls_of_cupti_are_left_out(options):
    plain = record("gpu_work", "table", "each", options=options, folder="plain")
    assert timed("table", "each", options=options).names() == plain.names()


def test_diff_ignores_gpu_times_in_traces_and_text():
    record("gpu_work", folder="plain")
    Path("timed.log").write_text(timed().show("--full").stdout)
    cudump("diff", "plain", "trace")
    assert "skipped" not in cudump("diff", "plain", "timed.log").stderr


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"CUDUMP_CUPTI": "/nowhere/libcupti.so"}, "cannot load CUPTI: /nowhere/libcupti.so: ..."),
        ({"CUDUMP_CUPTI": PROGRAMS / "loader/libneighbour.so"}, "... is not CUPTI"),
        ({"MOCK_CUPTI_VERSION": 26}, "... has API version 26, and this build reads the records of CUPTI 13 only"),
        ({"MOCK_CUPTI_HELD": 1}, "the program or another tool holds CUPTI"),
        ({"CUDA_INJECTION64_PATH": "tool.so"}, "CUPTI is left to tool.so, which CUDA_INJECTION64_PATH names"),
    ],
)
def test_without_cupti_tracing_goes_on(variables, reason):
    trace = timed(**variables)
    assert_lines(told(trace), f"cudump: warning: no GPU times: {reason}")
    assert told(trace)[0] in trace.run.stderr
    assert len(trace.calls("cuGraphLaunch")) == 2
    assert work_in(trace) == []


def test_live_text_alone_has_no_gpu_times():
    run = preloaded(PROGRAMS / "gpu_work", env={"CUDUMP_GPU_TIMES": 1, "CUDUMP_CUPTI": MOCK_CUPTI})
    assert "no GPU times: they come too late for live text" in run.stderr


def test_a_program_that_holds_cupti_keeps_it():
    trace = timed(f"profile={MOCK_CUPTI}", "launch")
    assert told(trace) == ["cudump: warning: no GPU times: the program holds CUPTI, by cuptiSubscribe"]


def test_a_program_that_wants_cupti_later_gets_it():
    trace = timed("launch", f"profile={MOCK_CUPTI}", "launch")
    assert trace.run.stdout == f"{MOCK_CUPTI} gave 1 buffers\n"
    assert_lines(told(trace), "cudump: warning: GPU times stop here: the program takes CUPTI ... by cuptiSubscribe")
    assert ["gpu" in call for call in trace.calls("cuLaunchKernel")] == [True, False, False]


def test_the_program_still_gets_its_own_copy():
    own = copy_of_mock("own")
    trace = timed("launch", f"profile={own.name}", LD_LIBRARY_PATH=own.parent)
    assert trace.run.stdout == f"{own} gave 1 buffers\n"
    assert "another copy of CUPTI, which will not work" in trace.run.stderr


@pytest.mark.parametrize("folder", ["toolkit/extras/CUPTI/lib64", "site-packages/nvidia/cu13/lib"])
def test_cupti_is_found(folder):
    copy_of_mock("toolkit/lib64")
    wanted = copy_of_mock(folder)
    shutil.copytree(PROGRAMS.parents[1] / "lib/cudump/sim", "site-packages/driver")
    env = {"CUDUMP_DIR": "trace", "CUDUMP_GPU_TIMES": 1, "CUDA_HOME": Path("toolkit").resolve()}
    preloaded(PROGRAMS / "gpu_work", env=env | {"LD_LIBRARY_PATH": Path("site-packages/driver").resolve()})
    assert json.loads(Trace().show("--about").stdout)["setup"]["cupti"] == str(wanted)


def test_lost_records_are_told():
    trace = timed(MOCK_CUPTI_DROP=2, MOCK_CUPTI_UNENDED=3)
    assert len(work_in(trace)) == 7
    assert_lines(
        told(trace),
        "cudump: warning: GPU times are incomplete: CUPTI has dropped records",
        "cudump: ... CUPTI dropped: 2",
        "cudump: ... have no GPU time: 1",
    )


def test_a_killed_program_keeps_what_was_flushed():
    command = ("run", "-o", "trace", "--sim", "--gpu-times", "--", PROGRAMS / "gpu_work", "each", "wait")
    with background(*command, env=os.environ | {"CUDUMP_CUPTI": str(MOCK_CUPTI)}) as process:
        assert process.stdout.readline() == "waiting\n"
        deadline = time.monotonic() + 30
        while len(work_in(Trace())) < 10 and time.monotonic() < deadline:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    assert len(work_in(Trace())) == 10


def test_the_child_of_a_fork_does_not_repeat_its_parent():
    trace = timed("launch", "fork", "launch")
    assert ["gpu" in call for call in trace.calls("cuLaunchKernel")] == [True, False, True]
    assert kernel_rows(trace)[0]["gpu_runs"] == 2
    assert_lines(told(trace), "cudump: ...no GPU times: CUPTI does not work in the child of a fork")


def test_a_fork_waits_for_a_flush():
    assert len(work_in(timed("launch", "forks", MOCK_CUPTI_FLUSH_MS=100))) == 1


def test_work_of_calls_that_are_left_out_is_not_stored():
    rows = kernel_rows(timed(options=["--skip", "cuGraphLaunch"]))
    assert {row["kernel"]: row["gpu_runs"] for row in rows} == {"direct()": 1, "in_graph()": 0}


def test_a_long_run_is_packed_and_joined():
    trace = timed("many", "many")
    blocks = blocks_of(GPU_LANE)
    assert len(blocks) > 1 and sum(block.records for block in blocks) == 80000
    assert buffers() == []
    assert Counter(line.endswith("[gpu: 5.000us]") for line in trace.lines("--only", "cuLaunchKernel")) == {True: 80000}


@pytest.mark.parametrize("option", ["--last", "--max-size"])
def test_size_limits_hold(option):
    env = {"CUDUMP_DIR": "trace", "CUDUMP_GPU_TIMES": 1, "CUDUMP_CUPTI": MOCK_CUPTI}
    preloaded(PROGRAMS / "gpu_work", *["many"] * 16, env=env | {"CUDUMP_" + option[2:].upper().replace("-", "_"): "2M"})
    assert sum(path.stat().st_size for path in Path("trace").glob("process-*/*")) < 2.2 * 2**20
    lines = Trace().lines("--only", "cuLaunchKernel")
    assert len(lines) < 16 * 40000
    assert lines[-1 if option == "--last" else 0].endswith("[gpu: 5.000us]")


@pytest.mark.parametrize(("steps", "pieces", "blocks"), [(["each"], 10, 1), (["each"] * 2, 20, 2)])
def test_damaged_gpu_work_costs_no_call(steps, pieces, blocks):
    trace = timed(*steps)
    names = trace.names()
    *kept, last = blocks_of(GPU_LANE)
    assert len(kept) + 1 == blocks and last.end == last.segment.stat().st_size
    last.segment.write_bytes(last.segment.read_bytes()[:-40])
    assert trace.names() == names
    assert len(work_in(trace)) == pieces - last.records
    assert_lines(told(trace), "cudump: ... is cut short...", "cudump: GPU times are missing: ... cut short or damaged")
