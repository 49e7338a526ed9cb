"""`stats --memory` and `why` give tensors by line: at the peak, at a refusal, and as they grow."""

import json
from pathlib import Path

import pytest

from helpers import assert_lines, cudump, record
from scripts import line_of, why, why_json
from tensors import record_torch
from test_why_recordings import unpack

KIB, MIB = 1 << 10, 1 << 20
# A tensor of N KiB is full(N * K, ...).
MODEL = """
K = 256
def layer(x):
    hidden = combine(x)
    return combine(hidden), hidden
def forward(x, layers=8):
    saved = []
    for _ in range(layers):
        x, hidden = layer(x)
        saved += [x, hidden]
    return total(x), saved
weights = [full(4 * K, 1) for _ in range(12)]
"""
REFUSE = "c10.report_refusal(ctypes.c_int64(3 << 20))"


def devices(trace="trace"):
    return json.loads(cudump("stats", trace, "--memory", "--json").stdout)["memory"]


def tensors(trace="trace"):
    (device,) = devices(trace)
    return device["tensors"]


def by_line(moment):
    return [(one["line"]["line"], one["bytes"], one["tensors"]) for one in moment["lines"]]


def rates(growth):
    return {one["line"]["line"]: (one["bytes_per_round"], one["tensors_per_round"]) for one in growth["lines"]}


def test_the_peak_is_the_largest_sum_of_live_tensors():
    record_torch("""
        kept = full(1024, 1)
        pair = [full(2048, 1), full(2048, 1)]
        large = full(8192, 1)
        del pair, large
        later = full(8192, 1)
        cuda.allocate(5 << 20)
    """)
    peak = tensors()["peak"]
    assert (peak["bytes"], peak["tensors"], peak["reserved"]) == (52 * KIB, 4, MIB)
    assert by_line(peak) == [(4, 32 * KIB, 1), (3, 16 * KIB, 2), (2, 4 * KIB, 1)]
    assert tensors()["out_of_memory"] is None
    text = cudump("stats", "trace", "--memory").stdout
    assert "52.0 KiB in 4 tensors, of 1.0 MiB reserved (972.0 KiB unused)" in text
    assert "16.0 KiB in 2 tensors     at job.py:3 in <module>" in text


def test_events_after_the_last_call_count():
    record_torch("""
        first = full(1024, 1)
        last = Tensor(4096)
        del first, last
    """)
    assert (tensors()["peak"]["bytes"], tensors()["live"]) == (20 * KIB, 0)


def test_each_device_has_its_own_peak():
    record_torch("""
        born, freed = ctypes.CDLL(None).cudump_tensor_born, ctypes.CDLL(None).cudump_tensor_freed
        first = cuda.allocate(4096)
        cuda.call("cuCtxSetCurrent", cuda.make("cuDevicePrimaryCtxRetain", 1))
        second = cuda.allocate(8192)
        born(first, size_t(1000), 0)
        born(second, size_t(3000), 1)
        freed(first)
    """)
    figures = [
        (one["device"], one["tensors"]["peak"]["bytes"], one["tensors"]["peak"]["reserved"]) for one in devices()
    ]
    assert figures == [(0, 1000, 4096), (1, 3000, 8192)]


def test_what_is_mapped_into_an_expandable_segment_is_reserved():
    record_torch("""
        PIECE = 2 << 20
        base = cuda.make("cuMemAddressReserve", size_t(8 * PIECE), size_t(0), size_t(0), size_t(0)).value
        def map_piece(index):
            on_device = (ctypes.c_int * 8)(1, 0, 1)
            piece = cuda.make("cuMemCreate", size_t(PIECE), on_device, size_t(0))
            cuda.call("cuMemMap", size_t(base + index * PIECE), size_t(PIECE), size_t(0), piece, size_t(0))
            cuda.call("cuMemRelease", piece)
        map_piece(0)
        c10.report_block(size_t(base), ctypes.c_int64(512), GPU)
        for index in (1, 2, 3): map_piece(index)
        cuda.call("cuMemUnmap", size_t(base + 3 * PIECE), size_t(PIECE))
        c10.report_block(size_t(base + 512), ctypes.c_int64(PIECE), GPU)
    """)
    assert tensors()["peak"]["reserved"] == 6 * MIB


