"""`cudump diff` with text logs. zluda_style.log is made up, in zluda_trace's manner."""

import json
from pathlib import Path

import pytest

from helpers import PROGRAMS, assert_error, cudump, preloaded, record

ZLUDA = Path(__file__).with_name("zluda_style.log").read_text()
# The same run as cudump shows it, at other addresses.
OURS = """\
cuInit(Flags: 0) -> CUDA_SUCCESS
cuDevicePrimaryCtxRetain(pctx: 0x56a000001000, dev: 0) -> CUDA_SUCCESS
cuStreamCreate(phStream: 0x56a000003000, Flags: CU_STREAM_NON_BLOCKING) -> CUDA_SUCCESS
{CONTEXT_STORAGE}::get(value: 0x56a000004000, context: NULL, key: 0x56a000005000) -> CUDA_SUCCESS
cuMemAlloc_v2(dptr: 0x7e2000000000, bytesize: 4096) -> CUDA_SUCCESS
cuMemGetInfo_v2(free: 1500, total: 2000) -> CUDA_SUCCESS
cuModuleLoadData(module: 0x56a000006000, image: 0x56a000007000 <image 0123456789ab, 900 bytes>) -> CUDA_SUCCESS
cuModuleGetFunction(hfunc: 0x56a000008000 <fill<float>(int, float*)>, hmod: 0x56a000006000, \
name: "_Z4fillIfEviPT_") -> CUDA_SUCCESS
cuLaunchKernel(f: 0x56a000008000 <fill<float>(int, float*)>, gridDimX: 4, gridDimY: 1, gridDimZ: 1, blockDimX: 32, \
blockDimY: 1, blockDimZ: 1, sharedMemBytes: 0, hStream: 0x56a000003000, kernelParams: [128, 0x7e2000000040], \
extra: NULL) -> CUDA_SUCCESS
cuMemPoolCreate(pool: 0x56a000009000, poolProps: { allocType: CU_MEM_ALLOCATION_TYPE_PINNED, \
location: { type: CU_MEM_LOCATION_TYPE_DEVICE, id: 0 }, maxSize: 0 }) -> CUDA_SUCCESS
cuMemsetD8_v2(dstDevice: 0x7e2000000100, uc: 0x0, N: 16) -> CUDA_SUCCESS
cuDeviceGet(device: &0x7ffc00000020, ordinal: 99) -> CUDA_ERROR_INVALID_DEVICE
cuMemFree_v2(dptr: 0x7e2000000000) -> CUDA_SUCCESS
"""
INIT = "cuInit(Flags: 0) -> CUDA_SUCCESS\n"


def diff(a, b, *options, status=0):
    return json.loads(cudump("diff", a, b, "--json", *options, status=status).stdout)


def diff_texts(a, b, *options, status=0):
    for name, text in ("a.log", a), ("b.log", b):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return diff("a.log", "b.log", *options, status=status)


def changes(a, b, *options):
    return [(row["function"], row["change"]["path"]) for row in diff_texts(a, b, *options, status=1)["summary"]]


@pytest.mark.parametrize("program", ["allocate", "launches"])
@pytest.mark.parametrize("live", [False, True])
def test_a_trace_equals_the_text_of_another_run(program, live):
    count = len(record(program).lines())
    text = preloaded(PROGRAMS / program).stderr if live else record(program, folder="other").show().stdout
    Path("log").write_text(text)
    report = diff("trace", "log")
    assert (report["a"]["calls"], report["b"]["calls"]) == (count, count)
    assert report["a"]["notices"] == ["this run uses the simulator, not a GPU: kernels are not executed"]


def test_a_change_between_a_trace_and_a_pipe():
    text = record("allocate").show().stdout.replace("bytesize: 4096", "bytesize: 8192")
    assert "bytesize: 4096 → 8192" in cudump("diff", "trace", "/dev/stdin", input=text, status=1).stdout


def test_two_tracers_agree_and_say_what_is_left_out():
    report = diff_texts(OURS, ZLUDA)
    assert report["same"] == 12
    assert "shows less of 4 arguments" in report["a"]["notices"][0]
    skipped, slots, libraries = report["b"]["notices"]
    assert skipped == "skipped 1 line with no call, first at line 9"
    assert "export-table" in slots
    assert "other libraries" in libraries


