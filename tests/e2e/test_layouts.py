"""Struct parameters by member: from debug information, and from the layouts of a formatter file."""

import json
import re
import shutil
from pathlib import Path

import pytest

from helpers import (
    CUDA_INCLUDE,
    PROGRAMS,
    SANITIZED,
    SIMULATOR,
    SOURCE,
    Trace,
    assert_lines,
    cudump,
    execute,
    notices,
    preloaded,
    record,
)
from test_overrides import built_plugin

SOURCES = SOURCE / "tests/programs/layouts"
INCLUDES = ["-std=c++20", "-I", SOURCES.parent, "-I", CUDA_INCLUDE]
# A sanitized simulator needs a program that starts the sanitizer first.
SANITIZER = ["-fsanitize=address"] if SANITIZED else []
ZEROS = "tiles: [[0, 0], [0, 0]]"
SHAPE = "{ rows: 64, tiles: [[1, 2], [3, -4]] }"
JOB = (
    f"{{ tag: 1, out: 0x.., in: {{ data: 0x.., end: 0x.., shape: {SHAPE} }}, "
    f"steps: [{{ rows: 5, {ZEROS} }}, {{ rows: 6, {ZEROS} }}], mode: exact, sign: minus, "
    'either: x"0000000000000000", spare: [0x0, 0x0], low: 5, wide: -200, on: true, alpha: 0.5 }'
)
STEP = f"{JOB}, 3, exact"
STEP_AS_BYTES = 'x"01..."...(120 bytes), 3, 0xc8'
OTHERS = [
    "{ tag: 1, out: 0x.. }",
    '{ value: 1, value_2: 2 }, {}, { vptr: 0x200000001, count: 3 }, x"0100000002...08000000"',
    'x"01000000020000000300000004000000"',
    "0x1",
]


def parameters(trace, *options):
    return re.findall(r"kernelParams: \[(.*)\], extra", trace.show(*options).stdout)


def warnings(trace, *options):
    return [line for line in notices(trace.show(*options).stderr) if "uses the simulator" not in line]


def built(*flags, name="program"):
    execute("c++", *INCLUDES, *SANITIZER, *flags, SOURCES / "host_stubs.cpp", SIMULATOR, "-o", name)
    return Path(name).resolve()


def run(variant="", folder=None, **options):
    return record("structs", variant, folder=folder or variant or "trace", **options)


def without_run(program, *arguments, folder="trace"):
    preloaded(program, *arguments, env={"CUDUMP_DIR": folder})
    return Trace(folder)


def test_members_are_shown_and_padding_is_not():
    trace = run("garbage")
    assert_lines(parameters(trace), STEP)
    job = trace.calls("cuLaunchKernel")[0]["args"]["kernelParams"][0]
    assert (job["in"]["shape"]["rows"], job["mode"], job["alpha"]) == (64, "exact", 0.5)
    assert warnings(trace) == []


@pytest.mark.parametrize("flags", ["-g -O2", "-gdwarf-2", "-gdwarf-4 -fdebug-types-section", "-g -gsplit-dwarf -gz"])
def test_forms_of_debug_information(flags):
    assert_lines(parameters(record(built(*flags.split()), "others")), STEP, *OTHERS)


@pytest.mark.parametrize("flags", ["-g0", "-g1"])
def test_without_types_a_struct_is_bytes(flags):
    trace = record(built(flags))
    assert_lines(parameters(trace), STEP_AS_BYTES)
    assert warnings(trace) == []
    assert "members" not in cudump("pack", "trace").stdout


def test_two_static_kernels_of_one_name_that_disagree_get_no_layout():
    Path("other.cpp").write_text("struct Output { double a, b; }; [[gnu::used]] static void hidden(Output) {}")
    assert_lines(parameters(record(built("-g", "other.cpp"), "others"))[:2], STEP, 'x"01..."')


