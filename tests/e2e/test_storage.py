"""Format 2: what is stored for repeats, packing while the program runs, seeking, and hardships under load."""

import json
import os
import resource
import subprocess
import tarfile
from pathlib import Path

import pytest

import segments
from helpers import PROGRAMS, Trace, assert_error, background, cudump, notices, preloaded, record

STORAGE = PROGRAMS / "storage"
CALLS_IN_A_ROUND = 10


def count_of(function, folder="trace"):
    rows = cudump("stats", folder, "--only", function, "--csv").stdout.splitlines()
    return int(rows[1].split(",")[1])


def test_repeats_keep_their_own_arguments_and_results():
    trace = record("storage", "train=2000")
    assert [call["result"] for call in trace.calls("cuCtxGetDevice")] == [
        "CUDA_ERROR_INVALID_CONTEXT",
        "CUDA_SUCCESS",
    ] * 2000
    launches = trace.lines("--only", "cuLaunchKernel")
    assert len(launches) == 2000
    for step, line in enumerate(launches):
        assert f"gridDimX: {1 + step % 5}," in line
        assert f"[{step}, {0x1122334455}, {step // 3}]" in line or f"[{step}, 0x1122334455, {step // 3}]" in line


@pytest.mark.parametrize("option", [["--times", "all"], ["--system-clock"]])
def test_the_way_of_timing_changes_no_call(option):
    usual = record("storage", "train=300").calls()
    other = record("storage", "train=300", options=option, folder="other").calls()
    assert [(call["name"], call["result"]) for call in usual] == [(call["name"], call["result"]) for call in other]
    starts = [call["time_ns"] for call in other]
    assert starts == sorted(starts)


def test_only_repeated_queries_have_estimated_times():
    calls = record("storage", "train=300").calls()
    estimated = {call["name"] for call in calls if call.get("time_estimated")}
    assert "cuCtxGetCurrent" in estimated
    assert "cuLaunchKernel" not in estimated
    assert all(isinstance(call["time_ns"], int) and call["duration_ns"] >= 0 for call in calls)
    stamped = record("storage", "train=300", options=["--times", "all"], folder="all").calls()
    assert not any(call.get("time_estimated") for call in stamped)


def test_the_export_says_which_times_are_estimates():
    trace = record("storage", "train=50")
    cudump("export", "trace", "--format", "jsonl", "-o", "table")
    rows = [json.loads(line) for file in Path("table").iterdir() for line in file.read_text().splitlines()]
    assert [row["time_estimated"] for row in rows] == [call.get("time_estimated", False) for call in trace.calls()]


def test_run_packs_while_the_program_runs():
    rounds = 200_000
    command = ("run", "-o", "trace", "--sim", "--", STORAGE, f"train={rounds}", "wait")
    with background(*command, stdin=subprocess.PIPE) as run:
        assert run.stdout.readline() == "waiting\n"
        assert segments.size_of(Path("trace").rglob("*")) < 8 * CALLS_IN_A_ROUND * rounds
        assert count_of("cuLaunchKernel") == rounds
        run.stdin.close()
        assert run.wait() == 0
    assert segments.buffers() == []
    assert count_of("cuLaunchKernel") == rounds


def test_without_run_the_program_packs_for_itself():
    preloaded(STORAGE, "train=200000", env={"CUDUMP_DIR": "trace"})
    assert segments.size_of(segments.buffers()) < 8 << 20
    assert count_of("cuLaunchKernel") == 200_000


def test_a_thousand_threads_at_once():
    record("storage", "crowd=1000")
    assert segments.size_of(segments.call_segments()) < 1000 * 300

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    lines = cudump("show", "trace", "--only", "cuDriverGetVersion", preexec_fn=few_descriptors).stdout.splitlines()
    assert len(lines) == 10_000


