"""cudump diff: what counts as a difference, and the text and JSON reports."""

import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from diffing import diff, report, run_job, section, summary
from helpers import CUDUMP, PROGRAMS, TIMEOUT, assert_error, assert_lines, background, cudump, record

ESCAPE = "\x1b"


@pytest.fixture(autouse=True)
def good_run(isolated):
    run_job("a")


def test_other_calls_get_a_line_if_the_work_is_the_same():
    lines = section(diff("a", run_job("b", "lookup"), status=1), "Work")
    assert_lines(lines, "The launches, ... are the same.", "1 other call differs: cuGetProcAddress_v2 (1)")


def test_equal_runs():
    assert_lines(
        diff("a", run_job("b"), status=0).splitlines(),
        "A: a (... calls, ... compared)",
        "B: b (... calls, ... compared)",
        "",
        "Notices",
        "  A and B: this run uses the simulator...",
        "",
        "The runs are the same: 114 calls matched.",
    )


def test_two_fields_that_look_like_an_address_are_compared():
    assert "kernelParams[2]+0x8: 1 → 2" in diff("a", run_job("b", "beside-a-size"), "--strict", status=1)


def test_changed_field():
    text = diff("a", run_job("b", "height"), status=1)
    assert_lines(section(text, "Set-up"), "command: ...variations → ...variations height")
    assert_lines(
        section(text, "First divergence"),
        "A   B",
        "4   4  cuStreamCreate(phStream: stream#1, Flags: CU_STREAM_NON_BLOCKING) -> CUDA_SUCCESS",
        "5   5  cuMemAlloc_v2(dptr: mem#1, bytesize: 65536) -> CUDA_SUCCESS",
        "6   6  cuMemAlloc_v2(dptr: mem#2, bytesize: 65536) -> CUDA_SUCCESS",
        "~   7   7  cuMemcpy2D_v2(pCopy: ...) -> CUDA_SUCCESS",
        "pCopy.Height: 64 → 32",
        "8   8  cuModuleLoadData(...",
        "9   9  cuModuleGetFunction(...",
        "10  10  cuLaunchKernel(...",
    )
    assert text.endswith("\nThe runs differ: 1 changed, 0 only in A, 0 only in B, 113 the same.\n")


def test_json_has_the_calls_of_show():
    found = report("a", run_job("b", "offset"), status=1)
    fields = "different a b setup same changed removed inserted unrelated hunks more_hunks first_result summary opaque"
    assert list(found) == [*fields.split(), "noisy_values", "data", "work", "first_work", "placement", "other_code"]
    (row,) = [row for row in found["hunks"][0]["rows"] if row["edit"] != "same"]
    assert row["changes"] == [{"path": "pCopy.dstDevice", "before": "mem#2", "after": "mem#2+0x100", "opaque": False}]
    assert [(argument["name"], argument["changed"]) for argument in row["b"]["arguments"]] == [("pCopy", True)]
    shown = cudump("show", "b", "--json").stdout.splitlines()[row["b"]["seq"] - 1]
    assert "cuMemcpy2D_v2" in shown
    assert (found["b"]["name"], found["first_result"]) == ("b", None)


def test_repeated_change_is_one_row():
    text = diff("a", run_job("b", "grid"), status=1)
    assert_lines(section(text, "Summary"), "~ 100× cuLaunchKernel <step>  (first at A 10, B 10)", "gridDimX: 4 → 8")  # noqa: RUF001
    assert section(text, "First divergence")[-1] == "… more differences follow"


def test_extra_allocation_is_one_difference():
    assert summary("a", run_job("b", "extra")) == [("inserted", "cuMemAlloc_v2", "", 1)]
    assert summary("b", "a") == [("removed", "cuMemAlloc_v2", "", 1)]


def test_polls_are_no_difference():
    found = report("a", run_job("b", CUDUMP_SIM_NOT_READY=50), status=0)
    assert found["b"]["calls"] == found["a"]["calls"] + 50