def test_a_library_with_a_separate_debug_file():
    library = built("-g", "-shared", "-fPIC", name="libwork.so")
    execute("objcopy", "--only-keep-debug", library, "work.debug")
    execute("objcopy", "--strip-all", "--add-gnu-debuglink=work.debug", library)
    execute("c++", *SANITIZER, library, SIMULATOR, "-o", "program")
    assert_lines(parameters(record(Path("program").resolve())), STEP)


def test_run_stores_the_layouts():
    program = Path(shutil.copy(PROGRAMS / "structs", "program")).resolve()
    trace = record(program)
    program.unlink()
    assert_lines(parameters(trace), STEP)
    cudump("pack", "trace")
    assert_lines(parameters(Trace("trace.zip")), STEP)


def test_without_run_they_last_until_the_program_is_rebuilt_or_are_packed():
    program = Path(shutil.copy(PROGRAMS / "structs", "program")).resolve()
    trace = without_run(program)
    assert_lines(parameters(trace), STEP)
    assert "of the members and enumerators in kernel parameters" in cudump("pack", "trace").stdout
    built("-g", "-O1")
    assert_lines(parameters(trace), STEP_AS_BYTES)
    assert_lines(parameters(Trace("trace.zip")), STEP)


def test_a_name_stays_text():
    image = (PROGRAMS / "structs").read_bytes().replace(b"\0alpha\0", b'\0\x1b\n<"\xff\0')
    Path("program").write_bytes(image)
    Path("program").chmod(0o700)
    trace = record(Path("program").resolve())
    assert_lines(parameters(trace), STEP.replace("alpha", r'\x1b\n<"\xff'))
    assert trace.calls("cuLaunchKernel")[0]["args"]["kernelParams"][0].popitem()[1] == 0.5


@pytest.mark.parametrize(
    ("variant", "member", "change"),
    [("alpha", "alpha", "0.5 → 0.25"), ("rows", "steps[1].rows", "6 → 7"), ("mode", "mode", "exact → fast")],
)
def test_diff_names_the_member(variant, member, change):
    report = cudump("diff", run("garbage").folder, run(variant).folder, status=1).stdout
    assert [line for line in report.splitlines() if f"[0].{member}" in line and change in line]


def test_diff_ignores_padding():
    cudump("diff", "--strict", run().folder, run("garbage").folder)
    bare = built()
    cudump("diff", "--strict", record(bare, folder="a").folder, record(bare, "garbage", folder="b").folder, status=1)


def test_diff_compares_bytes_where_one_run_has_no_layout():
    result = cudump("diff", run().folder, record(built(), folder="bare").folder)
    assert "no layout is taken from it for parameter 0 of step(Job, int, Mode)" in result.stdout + result.stderr


def test_a_trace_equals_its_live_log_and_its_shown_log():
    trace = run("others", options=["--live"])
    Path("live.log").write_text(trace.run.stderr)
    Path("shown.log").write_text(trace.show().stdout)
    assert "alpha" not in trace.run.stderr
    for log in ("live.log", "shown.log"):
        cudump("diff", trace.folder, log)


def test_check_names_a_freed_member():
    report = cudump("check", run("freed").folder, status=1).stdout
    assert "parameter 0 (in.data) of step(Job, int, Mode) points into an allocation of 1024 bytes that was" in report


@pytest.mark.parametrize("variant", ["garbage", "stale", "end"])
def test_check_takes_no_union_array_or_end_for_a_fault(variant):
    assert json.loads(cudump("check", "--json", "--possible", run(variant).folder).stdout)["findings"] == []


def test_why_names_the_member_that_stands_out():
    trace = run("grows", env={"CUDUMP_SIM_STALL": "_Z4step3Jobi4Mode:3:700"}, status=1)
    answer = cudump("why", trace.folder, status=1).stdout
    assert "parameter 0 (in.shape.rows) is 1073741824; it was 64 in its 2 earlier launches" in answer
    assert "NULL" not in answer