def test_a_program_with_no_free_descriptor():
    trace = record("storage", "no-descriptors=200000")
    assert notices(trace.run.stderr) == notices(record("storage", folder="plain").run.stderr)
    assert count_of("cuDeviceGet") == 200_000


def test_a_program_that_changes_its_user():
    nobody = 65534
    record("storage", f"user={nobody if os.getuid() == 0 else os.getuid()}", "distinct=200000")
    assert count_of("cuDeviceGet") == 200_000


@pytest.mark.unsanitized
def test_where_shared_mappings_are_refused():
    trace = record("storage", "train=3000", env={"LD_PRELOAD": PROGRAMS / "no_shared_mappings.so"})
    assert "mapping" in trace.run.stderr + trace.show().stderr
    assert trace.names() == record("storage", "train=3000", folder="usual").names()


def test_a_damaged_block_is_reported_and_the_rest_is_read():
    whole = record("storage", "distinct=100000").lines()
    [lane] = segments.lanes_of_calls()
    block = segments.blocks_of(lane)[-2]
    block.segment.write_bytes(segments.flipped(block.segment.read_bytes(), block.frame_start + 40))
    result = cudump("show", "trace")
    lines = result.stdout.splitlines()
    assert "damaged" in result.stderr
    assert len(lines) == len(whole) - block.records
    assert (lines[0], lines[-1]) == (whole[0], whole[-1])
    assert "damaged" in cudump("check", "trace", "--disable", "failed-call").stderr


class TestSeeking:
    @pytest.fixture(scope="class")
    def long_run(self, tmp_path_factory):
        trace = record("storage", "train=12000", "crowd=3", "distinct=30000", folder=tmp_path_factory.mktemp("long"))
        return trace, trace.lines("--columns", "thread,time")

    @pytest.mark.parametrize("count", [0, 1, 50, 40_000, 10**9])
    def test_tail(self, long_run, count):
        trace, whole = long_run
        assert trace.lines("--columns", "thread,time", "--tail", count) == whole[max(len(whole) - count, 0) :]

    def test_tail_counts_the_calls_that_pass(self, long_run):
        trace, whole = long_run
        launches = [line for line in whole if "cuLaunchKernel" in line]
        assert trace.lines("--columns", "thread,time", "--only", "cuLaunchKernel", "--tail", 7) == launches[-7:]

    @pytest.mark.parametrize("first", [1, 70_001, 120_000, 149_000])
    def test_range(self, long_run, first):
        trace, whole = long_run
        assert trace.lines("--columns", "thread,time", "--range", f"{first}-{first + 49}") == whole[first - 1 :][:50]

    def test_thread(self, long_run):
        trace, whole = long_run
        tid = next(line for line in whole if "cuDriverGetVersion" in line).split()[1]
        assert trace.lines("--columns", "thread,time", "--thread", tid) == [x for x in whole if f"tid {tid} " in x]

    def test_a_negative_tail(self, long_run):
        assert_error(cudump("show", long_run[0].folder, "--tail=-1", status=2), "--tail")


@pytest.mark.unsanitized
def test_an_archive_that_unpacks_to_more_than_the_memory_limit():
    trace = record("storage", "train=5")
    with Path("trace/blobs", "0" * 32).open("wb") as blob:
        blob.truncate(600 << 20)
    with tarfile.open("large.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add("trace")

    def little_memory():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    assert cudump("show", "large.tar.gz", preexec_fn=little_memory).stdout.splitlines() == trace.lines()


def test_an_archive_is_unpacked_where_tmpdir_says():
    record("storage", "train=5")
    with tarfile.open("small.tar.gz", "w:gz") as archive:
        archive.add("trace")
    assert_error(cudump("show", "small.tar.gz", env={"TMPDIR": "missing"}, status=2), "temporary file", "TMPDIR")
    Path("spare").mkdir()
    assert cudump("show", "small.tar.gz", env={"TMPDIR": "spare"}).stdout == Trace().show().stdout
    assert list(Path("spare").iterdir()) == []