def test_set_up_alone_is_no_difference():
    text = diff("a", run_job("b", CUDA_EXAMPLE="1"), status=0)
    assert section(text, "Set-up") == ["CUDA_EXAMPLE: (none) → 1"]


def test_first_different_result():
    lines = section(diff("a", run_job("b", "height", CUDUMP_SIM_MEMORY=1 << 20), status=1), "First different result")
    assert "cuMemAlloc_v2(" in lines[1]
    assert lines[2] == "result: CUDA_SUCCESS → CUDA_ERROR_OUT_OF_MEMORY"


def test_hang_is_seen_while_it_lasts():
    with background("run", "--sim", "-o", "b", "--", PROGRAMS / "variations", "hang") as process:
        assert process.stdout.readline() == "hanging\n"
        first = report("a", "b", status=1)["first_result"]
    assert (first["b"]["name"], first["b"]["result"]) == ("cuLaunchHostFunc", "UNFINISHED")


@pytest.mark.unsanitized
def test_processes_are_paired_by_what_they_do():
    for folder, script in [("one", "$0; $0 grid"), ("swapped", "$0 grid; $0"), ("changed", "$0 grid; $0 height")]:
        record("/bin/sh", "-c", script, PROGRAMS / "variations", folder=folder)
    assert report("one", "swapped", status=0)["same"] == 2 * 114
    assert summary("one", "changed") == [("changed", "cuMemcpy2D_v2", "pCopy.Height", 1)]


def test_unrelated_runs():
    assert "look unrelated" in diff("a", run_job("b", "unrelated"), status=1).splitlines()[2]
    assert "unrelated" not in diff("a", run_job("c", "long"), status=1)


def test_opaque_bytes_count_only_if_strict():
    text = diff("a", run_job("b", "rate"), status=0)
    rows = section(text, "Opaque bytes differ in 100 calls")
    assert_lines(
        rows, "100... cuLaunchKernel <step>...", "kernelParams[2]+0x0: 1 → 2 (opaque)", "...--noise...--strict..."
    )
    assert summary("a", "b", "--strict") == [("changed", "cuLaunchKernel", "kernelParams[2]+0x0", 100)]


def test_noise_separates_garbage_from_a_change():
    runs = [run_job(name, "garbage") for name in ("good", "good2", "good3", "good4")]
    noise = ["--noise", runs[1], "--noise", runs[2]]
    assert "--noise: left out 1 value " in diff("good", runs[3], *noise, status=0)
    changed = summary("good", run_job("bad", "garbage", "rate"), *noise)
    assert changed == [("changed", "cuLaunchKernel", "kernelParams[2]+0x0", 100)]


def test_layout_makes_fields_count():
    Path("layout.toml").write_text('[kernels.step]\n2 = [{ name = "rate", type = "u32" }]\n')
    changed = summary("a", run_job("b", "rate", "garbage"), "--formatters", "layout.toml")
    assert changed == [("changed", "cuLaunchKernel", "kernelParams[2].rate", 100)]


@pytest.mark.parametrize(("variation", "option"), [("lookup", "--no-lookups"), ("spelling", "--no-spellings")])
def test_toolkit_differences_can_be_left_out(variation, option):
    diff("a", run_job("b", variation), status=1)
    diff("a", "b", option, status=0)


@pytest.mark.parametrize("key", ["cuMemcpy2D", "cuMemcpy*", "cuMemcpy2D_v2:0", "cuMemcpy2D:pCopy.Height"])
def test_ignore(key):
    run_job("b", "height", "grid")
    assert summary("a", "b", "--ignore", key) == [("changed", "cuLaunchKernel", "gridDimX", 100)]
    diff("--ignore", key, "--ignore", "cuLaunch*:gridDimX", "a", "b", status=0)