@pytest.mark.parametrize("base", [OURS, ZLUDA], ids=["ours", "zluda"])
@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("Flags: 1", "Flags: 0", ("cuStreamCreate", "Flags")),
        ("0x7f1000000100", "0x7f1000000200", ("cuMemsetD8_v2", "dstDevice")),
        (" hStream: 0x55d000003000", " hStream: 0x0", ("cuLaunchKernel", "hStream")),
        ("id: 0", "id: 1", ("cuMemPoolCreate", "poolProps.location.id")),
        ("ERROR_INVALID_DEVICE", "ERROR_FROM_A_LATER_HEADER", ("cuDeviceGet", "result")),
    ],
)
def test_one_change_in_a_zluda_log(base, old, new, change):
    assert changes(base, ZLUDA.replace(old, new)) == [change]


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("0x7e2000000040", "0x7e2000000080", ("cuLaunchKernel", "kernelParams[1]")),
        ("[128,", "[129,", ("cuLaunchKernel", "kernelParams[0]")),
        ("0123456789ab", "ba9876543210", ("cuModuleLoadData", "image")),
    ],
)
def test_what_only_cudump_shows_counts_between_its_logs(old, new, change):
    assert changes(OURS, OURS.replace(old, new).replace("0x7e2", "0x7d5")) == [change]


def each_line(form):
    return "".join(form.format(line) for line in OURS.splitlines())


PASTED = {
    "crlf": each_line("{}\r\n"),
    "bom": "\ufeff" + OURS,
    "utf-16": each_line("{}\r\n").encode("utf-16"),
    "colour": OURS.replace("CUDA_SUCCESS", "\x1b[1;32mCUDA_SUCCESS\x1b(B\x1b[m").replace("cu", "\x1b[1mcu\x1b[0m"),
    "no line end": OURS.rstrip(),
    "quoted": each_line("> {}  \n\n"),
    "indented": each_line("    {}\n"),
    "time stamps": each_line("2026-01-02T03:04:05Z {}\n"),
    "no-break spaces": OURS.replace(" ", "\u00a0"),
    "output without line end": each_line("step (1) done{}\n"),
    "columns": each_line("[pid 7 tid 7 0.000012s +1.500us] {}\n"),
}


@pytest.mark.parametrize("form", PASTED)
def test_pasted_forms_read_like_the_clean_one(form):
    report = diff_texts(OURS, PASTED[form], "--strict")
    assert (report["same"], report["b"]["notices"]) == (13, [])


def test_other_output_is_counted():
    assert diff_texts(OURS, each_line("{}\nloss (mean): 0.5\n"))["b"]["notices"] == [
        "skipped 13 lines with no call, first at line 2"
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cuInit(Fla", "cut"),
        ("cuInit(Flags: 0) -> CUDA_SUCC", "cut"),
        ("cuInit(Flags: " + "[" * 100_000 + "]" * 100_000 + ") -> CUDA_SUCCESS\n", "32 deep"),
        ("cuInit(Flags: " + "1 => " * 100_000 + "1) -> CUDA_SUCCESS\n", "32 deep"),
        ("cuInit(" + "0, " * 255 + "0) -> CUDA_SUCCESS\n", "255 arguments"),
        ("x" * (2**24 + 1), "16 MiB"),
    ],
    ids=range(6),
)
def test_a_line_that_cannot_be_read_is_named(line, cause):
    (notice,) = diff_texts(OURS, OURS + line)["b"]["notices"]
    assert cause in notice
    assert notice.endswith("first at line 14")


@pytest.mark.parametrize("content", [b"", b"hello (world)\n", bytes(range(256))], ids=["empty", "text", "binary"])
def test_a_file_with_no_calls_is_an_error(content):
    Path("good").write_text(OURS)
    Path("bad").write_bytes(content)
    assert_error(cudump("diff", "good", "bad", status=2), "bad has no calls")


def test_unfinished():
    assert changes(INIT, INIT.replace("CUDA_SUCCESS", "UNFINISHED")) == [("cuInit", "result")]


