"""What NVIDIA's documentation allows gives no finding, and its faulty twin is still found."""

import pytest

from helpers import cudump
from patterns import findings, needs_cuda_13, report, run_pattern

CLEAN = []
RACING_FILL = ["race cuMemsetD8Async"]
UNWRITTEN_DOWNLOAD = ["unwritten-copy cuMemcpyDtoH"]
UNWRITTEN_COPY = ["unwritten-copy cuMemcpyAsync"]

FOR_ALL_HEADERS = {
    "copy_between_devices peer": CLEAN,
    "copy_between_devices peer pull": CLEAN,
    "copy_between_devices unified": CLEAN,
    "copy_between_devices unified pull": CLEAN,
    "copy_between_devices async pull": ["race cuMemcpyPeerAsync", *RACING_FILL],
    "copy_within_device blocking": CLEAN,
    "copy_within_device": ["race cuMemcpy"],
    "synchronous_memory set copy": CLEAN,
    "synchronous_memory set memset": CLEAN,
    "synchronous_memory copy": RACING_FILL,
    "synchronous_memory memset": RACING_FILL,
    "synchronous_memory set cleared copy": RACING_FILL,
    "synchronous_memory set async": RACING_FILL,
    "asynchronous_download": CLEAN,
    "asynchronous_download pinned": RACING_FILL,
    "free_between_writes": CLEAN,
    "free_between_writes stream-ordered": RACING_FILL,
    "imported_twice": CLEAN,
    "imported_twice closed-twice": ["use-after-free cuMemcpyDtoH"],
    "written_by_another_device sync-memops": CLEAN,
    "written_by_another_device tokens": CLEAN,
    "written_by_another_device type": UNWRITTEN_DOWNLOAD,
    "graph_for_device": CLEAN,
    "graph_for_device host-only": UNWRITTEN_DOWNLOAD,
    "chain_of_nodes": CLEAN,
    "chain_of_nodes one-variable": CLEAN,
    "chain_of_nodes no-edge": ["race cuGraphLaunch"],
    "workspace_in_struct freed-last": CLEAN,
    # A struct often holds a stale word that the kernel never reads.
    "workspace_in_struct freed-before-capture": CLEAN,
    "workspace_in_struct freed-between-launches": ["possibly-dangling-parameter cuGraphLaunch"],
}

FOR_CUDA_13 = {
    "synchronous_memory context copy": CLEAN,
    "synchronous_memory context async": RACING_FILL,
    "green_order": CLEAN,
    "green_order no-wait": RACING_FILL,
    "green_order wrong-recorder": RACING_FILL,
    "green_holds_primary": CLEAN,
    "green_holds_primary destroyed": ["use-after-free cuMemsetD8Async"],
    "copy_out_of_pool host": CLEAN,
    "copy_out_of_pool numa": CLEAN,
    "copy_out_of_pool managed": CLEAN,
    "copy_out_of_pool host default": CLEAN,
    "copy_out_of_pool": UNWRITTEN_COPY,
    "copy_out_of_pool default": UNWRITTEN_COPY,
    "copy_out_of_pool host freed": ["use-after-free cuMemcpyAsync"],
    "copy_out_of_mapping numa": CLEAN,
    "copy_out_of_mapping": UNWRITTEN_COPY,
    "decompress": CLEAN,
    "decompress hint": CLEAN,
    "decompress elsewhere": UNWRITTEN_DOWNLOAD,
    "chain_of_nodes generic": CLEAN,
    "chain_of_nodes generic one-variable": CLEAN,
    "chain_of_nodes generic no-edge": ["race cuGraphLaunch"],
}

LEAKS_FOR_ALL_HEADERS = {
    "user_object moved": CLEAN,
    "user_object released": CLEAN,
    "user_object": ["leak cuUserObjectCreate"],
}

LEAKS_FOR_CUDA_13 = {
    "child_graph moved": CLEAN,
    "child_graph": ["leak cuGraphCreate"],
    "captured_graph into-branch": CLEAN,
    "captured_graph": ["leak cuStreamEndCapture"],
}


def cases(for_all_headers, for_cuda_13):
    common = [pytest.param(words, expected, id=words) for words, expected in for_all_headers.items()]
    newer = [pytest.param(words, expected, id=words, marks=needs_cuda_13) for words, expected in for_cuda_13.items()]
    return pytest.mark.parametrize(("words", "expected"), common + newer)


@cases(FOR_ALL_HEADERS, FOR_CUDA_13)
def test_order_and_memory(words, expected):
    run_pattern(words)
    assert findings("--possible") == expected


@cases(LEAKS_FOR_ALL_HEADERS, LEAKS_FOR_CUDA_13)
def test_what_a_graph_owns_goes_with_it(words, expected):
    run_pattern(words)
    assert findings("--leaks") == expected


def test_a_stale_workspace_is_shown_with_its_free():
    run_pattern("workspace_in_struct freed-between-launches")
    (found,) = report("--possible")["findings"]
    assert "holds a word that points into an allocation of 4096 bytes that was freed" in found["message"]
    assert {one["role"]: one["call"]["name"] for one in found["related"]} == {
        "put into the graph here": "cuLaunchKernel",
        "allocated here": "cuMemAlloc_v2",
        "freed here": "cuMemFree_v2",
    }
    cudump("check", "trace", status=0)
