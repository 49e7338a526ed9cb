"""run --stacks, and the commands that print them."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from helpers import (
    CUDUMP,
    MOCK_DRIVER,
    PROGRAMS,
    SOURCE,
    Trace,
    assert_error,
    assert_lines,
    background,
    call_lines,
    cudump,
    execute,
    record,
)
from segments import count_definitions

PROGRAM_SOURCE = SOURCE / "tests/programs/stacks.cpp"
FAILED = ("--stacks", "failed")


def line_of(mark):
    lines = PROGRAM_SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// @{mark}"))


def frames_of_failure(program="stacks"):
    return [
        f"  @ ...release... at {PROGRAM_SOURCE}:{line_of('free')} (inlined)",
        f"  @ shapes::tidy(int) at {PROGRAM_SOURCE}:{line_of('release')} ({program}+0x..)",
        f"  @ main at {PROGRAM_SOURCE}:{line_of('main')} ({program}+0x..)",
    ]


def stacks(trace):
    return [call["stack"] for call in trace.calls("cuMemFree_v2")]


def without_names(trace):
    """As after LD_PRELOAD alone, so that names come from the disk."""
    (epilogue,) = Path(trace.folder).glob("epilogue-*")
    epilogue.unlink()
    return trace


def record_copy(name="copy"):
    copy = Path(shutil.copy(PROGRAMS / "stacks", name)).resolve()
    return without_names(record(copy, options=FAILED))


def plugin(name, *flags, line=1):
    """Its one call is on the given line."""
    Path(f"{name}.c").write_text("\n" * (line - 1) + "void enter(void (*back)(void)) { back(); }\n")
    execute("cc", "-g", "-shared", "-fPIC", *flags, f"{name}.c", "-o", f"{name}.so")
    return f"{name}.so"


def plugin_frames(trace, **options):
    calls = map(json.loads, cudump("show", trace.folder, "--json", "--failed", **options).stdout.splitlines())
    return [next(frame for frame in call["stack"] if frame["object"].endswith("/plugin.so")) for call in calls]


def test_failed_call_shows_its_source_line():
    trace = record("stacks", options=FAILED)
    assert_lines(trace.lines()[3:7], "cuMemFree_v2(dptr: 0x1) -> CUDA_ERROR_INVALID_VALUE", *frames_of_failure())
    assert [call["name"] for call in trace.calls() if "stack" in call] == ["cuMemFree_v2"]
    inlined, outer, *_ = stack = stacks(trace)[0]
    assert inlined["inlined"] and inlined["offset"] == outer["offset"]
    assert outer == {
        "object": str(PROGRAMS / "stacks"),
        "offset": outer["offset"],
        "function": "shapes::tidy(int)",
        "file": str(PROGRAM_SOURCE),
        "line": line_of("release"),
    }
    assert not [frame for frame in stack if "libcudump" in frame["object"]]
    by_binutils = execute("addr2line", "-e", outer["object"], outer["offset"]).stdout
    assert by_binutils.split()[0].endswith(f"stacks.cpp:{line_of('free')}")


def test_globs_mix_with_failed():
    trace = record("stacks", options=("--stacks", "cuInit,failed", "--stacks", "cuMemFree"))
    assert [call["name"] for call in trace.calls() if "stack" in call] == ["cuInit", "cuMemFree_v2"]
    assert count_definitions("stack") == [2]
    assert "matches no" not in trace.run.stderr
    assert "faild matches no" in record("stacks", options=("--stacks", "faild"), folder="typo").run.stderr


def test_undeclared_function():
    (call,) = record("undeclared", driver=MOCK_DRIVER, env={"CUDUMP_STACKS": "cuFo*"}).calls()
    assert call["stack"][0]["function"] == "main"


def test_hung_call_has_its_stack():
    options = ("--driver", MOCK_DRIVER, "--stacks", "cuMemAlloc")
    with background("run", "-o", "trace", *options, "--", PROGRAMS / "hang"):
        deadline = time.monotonic() + 60
        while "UNFINISHED" not in cudump("show", "trace", status=None).stdout and time.monotonic() < deadline:
            time.sleep(0.02)
        (call,) = Trace().calls("cuMemAlloc_v2")
    assert call["unfinished"] and call["stack"][0]["function"] == "main"


def test_each_stack_is_stored_once():
    trace = record("stacks", "threads", options=FAILED)
    assert len(stacks(trace)) == 400
    assert count_definitions("stack") == [1]
    assert count_definitions("object") == [len({frame["object"] for frame in stacks(trace)[0]})]


def test_child_of_a_fork_stores_its_own():
    trace = record("stacks", "fork", options=FAILED)
    first, child, parent = stacks(trace)
    assert first[0]["line"] == line_of("free") and child == parent == first
    assert count_definitions("stack") == [1, 1]


def test_depth_limit():
    trace = record("stacks", "deep", options=FAILED)
    (call,) = trace.calls("cuMemFree_v2")
    assert call["stack_cut"] and sum("inlined" not in frame for frame in call["stack"]) == 128
    assert trace.lines()[-1] == "  @ ..."


def test_stack_goes_on_through_a_signal_handler():
    (stack,) = stacks(record("stacks", "signal", options=FAILED))
    assert ("main", line_of("raise")) in [(frame.get("function"), frame.get("line")) for frame in stack]


@pytest.mark.unsanitized
def test_stack_ends_at_generated_code():
    (stack,) = stacks(record("stacks", "generated", options=FAILED))
    assert stack[0]["line"] == line_of("free")
    assert list(stack[-1]) == ["offset"] and stack[-1]["offset"].endswith("fff")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_library_that_takes_the_place_of_another(build_id):
    files = [plugin(name, f"-Wl,--build-id={build_id}", line=line) for name, line in (("old", 3), ("newer", 7))]
    trace = record("stacks", "plugins", *files, options=FAILED)
    old, new = plugin_frames(trace)
    assert old == {"object": str(Path("plugin.so").resolve()), "offset": new["offset"]}
    assert (new["function"], new["line"]) == ("enter", 7)


@pytest.mark.parametrize("flag", ["-gdwarf-4", "-gdwarf-5", "-gz", "-gsplit-dwarf"])
def test_forms_of_debug_information(flag):
    (frame,) = plugin_frames(record("stacks", "plugins", plugin("one", flag, line=5), options=FAILED))
    assert (frame["function"], frame["file"], frame["line"]) == ("enter", str(Path("one.c").resolve()), 5)


@pytest.mark.parametrize("stored_by", ["run", "pack"])
def test_names_are_read_where_the_program_is_gone(stored_by):
    trace = record(Path(shutil.copy(PROGRAMS / "stacks", "copy")).resolve(), options=FAILED)
    if stored_by == "pack":
        without_names(trace)
    assert "names      of the native functions" in cudump("pack", "trace", "-o", "report.zip").stdout
    os.remove("copy")
    for source in ["report.zip", "trace"] if stored_by == "run" else ["report.zip"]:
        shown = cudump("show", source, "--failed")
        assert_lines(shown.stdout.splitlines()[1:4], *frames_of_failure("copy"))
        assert "/copy" not in shown.stderr
        assert f"at stacks.cpp:{line_of('free')} in " in cudump("why", source, status=1).stdout


def test_a_damaged_epilogue_is_told_of_and_loses_no_call():
    trace = record("stacks", options=FAILED)
    calls = trace.lines()
    (epilogue,) = Path("trace").glob("epilogue-*")
    whole = epilogue.read_bytes()
    for spoilt in (b"", whole[:-1], whole[:20] + bytes([whole[20] ^ 1]) + whole[21:]):
        epilogue.write_bytes(spoilt)
        shown = trace.show()
        assert shown.stdout.splitlines() == calls
        assert f"{epilogue.name} is damaged or cut short" in shown.stderr


def test_stripped_program():
    trace = record_copy()
    execute("strip", "--strip-debug", "copy")
    assert_lines(trace.lines("--failed")[1:3], "  @ shapes::tidy(int) (copy+0x..)", "  @ main (copy+0x..)")
    execute("strip", "copy")
    assert_lines(trace.lines("--failed")[1:3], "  @ copy+0x..", "  @ copy+0x..")


@pytest.mark.parametrize(
    ("replace", "cause"),
    [
        (lambda path: None, "is missing"),
        (os.mkfifo, "is missing"),
        (lambda path: Path(path).write_bytes(b"\x7fELF" * 100), "is missing"),
        (lambda path: shutil.copy(PROGRAMS / "hang", path), "has another build id"),
    ],
)
def test_deleted_or_replaced_program(replace, cause):
    trace = record_copy()
    os.remove("copy")
    replace("copy")
    shown = trace.show("--failed")
    assert_lines(shown.stdout.splitlines()[1:3], "  @ copy+0x..", "  @ copy+0x..")
    assert shown.stderr.count(f"/copy {cause}") == 1
    assert f"/copy {cause}" in cudump("check", "trace", status=1).stderr
    assert "/copy" not in trace.show("--frames", "0").stderr


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debug_link(build_id):
    for name, line in (("other", 9), ("one", 5)):
        library = plugin(name, f"-Wl,--build-id={build_id}", line=line)
        execute("objcopy", "--only-keep-debug", library, f"{name}.debug")
    execute("objcopy", "--strip-all", "--add-gnu-debuglink=one.debug", "one.so")
    trace = without_names(record("stacks", "plugins", "one.so", options=FAILED))
    assert plugin_frames(trace)[0]["line"] == 5
    os.replace("other.debug", "one.debug")
    assert "line" not in plugin_frames(trace)[0]


def test_debug_file_by_build_id():
    os.makedirs("debug/.build-id/12")
    library = plugin("one", "-Wl,--build-id=0x12345678", line=5)
    execute("objcopy", "--only-keep-debug", library, "debug/.build-id/12/345678.debug")
    trace = without_names(record("stacks", "plugins", library, options=FAILED))
    os.remove("plugin.so")
    assert "line" not in plugin_frames(trace)[0]
    assert plugin_frames(trace, env={"CUDUMP_DEBUG_DIRS": "nowhere:debug"})[0]["line"] == 5


def test_cudump_needs_no_libdw_and_has_no_debuginfod_client():
    dynamic = execute("readelf", "-d", CUDUMP).stdout
    assert "libc.so" in dynamic and "libdw" not in dynamic and "libelf" not in dynamic
    assert b"libdebuginfod" not in CUDUMP.read_bytes()


def test_names_stay_text():
    name = '=a\x1b[31m"b'
    trace = record_copy(name)
    execute("objcopy", "--strip-debug", "--redefine-sym", "main=ma\x1b\nin", f"./{name}")
    assert "\x1b" not in trace.show().stdout + cudump("check", "trace", status=1).stdout
    assert all(line.startswith("  @ ") for line in trace.lines("--failed")[1:])
    frame = stacks(trace)[0][1]
    assert (frame["function"], frame["object"]) == ("ma\x1b\nin", str(Path(name).resolve()))
    assert "\"'=a" in cudump("stats", "trace", "--by", "caller", "--csv").stdout


def test_frames_option():
    trace = record("stacks", options=FAILED)
    assert_lines(trace.lines("--failed", "--frames", "2")[1:], *frames_of_failure()[:2], "  @ ...")
    assert len(trace.lines("--frames", "0")) == 4
    assert "stack" not in trace.show("--json", "--frames", "0").stdout
    assert_error(cudump("show", "trace", "--frames=-1", status=2), "--frames", "-1")


def test_folded_calls_keep_their_stack():
    lines = record("stacks", "threads", options=FAILED).lines("--failed", "--fold", "--frames", "1")
    assert_lines(lines[:2], "repeat 100 times: ...cuMemFree_v2...", frames_of_failure()[0])


def test_live_text_has_offsets():
    trace = record("stacks", options=("--live", *FAILED))
    assert call_lines(trace.run.stderr)[4] == f"  @ stacks+{stacks(trace)[0][0]['offset']}"


def test_check_prints_stacks():
    trace = record("stacks", options=FAILED)
    lines = cudump("check", "trace", status=1).stdout.splitlines()
    assert_lines(lines[2:6], "      cuMemFree_v2(...", *(" " * 6 + frame for frame in frames_of_failure()))
    (finding,) = json.loads(cudump("check", "trace", "--json", status=1).stdout)["findings"]
    assert [finding["call"]["stack"]] == stacks(trace)


def callers(folder="trace"):
    rows = json.loads(cudump("stats", folder, "--by", "caller", "--json").stdout)["calls"]
    return {row["caller"]: row["calls"] for row in rows}


def test_stats_by_caller():
    record("stacks", options=FAILED)
    assert callers() == {"stacks": 1, "(no stack)": 3}
    record("stacks", folder="plain")
    assert_error(cudump("stats", "plain", "--by", "caller", status=2), "has none", "--stacks")


@pytest.mark.unsanitized
def test_caller_is_the_first_library_outside_the_runtime():
    Path("runtime.c").write_text("int cuInit(int); void start(void) { cuInit(0); }")
    Path("user.c").write_text("void start(void); int main(void) { start(); }")
    execute("cc", "-shared", "-fPIC", "runtime.c", MOCK_DRIVER, "-o", "libcudart.so.13")
    execute("cc", "user.c", "./libcudart.so.13", f"-Wl,-rpath-link,{MOCK_DRIVER.parent}", "-o", "user")
    (call,) = record(Path("user").resolve(), driver=MOCK_DRIVER, options=("--stacks", "*")).calls()
    assert call["stack"][0]["function"] == "start"
    assert callers() == {"user": 1}


def test_diff_is_unaffected():
    record("stacks", folder="plain")
    trace = record("stacks", options=("--stacks", "*"))
    assert "stack" not in cudump("diff", "plain", "trace", "--strict").stdout
    Path("log").write_text(trace.show().stdout)
    result = cudump("diff", "plain", "log")
    assert "skipped" not in result.stdout + result.stderr
