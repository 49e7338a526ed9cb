"""`cudump check` on the cases of memory_faults: each fault is found as what it is, and its twin is clean."""

import json

import pytest

from helpers import PROGRAMS, SIMULATOR, cudump, execute, record

LISTED = execute(PROGRAMS / "memory_faults", "--list", env={"LD_LIBRARY_PATH": SIMULATOR.parent}).stdout.splitlines()
CASES = dict(line.split() for line in LISTED)
STICKY = "error=CUDA_ERROR_ILLEGAL_ADDRESS"

# The calls that make and end each allocator's memory.
LIVES = {
    "plain": ("cuMemAlloc_v2", "cuMemFree_v2"),
    "pitched": ("cuMemAllocPitch_v2", "cuMemFree_v2"),
    "managed": ("cuMemAllocManaged", "cuMemFree_v2"),
    "pinned": ("cuMemAllocHost_v2", "cuMemFreeHost"),
    "registered": ("cuMemHostRegister_v2", "cuMemHostUnregister"),
    "stream-ordered": ("cuMemAllocAsync", "cuMemFreeAsync"),
    "pool": ("cuMemAllocFromPoolAsync", "cuMemFreeAsync"),
    "mapped": ("cuMemMap", "cuMemUnmap"),
    "ipc": ("cuIpcOpenMemHandle_v2", "cuIpcCloseMemHandle"),
    "global": ("cuModuleGetGlobal_v2", "cuModuleUnload"),
}


def run_case(name, form, *options):
    if CASES[name] == "sticky-error" and form == "bad":
        options = ("--inject", f"cuCtxSynchronize:{STICKY}", *options)
    return record("memory_faults", name, form, options=options, folder=form, env={"CUDUMP_SIM_NOT_READY": 2})


def findings_in(trace, *options):
    result = cudump("check", trace.folder, "--json", *options, status=None)
    assert result.returncode in (0, 1), result.stderr
    report = json.loads(result.stdout)
    assert report["not_judged"] == []
    assert result.returncode == bool(report["findings"])
    return report["findings"]


def only_finding(name, *options):
    trace = run_case(name, "bad", *options)
    (finding,) = findings_in(trace, "--leaks", "--possible")
    return trace, finding


def related(finding):
    return [(each["role"], each["call"]["name"]) for each in finding["related"]]


def first_argument(call):
    return next(iter(call["args"].values()))


@pytest.mark.parametrize("name", CASES)
def test_fault_is_found_and_twin_is_clean(name):
    assert findings_in(run_case(name, "good"), "--leaks", "--possible") == []
    if CASES[name] != "-":
        findings = findings_in(run_case(name, "bad"), "--leaks", "--possible")
        assert {finding["id"] for finding in findings} == {CASES[name]}


@pytest.mark.parametrize("name", ["unwritten-after-indirect-kernel", "leak-plain"])
def test_possible_findings_and_leaks_are_given_only_on_request(name):
    assert findings_in(run_case(name, "bad")) == []


@pytest.mark.parametrize(
    ("name", "allocator"),
    [
        (prefix + allocator, allocator)
        for prefix in ("use-freed-", "free-twice-", "launch-with-freed-")
        for allocator in LIVES
        if prefix + allocator in CASES
    ],
)
def test_freed_memory_is_traced_to_its_own_allocation_and_free(name, allocator):
    trace, finding = only_finding(name)
    made, ended = (each["call"] for each in finding["related"])
    roles = ("mapped here", "unmapped here") if allocator == "mapped" else ("allocated here", "freed here")
    assert related(finding) == list(zip(roles, LIVES[allocator], strict=True))
    # A neighbour is allocated before the memory, and freed after it.
    own = [call for call in trace.calls() if call["pid"] == finding["call"]["pid"]]
    assert made == [call for call in own if call["name"] == made["name"]][-1]
    assert ended == next(call for call in own if call["name"] == ended["name"])
    assert ended["seq"] < finding["call"]["seq"]


