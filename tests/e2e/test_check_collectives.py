"""What `check` knows of NCCL's calls, on a mock of it. There are four ranks, and a call is for 16 elements."""

import shutil

import pytest

from helpers import BUILD
from patterns import findings, report, run_pattern

HAS_NCCL = '"ncclAllReduce"' in (BUILD / "generated/optional_schema.json").read_text()
pytestmark = pytest.mark.skipif(not HAS_NCCL, reason="needs nccl: run `make setup-libraries`")

UNTOUCHED, ONE, EACH = 0, 16 * 4, 4 * 16 * 4
ROOT, OTHER = 0, 2


def run_with_nccl(words):
    shutil.rmtree("trace", ignore_errors=True)
    run_pattern(words, options=["--api", "nccl"])


def overruns(words, read, written):
    """Whether the call reads or writes past buffers of these sizes. There is no buffer of 0 bytes."""
    run_with_nccl(f"one_collective {words} input={max(read, 1)} output={max(written, 1)}")
    return [(found["id"], found["message"].split()[0]) for found in report()["findings"]]


def assert_touches_exactly(words, read, written):
    assert overruns(words, read, written) == []
    touched = [verb for verb, size in (("reads", read), ("writes", written)) if size != UNTOUCHED]
    assert overruns(words, read - 1, written - 1) == [("out-of-bounds", verb) for verb in touched]


@pytest.mark.parametrize(
    ("name", "rank", "read", "written"),
    [
        ("AllReduce", OTHER, ONE, ONE),
        ("AllGather", OTHER, ONE, EACH),
        ("ReduceScatter", OTHER, EACH, ONE),
        ("AlltoAll", OTHER, EACH, EACH),
        ("Reduce", ROOT, ONE, ONE),
        ("Reduce", OTHER, ONE, UNTOUCHED),
        ("Broadcast", OTHER, UNTOUCHED, ONE),
        ("Gather", ROOT, ONE, EACH),
        ("Gather", OTHER, ONE, UNTOUCHED),
        ("Scatter", ROOT, EACH, ONE),
        ("Scatter", OTHER, UNTOUCHED, ONE),
        ("Send", OTHER, ONE, UNTOUCHED),
        ("Recv", OTHER, UNTOUCHED, ONE),
    ],
)
def test_the_bytes_that_a_rank_reads_and_writes(name, rank, read, written):
    assert_touches_exactly(f"{name} rank={rank}", read, written)


def test_the_root_of_a_broadcast_reads():
    assert overruns("Broadcast", ONE, ONE) == []
    assert overruns("Broadcast", ONE - 1, ONE) == [("out-of-bounds", "reads")]


@pytest.mark.parametrize(("number", "size"), [(0, 1), (9, 2), (4, 8)], ids=["int8", "bfloat16", "int64"])
def test_the_type_gives_the_size_of_an_element(number, size):
    assert_touches_exactly(f"AllReduce type={number}", 16 * size, 16 * size)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (f"AllReduce copied={ONE}", []),
        (f"AllReduce copied={ONE + 1}", ["unwritten-copy cuMemcpyDtoD"]),
        (f"Broadcast rank={ROOT} copied={ONE}", []),
        (f"Send copied={ONE}", ["unwritten-copy cuMemcpyDtoD"]),
    ],
)
def test_an_output_counts_as_written(words, expected):
    run_with_nccl(f"one_collective {words}")
    assert findings() == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("fill-input copy-output", []),
        ("synchronised other-stream fill-input copy-output", []),
        ("other-stream fill-input", ["race cuMemsetD8Async"]),
        ("other-stream copy-output", ["race cuMemcpyDtoDAsync"]),
        # A communicator runs its collectives in order, whatever their streams.
        ("other-stream reduce", []),
        ("other-stream other-communicator reduce", ["race ncclAllReduce"]),
        ("grouped fill-inside-group copy-output", []),
    ],
)
def test_a_collective_is_work_on_its_stream(words, expected):
    run_with_nccl(f"after_collective {words}")
    assert findings() == expected


@pytest.mark.parametrize(
    ("words", "expected"), [("", []), ("after-destroy", ["destroyed-handle ncclCommGetAsyncError"])]
)
def test_a_finalised_communicator_is_polled_until_it_is_destroyed(words, expected):
    run_with_nccl(f"poll_communicator {words}")
    assert findings() == expected