def test_a_trace_with_no_tensors_says_nothing_of_them():
    record_torch("\nfull(1024, 1)", "--no-tensors")
    assert "tensors" not in devices()[0]
    assert "tensor" not in cudump("stats", "trace", "--memory").stdout.lower()


def test_tensors_with_no_python_line():
    record("own_allocator")
    (line,) = tensors()["peak"]["lines"]
    assert line == {"place": "with no Python line", "line": None, "bytes": 8192, "tensors": 2}


def training(body, steps=40, before=""):
    return f"""{MODEL}import random
random.seed(1)
kept, state = [], None
{before}
def train():
    global state
    for step in range({steps}):
        batch = full(K, 1)
        loss, saved = forward(batch)
        {body}
train()
"""


HEALTHY = {
    "plain": training("pass"),
    "two steps of many layers": training("del saved", steps=2).replace("layers=8", "layers=50"),
    "state from the first step": training("state = state or [full(K, 0) for _ in range(30)]"),
    "warm-up": training("if step < 10: kept.append(full(K, 0))"),
    "batches of all sizes": training("state = full(K * random.randint(1, 50), 0)", steps=300),
    "a buffer for the longest input": training(
        "if step in (0, 1, 3, 7, 15, 31, 63, 90): state = full(K * (step + 1), 0)", steps=100
    ),
    "losses of an epoch": training("kept.append(loss); step % 10 == 9 and kept.clear()"),
    "the gradients of one backward pass": """
        import threading
        gradients = [full(256, 0)]
        def engine():
            ctypes.CDLL(None).prctl(15, b"pt_autograd_0")
            gradients.extend(Tensor(256) for _ in range(100))
        thread = threading.Thread(target=engine)
        thread.start()
        thread.join()
    """,
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_training_does_not_grow(name):
    record_torch(HEALTHY[name])
    assert tensors()["growth"] is None
    assert "No line's tensors are seen to grow" in cudump("stats", "trace", "--memory").stdout


def test_kept_activations_grow_by_the_step_and_not_by_the_layer_or_the_log():
    record_torch(training("kept.append(saved)\n        if step % 5 == 0: total(loss)"))
    growth = tensors()["growth"]
    assert rates(growth) == {line_of("hidden = combine"): (8 * KIB, 8), line_of("return combine"): (8 * KIB, 8)}
    assert (growth["rounds"], growth["bytes_per_round"]) == (40, 16 * KIB)
    assert growth["round_line"]["line"] == line_of("batch = full")
    assert growth["loop_line"]["line"] == line_of("= forward(batch)")


@pytest.mark.parametrize(
    ("body", "line", "rate"),
    [
        ("kept.append(loss)", "return total", (512, 1)),
        ("state = full(K * (step + 1), 0)  # a KV cache", "KV cache", (KIB, 0)),
        ("if step % 4 == 0: kept.append(full(4 * K, 0))", "step % 4", (KIB, 0.25)),
        ("kept.append(full(K if step else 500 * K, 0))", "500", (KIB, 1)),
    ],
)
def test_each_line_has_its_rate(body, line, rate):
    record_torch(training(body) + "kept.clear()")
    assert rates(tensors()["growth"]) == {line_of(line): rate}


def run_out(script, memory=MIB):
    record_torch(script, env={"CUDUMP_SIM_MEMORY": memory}, status=1)


def test_why_names_the_line_of_the_loop_and_the_lines_that_pile_up():
    run_out(training("kept.append(saved)", steps=1000))
    loop, hidden = line_of("= forward(batch)"), line_of("hidden = combine")
    lines = why()
    assert_lines(
        [*lines[:4], lines[-1]],
        "GPU memory ran out, at a request for 1.0 MiB.",
        "  The request was cuMemAlloc_v2 at job.py:...",
        f"  Tensors pile up under job.py:{loop} in train, ...: 16.0 KiB and 16 tensors more in each round, over ...",
        "  On device 0 it held ... tensors, of 1.0 MiB reserved (... unused):",
        f"If they are steps, look for what keeps the results of job.py:{loop}. ...",
    )
    assert any(f"+8.0 KiB a round  at job.py:{hidden} in layer" in line for line in lines[4:6])
    assert "first needed" not in "".join(lines)
    answer = why_json()
    assert answer["tensors"]["out_of_memory"]["lines"] == tensors()["out_of_memory"]["lines"]
    assert sum(holder["bytes"] for holder in answer["holders"]) == MIB


def test_a_late_loop_that_fills_the_device_is_found():
    run_out(training("pass", steps=100) + "for _ in range(100):\n    kept.append(full(64 * K, 0))\n")
    assert rates(why_json()["tensors"]["growth"]) == {line_of("64 * K"): (64 * KIB, 1)}
    assert rates(tensors()["growth"]) == {line_of("64 * K"): (64 * KIB, 1)}


def test_a_small_leak_is_not_blamed_for_a_large_request():
    run_out(training("kept.append(loss)", before="table = full(800 * K, 0)") + "full(4096 * K, 0)")
    text = "\n".join(why())
    assert f"800.0 KiB in 1 tensor      at job.py:{line_of('table')}" in text
    assert "pile up" not in text
    assert "fragmented" not in text


def test_a_pile_that_was_freed_is_not_blamed():
    run_out(training("kept.append(saved)") + "kept.clear()\nfull(4096 * K, 0)")
    assert "pile up" not in "\n".join(why())


def test_fragmentation_and_other_allocations():
    script = """
        cuda.allocate(2 << 20)
        halves = [full(1 << 17, 0) for _ in range(4)]
        del halves[::2]
        full(1 << 18, 0)
    """
    run_out(script, memory=4 * MIB)
    assert_lines(
        why()[2:],
        "  On device 0 it held 1.0 MiB in 2 tensors, of 2.0 MiB reserved (1.0 MiB unused):",
        "     1.0 MiB in 2 tensors     at job.py:3 in ...",
        "The reserved memory is fragmented: 1.0 MiB of it is unused, ...",
        "Besides, it held 2.0 MiB in allocations with no tensors. ...",
        "In PyTorch, PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True ...",
    )


def test_a_refusal_by_the_allocator_alone():
    record_torch(f"\nx = full(1024, 1)\n{REFUSE}\nraise OutOfMemoryError", status=1)
    assert_lines(
        why(),
        "GPU memory ran out, at a request for 3.0 MiB.",
        "  The request was for a tensor at job.py:3 in <module>.",
        "  On device 0 it held 4.0 KiB in 1 tensor, of 1.0 MiB reserved (1020.0 KiB unused):",
        "     4.0 KiB in 1 tensor      at job.py:2 in <module>",
        "The allocator itself refused it. ...",
    )
    assert why_json()["cause"] == "out-of-memory"
    assert (tensors()["out_of_memory"]["asked"], tensors()["out_of_memory"]["line"]["line"]) == (3 * MIB, 3)


@pytest.mark.parametrize(("afterwards", "status"), [("total(x)", 0), ("total(x); raise ValueError", 1), ("pass", 0)])
def test_a_refusal_that_was_caught_is_no_alarm(afterwards, status):
    record_torch(f"\nx = full(1024, 1)\n{REFUSE}\n{afterwards}", status=status)
    assert why(status=0)[0].startswith("Nothing went wrong")


def test_a_real_run_agrees_with_pytorchs_own_message():
    """On an H100, a program kept each loss with its graph. PyTorch said: "Tried to allocate 256.00 MiB ... 78.30 GiB
    is allocated by PyTorch, and 44.49 MiB is reserved by PyTorch but unallocated"."""
    trace = unpack("oom", "tensor_memory_runs")
    refusal = tensors(trace)["out_of_memory"]
    assert refusal["asked"] == 256 * MIB
    assert round(refusal["bytes"] / (1 << 30), 2) == 78.30
    assert round((refusal["reserved"] - refusal["bytes"]) / MIB, 2) == 44.49
    growth = why_json(trace=trace)["tensors"]["growth"]
    assert (Path(growth["loop_line"]["file"]).name, growth["loop_line"]["line"]) == ("oom.py", 8)
    assert rates(growth)[7] == (16 * 1024 * 8, 1)  # the step's token ids
    assert "Tensors pile up under oom.py:8" in why(trace=trace)[2]
