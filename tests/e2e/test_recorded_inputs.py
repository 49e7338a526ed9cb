"""An input is recorded as it was before the call, even if it never returns. Nothing behind an image is recorded."""

import json
import signal
from pathlib import Path

import pytest

from helpers import assert_lines, cudump, record
from patterns import LENIENT_DRIVER, needs_cuda_13, run_pattern


@pytest.mark.parametrize(
    ("words", "function"),
    [("", "cuGraphAddMemsetNode"), pytest.param("generic", "cuGraphAddNode_v2", marks=needs_cuda_13)],
)
def test_an_output_that_overwrites_its_input(words, function):
    first, second = run_pattern(f"chain_of_nodes {words} one-variable").calls(function)
    assert second["args"]["dependencies"] == [first["args"]["phGraphNode"]] != [second["args"]["phGraphNode"]]
    run_pattern(f"chain_of_nodes {words}", folder="two-variables")
    cudump("diff", "trace", "two-variables")


@pytest.mark.unsanitized  # They handle the fault themselves.
@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSEGV], ids=["killed", "crashed"])
@pytest.mark.parametrize(
    ("function", "inputs"),
    [
        ("cuModuleGetFunction", 'name: "_Z6smoothiPf"'),
        ("cuLaunchKernel", "kernelParams: [424242, 0x..], extra: NULL"),
        ("cuLaunchKernelEx", "gridDimX: 7171, ...kernelParams: [424242, 0x..], extra: NULL"),
        ("cuMemcpy2D_v2", "WidthInBytes: 3131, ..."),
    ],
)
def test_an_unfinished_call_shows_what_its_inputs_point_at(function, inputs, death):
    trace = run_pattern("inputs_behind_pointers", env={"DIE_IN": function, "DIE_OF": death.value}, status=None)
    assert_lines(trace.lines()[-1:], f"{function}(...{inputs}) -> UNFINISHED")


def tile_ir(kernel):
    """A module with one empty kernel. A section is an id, a length, an alignment, padding and the contents."""
    table_of_one = b"\1\xcb\xcb\xcb\0\0\0\0"
    functions = (2, 8, b"\1\0\0\2\0\3\x5c\0\0")
    types = (5, 4, table_of_one + b"\x10\0\0")
    strings = (1, 4, table_of_one + kernel)
    image = b"\x7fTileIR\0\x0d\x01\0\0"
    for number, alignment, contents in (functions, types, strings):
        image += bytes([number | 0x80, len(contents), alignment])
        image += b"\xcb" * (-len(image) % alignment) + contents
    return image + b"\0"


def load_before(image, private, folder):
    Path("image").write_bytes(image + private * 10_000)
    record("load_images", "image", driver=LENIENT_DRIVER, folder=folder)


@pytest.mark.parametrize(
    ("image", "kept"),
    [(tile_ir(b"kernel"), tile_ir(b"kernel")), (b"\x7fNext\0" + b"\x91" * 1018, b"\x7fNex")],
    ids=["tile-ir", "unknown"],
)
def test_the_memory_behind_an_image_stays_out_of_the_trace(image, kept):
    load_before(image, b"PRIVATE-one", "one")
    load_before(image, b"PRIVATE-two", "two")
    listing = json.loads(cudump("modules", "one", "--json", "--extract", "out").stdout)
    assert listing["size"] == len(kept)
    assert {file.read_bytes() for file in Path("out").iterdir()} == {kept}
    cudump("diff", "one", "two")


def test_another_tile_ir_image_differs():
    load_before(tile_ir(b"kernel_a"), b"PRIVATE", "a")
    load_before(tile_ir(b"kernel_b"), b"PRIVATE", "b")
    (row,) = json.loads(cudump("diff", "a", "b", "--json", status=1).stdout)["summary"]
    assert (row["function"], row["change"]["path"]) == ("cuModuleLoadData", "image")