@pytest.mark.parametrize(
    ("name", "function", "text", "bytesize"),
    [
        ("upload-past-end", "cuMemcpyHtoD_v2", "writes 1 byte past the end", 1000),
        ("upload-before-start", "cuMemcpyHtoD_v2", "writes 1 byte before the start", 1000),
        ("unified-source-past-end", "cuMemcpy", "reads 1 byte past the end", 1000),
        ("words-past-end", "cuMemsetD32_v2", "writes 4 bytes past the end", 1000),
        ("layers-byte-past-end", "cuMemcpy3D_v2", "writes 1 byte past the end", 763),
        ("peer-past-end", "cuMemcpyPeer", "writes 1 byte past the end", 1000),
        ("captured-copy-past-end", "cuMemcpyDtoDAsync_v2", "writes 1 byte past the end", 1000),
        ("free-inside", "cuMemFree_v2", "1 byte inside", 1000),
        ("one-byte-unwritten", "cuMemcpyDtoH_v2", "copies 1 byte out", 1000),
        ("never-written", "cuMemcpyDtoH_v2", "copies 1000 bytes out", 1000),
    ],
)
def test_finding_gives_the_bytes_and_the_allocation(name, function, text, bytesize):
    _, finding = only_finding(name)
    assert finding["call"]["name"] == function
    assert text in finding["message"]
    assert related(finding) == [("allocated here", "cuMemAlloc_v2")]
    assert finding["related"][0]["call"]["args"]["bytesize"] == bytesize


@pytest.mark.parametrize(
    ("name", "function", "made", "ended"),
    [
        ("destroyed-stream", "cuStreamSynchronize", "cuStreamCreate", "cuStreamDestroy_v2"),
        ("destroyed-array", "cuMemcpyHtoA_v2", "cuArray3DCreate_v2", "cuArrayDestroy"),
        ("function-of-unloaded-module", "cuLaunchKernel", "cuModuleGetFunction", "cuModuleUnload"),
        ("stream-of-destroyed-context", "cuStreamSynchronize", "cuStreamCreate", "cuCtxDestroy_v2"),
        ("event-after-reset", "cuEventRecord", "cuEventCreate", "cuDevicePrimaryCtxReset_v2"),
        ("memory-after-reset", "cuMemsetD8_v2", "cuMemAlloc_v2", "cuDevicePrimaryCtxReset_v2"),
    ],
)
def test_ended_object_is_traced_to_the_call_that_ended_it(name, function, made, ended):
    _, finding = only_finding(name)
    assert finding["call"]["name"] == function
    assert [call for _, call in related(finding)] == [made, ended]


def test_graph_on_freed_memory_is_blamed_at_its_launch_and_names_the_node():
    _, finding = only_finding("graph-after-free")
    assert finding["call"]["name"] == "cuGraphLaunch"
    captured, made, freed = (each["call"] for each in finding["related"])
    assert captured["args"]["srcDevice"] == first_argument(made) == first_argument(freed)


def test_refused_graph_is_judged_for_its_kernels():
    _, finding = only_finding("kernel-graph-after-free", "--inject", "cuGraphLaunch:error=CUDA_ERROR_INVALID_VALUE")
    assert (finding["id"], finding["call"]["name"]) == ("dangling-parameter", "cuGraphLaunch")


@pytest.mark.parametrize("name", ["illegal-address", "illegal-address-in-graph"])
def test_suspects_are_the_launches_since_the_last_good_synchronisation(name):
    trace, finding = only_finding(name)
    _cleared, *suspects = trace.calls("cuLaunchKernel")
    assert finding["call"]["name"] == "cuCtxSynchronize"
    assert [each["call"] for each in finding["related"]] == suspects


def test_frees_that_meet_the_sticky_error_are_neither_leaks_nor_new_findings():
    later = ("cuStreamDestroy*", "cuMemFree*", "cuModuleUnload")
    _, finding = only_finding("illegal-address", *(word for each in later for word in ("--inject", f"{each}:{STICKY}")))
    assert (finding["id"], finding["count"]) == ("sticky-error", 4)


def test_not_ready_is_really_answered():
    assert "CUDA_ERROR_NOT_READY" in run_case("not-ready", "good").show().stdout


def test_leaks_of_one_kind_are_one_row():
    trace, finding = only_finding("leak-streams")
    assert finding["count"] == 2
    assert finding["call"] == trace.calls("cuStreamCreate")[1]
