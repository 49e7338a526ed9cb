"""`run --replayable` and `replay --all`, on the simulator with kernels that run on the host."""

import zipfile
from pathlib import Path

import pytest

from computing import KERNELS, capture, compute, on_spoiling_driver, replay, replayable, told
from helpers import PROGRAMS, assert_error, assert_lines, cudump, record
from segments import damaged

AGREES = "All results and returned data agree."
# Each brings something that its kernels have computed to the host.
RETURNING = ["scale", "train", "chase", "graph", "shared", "streams", "updated"]
OTHERS = ["packed", "tally", "shape", "mapped", "large", "pool", "copies", "threads", "refused"]
PROFILER = {"CUDUMP_CUPTI": PROGRAMS / "mock_profiler.so"}


def replay_all(*options, **arguments):
    return replay("--all", *options, **arguments)


@pytest.mark.parametrize("step", RETURNING + OTHERS)
def test_a_run_replays_wherever_its_memory_is(step):
    plain, trace = compute(step, options=[], folder="plain"), replayable(step)
    assert trace.run.stdout == plain.run.stdout
    for run in (replay_all(), replay_all("--relocate"), replay_all(CUDUMP_SIM_NOT_READY=3)):
        assert run.stdout.splitlines()[-1] == AGREES
    if step in RETURNING:
        assert "DIFFERENT: call" in replay_all(status=1, CUDUMP_SIM_KERNELS="").stdout


@pytest.mark.parametrize("step", RETURNING + OTHERS)
def test_checksums_agree_in_an_equal_replay(step):
    replayable(step, options=["--checksums"])
    assert replay_all().stdout.splitlines()[-1] == AGREES


def test_the_report_has_times_by_kernel_and_what_was_compared():
    replayable("mapped", "shared")
    assert_lines(
        replay_all().stdout.splitlines(),
        "      time  launches        each  kernel",
        "...s         7 ...s  scale",
        "",
        "Replayed ... calls with 7 launches, at ... addresses.",
        "Compared 24.0 KiB that 9 calls returned to the host.",
        AGREES,
    )


def test_addresses_are_the_recorded_ones_unless_the_driver_cannot_do_that():
    replayable("mapped", folder="mapped")
    assert "at the recorded addresses" in replay_all(folder="mapped").stdout
    replayable("chase")
    assert "at other addresses" in replay_all(CUDUMP_SIM_NO_VIRTUAL_MEMORY=1).stdout


def test_the_first_call_with_other_data_is_named():
    trace = replayable("train")
    fetch = trace.calls("cuMemcpyDtoH_v2")[4]["seq"]
    assert_lines(
        replay_all(status=1, WRONG_SCALE=5).stdout.splitlines()[-2:],
        f"DIFFERENT: call {fetch}, cuMemcpyDtoH_v2, returns other data to the host, at 0x..:"
        " recorded 00007041, replayed 01007041",
        "  to find the first kernel that differs, record with --replayable --checksums",
    )


def test_the_first_call_with_another_result_is_named():
    replayable("large")
    assert_lines(
        replay_all("--relocate", status=1, CUDUMP_SIM_MEMORY=1 << 20).stdout.splitlines()[-1:],
        "DIFFERENT: call 5, cuMemAlloc_v2, gives CUDA_ERROR_OUT_OF_MEMORY, and gave CUDA_SUCCESS",
    )


def test_checksums_trace_a_spoilt_result_to_its_kernel():
    replayable("chase", "streams", options=["--checksums"])
    assert_lines(
        on_spoiling_driver("replay", "--all", "--checksums", kernel="fill", status=1).stdout.splitlines()[-2:],
        "DIFFERENT: call ..., cuLaunchKernel of fill, is the first to leave other data than it did,"
        " in 1.0 KiB at 0x.. (parameter 0)",
        "  to run it alone, record with --capture 'fill#1'",
    )
    assert on_spoiling_driver("replay", "--all", kernel="no_such", status=0).stdout.endswith(AGREES + "\n")


def test_a_fault_agrees_only_with_the_same_fault():
    fault = {"CUDUMP_SIM_STALL": "scale:1:700"}
    replayable("shared", status=1, **fault)
    assert "The fault is that of the recording" in replay_all(**fault).stdout
    assert "gives CUDA_SUCCESS, and gave CUDA_ERROR_ILLEGAL_ADDRESS" in replay_all(status=1).stdout
    assert "CUDA_ERROR_MISALIGNED_ADDRESS" in replay_all(status=1, CUDUMP_SIM_STALL="scale:1:716").stdout


def test_a_fault_behind_the_last_call_is_told():
    replayable("die")
    told_at_end = "then reports CUDA_ERROR_ILLEGAL_ADDRESS, which no call was left to learn"
    assert told_at_end in replay_all(CUDUMP_SIM_STALL="die:1:700").stdout
    assert "then reports CUDA_ERROR_UNKNOWN" in replay_all(CUDUMP_SIM_STALL="die:1:999").stdout
    assert "then reports" not in replay_all().stdout


def test_a_kernel_that_may_wait_for_the_host_does_not_hold_the_program_up():
    trace = replayable("flagged", options=["--capture-wait", "1"], CUDUMP_SIM_STALL="fill:1:0")
    assert not any("cannot be replayed" in line for line in told(trace))
    assert AGREES in replay_all().stdout


