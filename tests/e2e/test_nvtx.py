"""NVTX ranges as nesting."""

from diffing import diff, summary
from helpers import PROGRAMS, SIMULATOR, assert_lines, execute, record

NVTX = ("--nvtx",)


def main_thread(trace):
    calls = trace.calls()
    return [(call["depth"], call["name"], *call["args"].values()) for call in calls if call["tid"] == call["pid"]]


def test_calls_are_nested_in_ranges():
    outline = [
        entry if entry[1].startswith("nvtx") else entry[:2] for entry in main_thread(record("annotated", options=NVTX))
    ]
    start = outline.index((0, "nvtxRangeStart", "span", None))
    assert outline[start + 1 : start + 12] == [
        (0, "nvtxRangePush", "étape ① 🚀", None),
        (1, "nvtxRangePush", 'inner "\x1b[2J"', None),
        (2, "cuMemAlloc_v2"),
        (2, "cuMemFree_v2"),
        (1, "nvtxRangePop", None),
        (1, "nvtxRangePush", "registered", "library"),
        (2, "cuCtxSynchronize"),
        (1, "nvtxRangePop", "library"),
        (0, "nvtxRangePop", None),
        (0, "nvtxRangePop", None),
        (0, "nvtxRangeEnd", 1),
    ]
    assert outline[-1] == (0, "cuCtxSynchronize")


def test_a_range_left_open_ends_with_its_thread():
    (mark,) = (call for call in record("annotated", options=NVTX).calls() if call["args"].get("message") == "mark")
    assert mark["depth"] == 0


def test_text_is_indented_and_harmless():
    lines = record("annotated", options=NVTX).lines("--only", "nvtxRangePush", "--only", "cuMemAlloc")
    assert_lines(
        lines[1:3], '    nvtxRangePush(message: "inner \\"\\x1b[2J\\"", domain: NULL)...', "        cuMemAlloc_v2(..."
    )


def test_the_program_sees_no_change():
    bare = execute(PROGRAMS / "annotated", env={"LD_LIBRARY_PATH": SIMULATOR.parent})
    assert record("annotated", options=NVTX).run.stdout == bare.stdout != ""


def test_off_by_default():
    assert not [call for call in record("annotated").calls() if call["name"].startswith("nvtx")]


def test_another_tool_keeps_nvtx():
    trace = record("annotated", options=NVTX, env={"NVTX_INJECTION64_PATH": "/another/tool.so"})
    assert "NVTX_INJECTION64_PATH names another tool" in trace.run.stderr
    assert not [call for call in trace.calls() if call["name"].startswith("nvtx")]


def test_ignoring_ranges_keeps_the_calls_in_them():
    for folder, rounds in (("a", "1"), ("again", "1"), ("b", "2")):
        record("annotated", rounds, options=NVTX, folder=folder)
    diff("a", "again", status=0)
    assert {row[1] for row in summary("a", "b", "--ignore", "nvtx*")} == {"cuMemAlloc_v2", "cuMemFree_v2"}