def test_arguments_with_other_names_or_another_count():
    call = "cuMemAlloc_v2(dptr: 0x7f1000000000, bytesize: 64) -> CUDA_SUCCESS\n"
    assert changes(call, call.replace("bytesize: 64", "size: 32")) == [("cuMemAlloc_v2", "bytesize")]
    assert diff_texts(call, call.replace(", bytesize: 64", ""))["same"] == 1
    longer = call.replace("64", "64, more: 1")
    assert diff_texts(call, longer)["same"] == 1
    assert changes(longer, longer.replace("more: 1", "more: 2")) == [("cuMemAlloc_v2", "more")]


def test_unknown_functions_are_compared():
    call = 'cuNotYetInvented(p: 0x55d000001000, name: "a\\", b", size: 1 => 2) -> CUDA_SUCCESS\n'
    assert diff_texts(call, call.replace("0x55d", "0x56a"))["same"] == 1
    assert changes(call, call.replace("=> 2", "=> 3")) == [("cuNotYetInvented", "size")]


def test_shortened_bytes_equal_whole_ones():
    call = "cuNotYetInvented(data: {}) -> CUDA_SUCCESS\n"
    whole, short = call.format(f'x"{"01" * 128}"'), call.format(f'x"{"01" * 32}"...(128 bytes)')
    assert diff_texts(whole, short, "--strict")["same"] == 1
    assert changes(whole, short.replace('x"01', 'x"02'), "--strict") == [("cuNotYetInvented", "data.start+0x0")]


def test_another_interleaving_of_threads():
    first = [f"[tid 10] cuDeviceGet(device: {n}, ordinal: {n}) -> CUDA_SUCCESS\n" for n in range(3)]
    second = [f"[tid 11] cuCtxSetLimit(limit: 0, value: {n}) -> CUDA_SUCCESS\n" for n in range(3)]
    live = [INIT, first[0].removeprefix("[tid 10] "), second[0], first[1], second[1], second[2], first[2]]
    assert diff_texts("".join(["[tid 10] " + INIT, *first, *second]), "".join(live))["same"] == 7


@pytest.mark.parametrize("attributes", ["{}, ", ", {}", "{}, , "])
def test_an_attribute_that_zluda_does_not_know_leaves_a_comma(attributes):
    known = "CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = { x: 2, y: 1, z: 1 }"
    config = f"{{ gridDimX: 8, numAttrs: 2, attrs: [{attributes.format(known)}] }}"
    launch = f"cuLaunchKernelEx(config: {config}, f: 0x55d000008000, kernelParams: NULL, extra: NULL) -> CUDA_SUCCESS\n"
    assert changes(launch, launch.replace("X: 8", "X: 16")) == [("cuLaunchKernelEx", "config.gridDimX")]


def capture_info(status, number, graph, count):
    return (
        f"cuStreamGetCaptureInfo_v2(hStream: 0x55d000003000, captureStatus_out: CU_STREAM_CAPTURE_STATUS_{status}, "
        f"id_out: {number}, graph_out: {graph}, dependencies_out: NULL, numDependencies_out: {count}) -> CUDA_SUCCESS\n"
    )


def test_outputs_that_the_driver_did_not_write_are_not_compared():
    idle, active = capture_info("NONE", 0, "NULL", 0), capture_info("ACTIVE", 1, "0x55d000009000", 0)
    assert diff_texts(idle, capture_info("NONE", 140727, "0x7ffd00000420", 94352))["same"] == 1
    assert ("cuStreamGetCaptureInfo_v2", "captureStatus_out") in changes(idle, active)
    longer = capture_info("ACTIVE", 1, "0x55d000009000", 1)
    assert changes(active, longer) == [("cuStreamGetCaptureInfo_v2", "numDependencies_out")]


@pytest.mark.parametrize(
    "call",
    ["cuGetExportTable(ppExportTable: 0x7f0000001000, pExportTableId: {}) -> CUDA_SUCCESS\n", "{}::24(...) -> 0x0\n"],
    ids=["argument", "table"],
)
def test_zluda_dump_spells_a_uuid_in_lower_case_with_three_groups_reversed(call):
    new = call.format("{69A28E9F-2449-8B47-B030-C5DA330EA4E9}")
    old = call.format("{9f8ea269-4924-478b-b030-c5da330ea4e9}")
    assert diff_texts(new, old, "--strict")["same"] == 1
    assert cudump("show", "b.log").stdout == cudump("show", "a.log").stdout
    assert diff_texts(new, old.replace("9f8ea269", "69a28e9f"), "--strict", status=1)["same"] == 0
