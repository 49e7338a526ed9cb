"""`check` finds races between streams tensor by tensor, and nothing once they are mended."""

import json

import pytest

from helpers import assert_lines, cudump, record
from scripts import line_of, why
from tensors import record_torch

SET_UP = "\nside, values = Stream(), [1.0] * 1024\n"
END = "\ncuda.call('cuCtxSynchronize')\n"
# A line that ends in "# fix" is left out of the faulty program.
FAULTS = {
    "no wait for a copy": (
        "reduce<float> uses a tensor, and nothing orders that after a write into it on another stream",
        """
with on(side): x = to_gpu(values)
main.wait_stream(side)  # fix
total(x)""",
    ),
    "no wait for a kernel": (
        "reduce<float> uses a tensor, and nothing orders that after elementwise<float> on another stream",
        """
with on(side): x = full(1024, 1)
main.wait_stream(side)  # fix
total(x)""",
    ),
    "no wait for the first use of a tensor": (
        "elementwise<float> reads a tensor, and nothing orders that after reduce<float> on another stream",
        """
x = full(1024, 1); main.synchronize()
with on(side): y = total(x)
main.wait_stream(side)  # fix
combine(y)""",
    ),
    "no wait for a change in place": (
        "axpy reads a tensor, and nothing orders that after elementwise<float> on another stream",
        """
x, y = full(1024, 1), full(1024, 2); main.synchronize()
with on(side): combine(x, out=x)
main.wait_stream(side)  # fix
axpy(y, x)""",
    ),
    "a copy to the host does not wait": (
        "reads a tensor, and nothing orders that after elementwise<float> on another stream",
        """
x = full(1024, 1)
side.wait_stream(main)  # fix
with on(side): x.copy_to(Pinned(values))""",
    ),
    "a block is handed out again": (
        "writes a new tensor in the block of a freed one, which reduce<float> on another stream may still use",
        """
with on(side): x = to_gpu(values)
main.wait_stream(side)
x.record_stream(main)  # fix
y = total(x)
del x
with on(side): z = to_gpu(values)""",
    ),
    "a later slice is not awaited": (
        "reduce<float> uses a tensor, and nothing orders that after a write into it on another stream",
        """
x = full(4096, 0); main.synchronize()
with on(side): x.part(1024, 1024).copy_from(Pinned(values))
main.wait_stream(side)  # fix
total(x.part(1024, 1024))""",
    ),
    "a graph does not wait": (
        "elementwise<float> reads a tensor, and nothing orders that after a write into it on another stream",
        """
x = full(1024, 1); main.synchronize()
graph = Graph(lambda: combine(x))
with on(side): x.copy_from(Pinned(values))
main.wait_stream(side)  # fix
graph.replay()""",
    ),
    "a graph outlives a tensor": (
        "elementwise<float> in this graph uses a tensor that was freed",
        """
x = full(1024, 1)
kept = x  # fix
graph = Graph(lambda: combine(combine(x)))
x = full(1024, 2)
graph.replay()""",
    ),
}
HEALTHY = {
    "neighbours in one allocation": """
x, y = Tensor(1024), Tensor(1024)
with on(side): y.copy_from(Pinned(values))
combine(out=x)""",
    "two readers": """
x, y = full(1024, 1), full(1024, 2); main.synchronize()
with on(side): z = combine(x)
axpy(y, x)""",
    "a slice each": """
x = Tensor(2048)
with on(side): combine(out=x.part(0, 1024))
combine(out=x.part(1024, 1024))""",
    "a kernel that indexes a table while one row is loaded": """
table = full(8192, 0); main.synchronize()
with on(side): table.part(0, 1024).copy_from(Pinned(values))
total(table)""",
    "a graph's own tensors": """
x = full(1024, 1)
graph = Graph(lambda: combine(combine(x)))
graph.replay(); graph.replay()""",
    "a freed block that the program fills for its graph": """
x = full(1024, 1)
graph, view = Graph(lambda: combine(x)), x.part(0, 1024)
view.base = x = None
combine(out=view)
graph.replay()""",
}
UNSURE = {
    "a stale word": """
x = full(1024, 1)
with on(side): y = to_gpu(values)
total(x, stale=y)""",
    "two kernels that may both only read": """
x = full(1024, 1); main.synchronize()
with on(side): y = total(x)
total(x)""",
    "a tensor that a kernel may have filled unseen": """
x = Tensor(1024); full(1, 0); main.synchronize()
with on(side): y = total(x)
combine(x)""",
}