def test_ignoring_one_field_keeps_the_others():
    changed = summary("a", run_job("b", "height", "offset"), "--ignore", "cuMemcpy2D:pCopy.Height")
    assert changed == [("changed", "cuMemcpy2D_v2", "pCopy.dstDevice", 1)]


def test_first_screen_and_bounds():
    settings = {f"CUDA_SETTING_{index}": "設定" * 100 for index in range(30)}
    kernel = "k" * 500
    run_job("good", KERNEL=kernel)
    run_job("bad", "grid", "all-settings", KERNEL=kernel, **settings)
    text = diff("good", "bad", "--strict", status=1)
    lines = text.splitlines()
    assert max(len(line) + line.count("設") + line.count("定") for line in lines) <= 120
    screen = "\n".join(lines[:24])
    assert re.search(r"^~ .* cuLaunchKernel\(f: .*<kkkk.*gridDimX: 4.*\n +gridDimX: 4 → 8$", screen, re.MULTILINE)
    assert section(text, "Set-up")[-1].startswith("… 23 more differences")
    total = len(summary("good", run_job("worse", "every-other-setting", KERNEL=kernel), "--strict"))
    assert section(diff("good", "worse", "--strict", status=1), "Summary")[-1].startswith(f"… {total - 30} more row")


def test_long_values_show_where_they_part():
    text = diff(run_job("b", LABEL="x" * 200 + "old"), run_job("c", LABEL="x" * 200 + "new"), status=1)
    assert re.search(r'name: …x+old" → …x+new"', text)


def test_control_characters_stay_text():
    hostile = f"{ESCAPE}[2J\r\a"
    run_job("b" + hostile, LABEL=hostile, CUDA_EXAMPLE=hostile)
    text = diff("a", "b" + hostile, status=1)
    assert text.count("[2J") == 3
    assert text.replace("\n", "").isprintable()


def on_terminal(*options, **environment):
    """What a diff writes when both of its outputs are a terminal."""
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
    output = b""
    with subprocess.Popen([CUDUMP, "diff", "a", "b", *options], stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal says that its other end has closed
            while piece := os.read(ours, 4096):
                output += piece
        assert process.wait(TIMEOUT) == 1
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


def test_colour():
    plain = diff("a", run_job("b", "height"), status=1)
    coloured = diff("a", "b", "--color", "always", status=1, env={"NO_COLOR": "1"})
    assert ESCAPE not in plain
    assert f"{ESCAPE}[31m64{ESCAPE}[0m → {ESCAPE}[32m32{ESCAPE}[0m" in coloured
    assert re.sub(ESCAPE + r"\[[\d;]*m", "", coloured) == plain
    assert on_terminal() == coloured
    assert on_terminal(NO_COLOR="1") == on_terminal(TERM="dumb") == on_terminal("--color", "never") == plain


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a"], "B is required"),
        (["a", "missing"], "missing"),
        (["a", "a", "--noise", "missing"], "missing"),
        (["a", "a", "--formatters", "missing.toml"], "missing.toml"),
        (["a", "a", "--json", "--html", "page"], "--json and --html"),
        (["a", "a", "--color", "red"], "auto, always or never"),
        (["a", "a", "--html", "missing/page"], "cannot write missing/page"),
        (["a", "a", "--html", "./a"], "would overwrite the input a"),
        (["a", "a", "--ignore", "cuMemAloc"], 'the nearest is "cuMemAlloc"'),
        (["a", "a", "--ignore", "cuMemAlloc:bytesiz"], 'the nearest is "bytesize"'),
        (["a", "a", "--ignore", "cuMemcpy2D:pCopy.height"], 'the nearest is "Height"'),
        (["a", "a", "--ignore", "cuMemAlloc:"], "FUNCTION:ARGUMENT"),
    ],
)
def test_mistake_gets_one_line(arguments, cause):
    assert_error(cudump("diff", *arguments, status=2), cause)
    assert os.listdir() == ["a"]