def test_data_is_stored_once():
    replayable("train")
    assert len(list(Path("trace/blobs").iterdir())) == 3  # the schema, the module, and the input of 12 rounds


def assert_refused(*causes, options=(), folder="trace"):
    # With this variable, the simulator would complain as it starts.
    assert_error(replay_all(*options, status=2, folder=folder, CUDUMP_SIM_MEMORY="none"), *causes)


def test_a_run_past_the_limit_goes_on_and_is_refused():
    trace = replayable("large", "scale", options=["--capture-limit", "1M"])
    assert trace.run.stdout == "128\n"
    assert any("this run cannot be replayed: the data has reached --capture-limit" in line for line in told(trace))
    assert_refused("incomplete", "--capture-limit")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "record with cudump run --replayable"),
        (["--replayable", "--skip", "cuInit"], "--skip has left calls out"),
        (["--replayable", "--no-modules"], "--no-modules"),
        (["--replayable", "--inject", "cuEventCreate:error=CUDA_ERROR_UNKNOWN"], "--inject"),
    ],
)
def test_a_recording_that_lacks_something_is_refused(options, cause):
    compute("scale", options=options)
    assert_refused(cause)


def test_what_cannot_be_replayed_is_named():
    replayable("scale", "exported")
    assert_refused("cuIpcGetMemHandle", "another process")


def test_a_launch_that_never_returned_is_refused():
    replayable("die", status=None, DIE=1)
    assert_refused("cuLaunchKernel of die", "never returned")


@pytest.mark.unsanitized
def test_one_process_of_several_is_chosen():
    record(
        "/bin/sh", "-c", f"{PROGRAMS}/computes scale; {PROGRAMS}/computes train", options=["--replayable"], env=KERNELS
    )
    assert_refused("several processes", "--process")
    pid = next(Path("trace").glob("process-*")).name.split("-")[-2]
    assert AGREES in replay_all("--process", pid).stdout
    assert_refused("no process 1", options=["--process", "1"])


@pytest.mark.parametrize("harm", ["delete", "cut", "flip"])
def test_damage_to_any_file_is_refused(harm):
    replayable("train")
    schema = next(Path("trace").glob("process-*/calls.*")).read_bytes()[8:40].decode()
    files = [
        file for file in (*Path("trace").glob("blobs/*"), *Path("trace").glob("process-*/*")) if schema not in file.name
    ]
    assert len(files) >= 4
    for file in files:
        with damaged(file, harm):
            run = replay_all(status=2, CUDUMP_SIM_MEMORY="none")
            assert (run.stdout, "simulator" in run.stderr) == ("", False), file


def test_a_pack_says_that_it_holds_data_and_replays():
    replayable("train")
    assert "YOUR DATA: all that the program gave the GPU" in cudump("pack", "trace").stdout
    assert AGREES in replay_all(folder="trace.zip").stdout
    assert "YOUR DATA, in copies of up to 256 bytes" in cudump("pack", "trace", "-o", "less.zip", "--no-buffers").stdout
    assert_refused("--no-buffers", folder="less.zip")


def test_a_pack_of_one_launch_holds_only_what_that_needs():
    capture("scale")
    cudump("pack", "trace", "--launch", "2")
    # The schema, the module, two variables, and x before and after.
    assert len([name for name in zipfile.ZipFile("trace.zip").namelist() if "/blobs/" in name]) == 6
    assert "equal bit for bit" in replay("--launch", "2", folder="trace.zip").stdout
    assert_error(cudump("pack", "trace", "-o", "more.zip", "--launch", "4", status=2), "has 3 captured launches")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--all", "--launch", "1"], "options for captured launches"),
        (["--all", "--device", "1"], "CUDA_VISIBLE_DEVICES"),
        (["--all", "--checksums"], "has no checksums"),
        (["--all", "--kernel", "scale"], "--all --counters"),
        (["--checksums"], "need --all"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, cause):
    replayable("scale")
    assert_error(replay(*options, status=2), cause)


def test_each_pass_of_the_counters_starts_from_the_same_memory():
    replayable("scale", options=["--capture", "scale#2"])
    alone = replay("--counters", "mock__passes", **PROFILER).stdout.splitlines()
    assert_lines(alone[-2:], "  mock__passes.sum ... 3", "  equal bit for bit...")
    whole = replay_all("--counters", "--kernel", "scale#2", **PROFILER).stdout
    assert (whole.count("cuLaunchKernel of scale\n"), whole.splitlines()[-1]) == (1, AGREES)
    for usual in ("gpu__time_duration", "dram__bytes_read", "sm__warps_active", "pct_of_peak"):
        assert usual in whole


def test_counters_are_listed_and_their_lack_is_explained():
    assert_lines(
        cudump("replay", "--sim", "--counters", "help", env=PROFILER).stdout.splitlines(), "mock__passes ... started"
    )
    replayable("scale")
    assert_error(replay_all("--counters", "other", status=2, **PROFILER), "no counter other", "--counters help")
    assert_error(replay_all("--counters", status=2, NO_PERMISSION=1, **PROFILER), "no permission")
    assert_error(replay_all("--counters", status=2, CUDUMP_CUPTI="missing.so"), "cannot load CUPTI")