def findings(*options, status):
    return json.loads(cudump("check", "trace", "--json", *options, status=status).stdout)["findings"]


def record_faulty(text, *options):
    lines = ["" if line.endswith("# fix") else line for line in text.split("\n")]
    record_torch(SET_UP + "\n".join(lines) + END, *options)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found(name):
    message, text = FAULTS[name]
    record_faulty(text)
    assert [(found["severity"], found["message"]) for found in findings(status=1)] == [("error", message)]


@pytest.mark.parametrize("text", [text for _, text in FAULTS.values()] + [*HEALTHY.values()], ids=[*FAULTS, *HEALTHY])
def test_a_right_program_has_not_even_a_possible_finding(text):
    record_torch(SET_UP + text + END)
    assert findings("--possible", status=0) == []


@pytest.mark.parametrize("name", UNSURE)
def test_what_is_unsure_is_only_possible(name):
    record_torch(SET_UP + UNSURE[name] + END)
    assert findings(status=0) == []
    assert [(found["id"], found["severity"]) for found in findings("--possible", status=1)] == [
        ("tensor-race", "possible")
    ]


def test_a_word_in_a_struct_needs_the_kernels_code():
    record_faulty(FAULTS["no wait for a copy"][1], "--no-modules")
    assert findings(status=0) == []
    assert len(findings("--possible", status=1)) == 1


def test_a_finding_has_both_lines_those_of_the_tensors_and_the_fix():
    record_faulty(FAULTS["a block is handed out again"][1])
    made, used, again = line_of("x = to_gpu"), line_of("total(x)"), line_of("z = to_gpu")
    assert_lines(
        cudump("check", "trace", status=1).stdout.splitlines(),
        "error [tensor-race]: writes a new tensor in the block of a freed one, ...",
        "  here (call ...):",
        "      cuMemcpyHtoDAsync_v2(...",
        f"      at job.py:{again} in <module>",
        "  races with this (call ...):",
        "      cuLaunchKernel(...",
        f"      at job.py:{used} in <module>",
        f"  the freed tensor was made at job.py:{made} in <module> (4.0 KiB)",
        f"  the new tensor was made at job.py:{again} in <module> (4.0 KiB)",
        "  Before the tensor is freed, call its record_stream with each other stream that uses it.",
        "",
        "1 error in ... calls.",
    )
    assert f"  the freed tensor was made at job.py:{made} in <module> (4.0 KiB)" in why()


def test_a_graph_finding_says_where_the_tensor_was_freed():
    record_faulty(FAULTS["a graph outlives a tensor"][1])
    (found,) = findings(status=1)
    assert [(one["role"], one["line"]["line"]) for one in found["tensors"]] == [
        ("the tensor was made", line_of("full(1024, 1)")),
        ("it was freed", line_of("full(1024, 2)")),
    ]


def test_a_race_is_found_behind_many_other_launches():
    busy = "\nfor step in range(6000): combine(combine(y))\ndel x"
    record_faulty(FAULTS["a block is handed out again"][1].replace("\ndel x", busy))
    assert [found["id"] for found in findings(status=1)] == ["tensor-race"]


def test_a_race_in_the_main_streams_memory_is_found_long_after_a_side_stream_has_shared_its_own():
    loader = """
weights = full(1024, 1)
for step in range(50):
    with on(side): batch = to_gpu(values)
    main.wait_stream(side); batch.record_stream(main)
    combine(batch, out=weights)
side.wait_stream(main)  # fix
with on(side): weights.copy_to(Pinned(values))"""
    record_faulty(loader)
    assert [found["id"] for found in findings(status=1)] == ["tensor-race"]


def test_another_allocator_tells_of_its_blocks_through_the_header():
    record("own_allocator")
    (found,) = findings(status=1)
    assert found["message"].startswith("fill writes a new tensor in the block of a freed one, which a copy out of it")
    assert [one["call"]["name"] for one in found["related"]] == ["cuMemcpyDtoHAsync_v2"]
