"""--formatters: the examples, live and on a trace, and what is wrong in a file."""

import json
import os
from pathlib import Path

import pytest

from helpers import (
    BUILD,
    PROGRAMS,
    SIMULATOR,
    SOURCE,
    assert_error,
    call_lines,
    cudump,
    execute,
    notices,
    preloaded,
    record,
)

SAXPY = BUILD / "bin/saxpy"
TOML = SOURCE / "examples/formatters.toml"
PLUGIN = BUILD / "examples/formatter_plugin.so"
SIZE = '[arguments]\n"cuMemAlloc:bytesize" = "size"\n'


def saved(text, encoding="utf-8"):
    Path("mine.toml").write_bytes(text.encode(encoding))
    return "mine.toml"


def built_plugin(source, compiler="c++", *flags):
    name = "mine.c" if compiler == "cc" else "mine.cpp"
    Path(name).write_text("#include <cudump/plugin.h>\n" + source)
    execute(compiler, "-shared", "-fPIC", "-DFMT_HEADER_ONLY", *flags, "-I", SOURCE / "include", name, "-o", "mine")
    return "mine"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([TOML], ["bytesize: 4 KiB)", "ByteCount: 0x1000)", "ordinal: FIRST_GPU)", "[1024, 2.5, 0x", "{ low: 0x"]),
        ([PLUGIN], ["ByteCount: 1024 floats)", "gridDimX: 4 (1024 threads),"]),
        ([TOML, PLUGIN], ["bytesize: 4 KiB)", "ByteCount: 1024 floats)"]),
        ([PLUGIN, TOML], ["ByteCount: 0x1000)", "gridDimX: 4 (1024 threads),"]),
    ],
    ids=["toml", "plugin", "toml-plugin", "plugin-toml"],
)
def test_examples_give_the_same_lines_live_and_later(files, expected):
    options = [word for file in files for word in ("--formatters", file)]
    trace = record(SAXPY, options=["--live", *options])
    shown = trace.show(*options).stdout
    assert call_lines(trace.run.stderr) == shown.splitlines()
    for text in expected:
        assert text in shown
    assert ("extra:" in shown) == (TOML not in files)
    assert trace.calls("cuMemAlloc_v2")[0]["args"]["bytesize"] == 4096


def test_json_follows():
    file = saved(SIZE + '"cuMemAlloc_v2:0" = "hide"\n')
    trace = record("allocate")
    calls = [json.loads(line) for line in trace.lines("--json", "--formatters", file)]
    assert [call["args"] for call in calls if call["name"] == "cuMemAlloc_v2"] == [{"bytesize": "4 KiB"}]
    assert "cuMemAlloc_v2(bytesize: 4 KiB) -> CUDA_SUCCESS" in trace.lines("--formatters", file)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_files_as_people_save_them(encoding, ending):
    file = saved(("# Größe\n" + SIZE).replace("\n", ending), encoding)
    assert "bytesize: 4 KiB" in preloaded(PROGRAMS / "allocate", env={"CUDUMP_FORMATTERS": file}).stderr


