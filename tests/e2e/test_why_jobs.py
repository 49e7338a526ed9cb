"""`why` on a job whose ranks do not make the same collectives, with a mock of NCCL."""

import contextlib
import os
import time

import pytest

from helpers import BUILD, PROGRAMS, assert_lines, background, cudump
from jobs import torchrun
from scripts import line_of, usual_python, why, write_script

HAS_NCCL = '"ncclAllReduce"' in (BUILD / "generated/optional_schema.json").read_text()
pytestmark = pytest.mark.skipif(not HAS_NCCL, reason="needs nccl: run `make setup-libraries`")

# The mock's collectives launch nothing, so a kernel that never ends stands for the fourth.
JOB = """
    import ctypes, os, sys, time
    cuda.start()
    rank, nccl, data = int(os.environ["RANK"]), ctypes.CDLL(os.environ["NCCL"]), cuda.allocate(4096)
    class Id(ctypes.Structure):
        _fields_ = [("text", ctypes.c_char * 128)]
    def join(name, size, place):
        communicator = ctypes.c_void_p()
        nccl.ncclCommInitRank(ctypes.byref(communicator), size, Id(name), place)
        return communicator
    pair, world = join(b"pair %d" % (rank // 2), 2, rank % 2), join(b"world", 4, rank)
    for _ in range(rank // 2):
        nccl.ncclAllReduce(data, data, ctypes.c_size_t(8), 7, 0, pair, None)
    if rank < 2:
        nccl.ncclSend(data, ctypes.c_size_t(8), 7, 1 - rank, world, None)
    for step in range(4):
        departure = sys.argv[1] if (rank, step) == (2, 3) else ""
        if departure == "stays":
            print(flush=True)
            time.sleep(100)
        count = ctypes.c_size_t(32 if departure == "differs" else 16)
        nccl.ncclAllReduce(data, data, count, 7, 0, world, None)  # the collective
        cuda.launch("fill", data)
        if step == 3:
            print(flush=True)
        cuda.synchronize()
"""


def answer_to_hung_job(departure):
    variables = write_script(JOB) | {"NCCL": next(PROGRAMS.rglob("libnccl.so.2")), "CUDUMP_SIM_STALL": "fill:4:0"}
    command = ("run", "-o", "trace", "--sim", "--api", "nccl", "--", usual_python(), "-S", "job.py", departure)
    with contextlib.ExitStack() as stack:
        environments = [{name: str(value) for name, value in (variables | torchrun(rank)).items()} for rank in range(4)]
        ranks = [stack.enter_context(background(*command, env=os.environ | each)) for each in environments]
        for rank in ranks:
            rank.stdout.readline()
        deadline = time.monotonic() + 60
        while cudump("why", "trace", status=None).returncode == 0 and time.monotonic() < deadline:
            time.sleep(0.2)
        return why()


def test_a_rank_that_has_not_come():
    lines = answer_to_hung_job("stays")
    collective = f"ncclAllReduce of 16 elements of 4 bytes, at job.py:{line_of('the collective')} in <module>"
    assert_lines(
        lines[:4],
        "Rank 2 did not come to collective 4 of a communicator, and ranks 0-1,3 did.",
        f"  ranks 0-1,3: {collective}",
        f"  The last of rank 2 was {collective}",
        "  The main thread in process ... has waited ... s for the default stream.",
    )


def test_a_rank_that_came_with_another_collective():
    assert_lines(
        answer_to_hung_job("differs")[:3],
        "Rank 2 came to collective 4 of a communicator with another call than ranks 0-1,3.",
        "  ranks 0-1,3: ncclAllReduce of 16 elements of 4 bytes, ...",
        "  rank 2: ncclAllReduce of 32 elements of 4 bytes, ...",
    )


def test_ranks_that_agree_are_not_blamed():
    lines = answer_to_hung_job("none")
    assert_lines(lines[:1], "The main thread in process ... has waited ... s for the default stream.")
    assert not any("collective" in line for line in lines)