def test_a_formatter_file_wins_for_its_parameter():
    Path("mine.toml").write_text('[kernels.step]\n0 = { size = 120, type = [{ name = "first", type = "u8" }] }')
    trace = run()
    assert parameters(trace, "--formatters", "mine.toml") == ["{ first: 1 }, 3, exact"]
    assert warnings(trace, "--formatters", "mine.toml") == []


def test_a_plugin_still_gets_the_bytes():
    plugin = built_plugin(
        """using namespace cudump::plugin;
        CUDUMP_PLUGIN(plugin) {
          plugin.format("cuLaunchKernel:gridDimX", [](const Call& call, Value) {
            return fmt::format("{} bytes", call["kernelParams"][size_t{0}].bytes().size());
          });
        }"""
    )
    trace = run()
    assert "gridDimX: 120 bytes" in trace.show("--formatters", plugin).stdout
    assert_lines(parameters(trace, "--formatters", plugin), STEP)


def test_members_stay_beside_an_override_of_an_argument():
    Path("mine.toml").write_text('[arguments]\n"cuLaunchKernel:gridDimX" = "hex"')
    trace = run()
    assert "gridDimX: 0x1," in trace.show("--formatters", "mine.toml").stdout
    assert_lines(parameters(trace, "--formatters", "mine.toml"), STEP)


def test_a_formatter_file_can_say_what_debug_information_does():
    trace = run("garbage")
    options = ["--formatters", SOURCES / "job.toml"]
    assert_lines(parameters(trace, *options), re.sub("either.*on:", "on:", STEP))
    assert warnings(trace, *options) == []


@pytest.mark.parametrize("command", [["show"], ["check"], ["diff", "trace"]], ids=lambda words: words[0])
def test_a_layout_of_another_size_gets_a_warning(command):
    Path("mine.toml").write_text('[kernels.step]\n0 = [{ name = "a", type = "u8" }, { name = "b", type = "u32" }]')
    result = cudump(*command, run().folder, "--formatters", "mine.toml")
    warning = "parameter 0 of step(Job, int, Mode) may be misread: its size is 120, and that of the type is 8"
    assert (result.stdout + result.stderr).count("mine.toml:2: " + warning) == 1


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("flags", "closure"),
    [("-g", 'x"..."'), ("-g -O3", 'x"..."'), ("-G", "{ out: 0x.., scale: 2.5 }")],
)
def test_what_nvcc_builds(nvcc, flags, closure):
    sources = [SOURCES / "kernels.cu", SOURCES / "small_runtime.cpp"]
    options = ["-arch=sm_90", "--extended-lambda", "-cudart=none", *flags.split(), "-Xlinker", SIMULATOR]
    execute(nvcc, *INCLUDES, *options, *sources, "-o", "program")
    program = Path("program").resolve()
    healthy, faulty = record(program, "garbage"), record(program, "freed", folder="freed")
    program.unlink()
    halves = "{ half: 1.5, brain: -2, pair: { x: 3, y: 4 } }, {}"
    assert_lines(parameters(healthy), STEP, "{ tag: 1, out: 0x.. }", halves, f"0x.., {SHAPE}", closure)
    cudump("check", healthy.folder)
    assert "parameter 0 (in.data) of step" in cudump("check", faulty.folder, status=1).stdout


@pytest.mark.unsanitized
def test_a_static_kernel_in_relocatable_code(nvcc):
    execute(nvcc, *INCLUDES, "-arch=sm_90", "--extended-lambda", "-g", "-dc", SOURCES / "kernels.cu")
    execute(nvcc, "-arch=sm_90", "-dlink", "-cudadevrt=none", "kernels.o", "-o", "linked.o")
    execute("c++", *INCLUDES, "kernels.o", "linked.o", SOURCES / "small_runtime.cpp", SIMULATOR, "-o", "program")
    assert_lines(parameters(record(Path("program").resolve()))[:2], STEP, "{ tag: 1, out: 0x.. }")