@pytest.mark.unsanitized
def test_a_relative_path_outlasts_a_change_of_folder():
    command = ["sh", "-c", f"cd / && {PROGRAMS / 'allocate'}"]
    assert "4 KiB" in cudump("run", "--sim", "--live", "--formatters", saved(SIZE), "--", *command).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[arguments]\n"cuMemAloc:0" = "hex"', 'the nearest is "cuMemAlloc"'),
        ('[arguments]\n"cuMemAlloc:bytesiz" = "hex"', 'the nearest is "bytesize"'),
        ('[arguments]\n"cuMemAlloc:2" = "hex"', "no argument 2"),
        ('[arguments]\n"cuMemcpy2D:pCopy.hight" = "hex"', 'the nearest is "Height"'),
        ('[arguments]\n"cuMemAlloc:bytesize.x" = "hex"', "has no fields"),
        ('[arguments]\ncuMemAlloc = "hex"', "FUNCTION:ARGUMENT"),
        ('[arguments]\n"cuInit:0" = "hexa"', 'the nearest is "hex"'),
        ('[arguments]\n"cuInit:0" = { enum = "CUResult" }', 'the nearest is "CUresult"'),
        ("\n[kernel.k]", 'the nearest is "kernels"'),
        ('[kernels.k]\nn = "i32"', "index"),
        ('[kernels.k]\n0 = "f33"', 'the nearest is "f32"'),
        ('[kernels.k]\n0 = "u64[99999]"', "1 to 4095 items"),
        ('[kernels.k]\n0 = [{ name = "a", type = "u8", offset = 40000 }]', "at most 32764"),
        ('[kernels.k]\n0 = [{ name = "a", type = "u8", ofset = 1 }]', 'the nearest is "offset"'),
        ('[types]\nA = [{ name = "next", type = "A[2]" }]', 'the type "A" holds itself'),
        ('[types]\nu8 = "u16"', "built-in type"),
        ('[kernels.k]\n0 = "Shap"\n[types]\nShape = "u8"', 'the nearest is "Shape"'),
        ('[types]\nA = { type = "f32", enum = { B = 1 } }', "an enum's type is one of"),
        ('[types]\nA = { type = "u8", enum = { B = 256 } }', "B is 256, which does not fit in 8 bits"),
        ('[types]\nA = { type = "u8", align = 3 }', "a power of two"),
        ('[types]\nA = { type = [{ name = "a", type = "u32" }], size = 2 }', "its fields end at 4"),
        ('[types]\nA = "u8' + "[1]" * 17 + '"', "at most 16 deep"),
        ('[types]\nA = "u8[30000][1][1]"', "at most 65536 values"),
        ("[kernels.k]\n0 = ", "expected value"),
        pytest.param("\n" + "a." * 100_000 + "a = 1", "at most 4096 bytes", id="deep"),
    ],
)
def test_a_mistake_is_named_before_the_program_starts(text, cause):
    assert_error(record("allocate", options=["--formatters", saved(text)], status=2).run, "mine.toml:2:", cause)
    assert os.listdir() == ["mine.toml"]


@pytest.mark.parametrize(("length", "cause"), [(16, "at most 65536 values"), (5000, "at most 16 deep")])
def test_a_chain_of_types_is_refused_before_it_is_unfolded(length, cause):
    fields = '{{ name = "a", type = "T{0}" }}, {{ name = "b", type = "T{0}", offset = 0 }}'
    chain = "".join(f"T{index} = [{fields.format(index + 1)}]\n" for index in range(length - 1))
    file = saved(f'[types]\n{chain}T{length - 1} = "u8[8]"')
    assert_error(record("allocate", options=["--formatters", file], status=2).run, "mine.toml:", cause)


def test_a_bad_variable_does_not_stop_the_program():
    run = preloaded(PROGRAMS / "allocate", env={"CUDUMP_FORMATTERS": "absent.toml"})
    assert any("absent.toml: No such file" in line for line in notices(run.stderr))
    assert "bytesize: 4096" in run.stderr


def test_a_library_that_is_no_plugin_is_refused():
    assert_error(cudump("show", record("allocate").folder, "--formatters", SIMULATOR, status=2), "cudump_plugin_entry")


@pytest.mark.parametrize(("version", "cause"), [(1, 'mine.c:7: unknown function "cuInnit"'), (2, "version 1")])
def test_a_c_plugin_is_checked(version, cause):
    plugin = built_plugin(
        f"""static void leave(void* state, cudump_call* call, cudump_value value) {{}}
        static void start(const cudump_host* host, cudump_registry* registry) {{
          host->add(registry, "cuInnit:0", leave, NULL, "mine.c", 7);
        }}
        static const cudump_plugin table = {{sizeof table, {version}, start}};
        const cudump_plugin* cudump_plugin_entry(void) {{ return &table; }}""",
        "cc",
        "-std=c99",
    )
    assert_error(record("allocate", options=["--formatters", plugin], status=2).run, cause)


def test_a_plugin_walks_the_call_and_its_exception_is_reported_once():
    plugin = built_plugin(
        r"""using namespace cudump::plugin;
        CUDUMP_PLUGIN(plugin) {
          plugin.format("cuMemAlloc:1", [](const Call& call, Value) { return std::string(call["nope"].text()); });
          plugin.format("cuInit:0", [](const Call& call, Value) {
            return fmt::format("{} {} {}\x1b", call.function(), call[0].name(), call.result());
          });
        }"""
    )
    run = record(SAXPY, options=["--live", "--formatters", plugin]).run
    assert run.stderr.count("mine.cpp:4: there is no value named nope") == 1
    assert run.stderr.count("bytesize: 4096") == 2
    assert r"cuInit(Flags: cuInit Flags CUDA_SUCCESS\x1b)" in run.stderr
