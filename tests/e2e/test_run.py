"""cudump run: folders, drivers, the environment and refusals."""

import os
import shutil
from pathlib import Path

import pytest

from helpers import (
    CUDUMP,
    LIBRARY,
    MOCK_DRIVER,
    PROGRAMS,
    SIMULATOR,
    Trace,
    assert_error,
    call_lines,
    cudump,
    execute,
    notices,
    record,
)

ALLOCATE = PROGRAMS / "allocate"
NO_CUDA = PROGRAMS / "no_cuda"


def compile_empty_program(name, *flags):
    execute("cc", "-x", "c", "-", "-o", name, *flags, input="int main(void) { return 0; }")
    return Path(name).resolve()


def environment_seen(*options, env):
    return dict(entry.split("=", 1) for entry in cudump("run", *options, "env", "-0", env=env).stdout.split("\0")[:-1])


def test_folder_gets_a_fresh_name():
    for folder in ("cudump-allocate-1", "cudump-allocate-2"):
        assert notices(cudump("run", "--sim", "--", ALLOCATE).stderr)[-1] == f"cudump: the trace is in {folder}"
        assert os.stat(folder).st_mode & 0o777 == 0o700
        assert Trace(folder).names().count("cuInit") == 1


def test_fresh_name_is_plain_text():
    os.symlink(NO_CUDA, "a b\n$c")
    cudump("run", "--", "./a b\n$c")
    assert os.path.isdir("cudump-a_b__c-1")


def test_live_alone_records_nothing():
    assert call_lines(cudump("run", "--sim", "--live", "--", ALLOCATE).stderr)[0].startswith("cuInit(")
    assert os.listdir() == []


def test_existing_empty_folder_is_used():
    os.mkdir("trace")
    trace = record("allocate")
    assert call_lines(trace.run.stderr) == []
    assert "cuInit" in trace.names()


def test_variables_are_the_defaults():
    result = cudump("run", ALLOCATE, env={"CUDUMP_DIR": "trace", "CUDUMP_SIM": 1, "CUDUMP_LIVE": 1})
    assert call_lines(result.stderr) == Trace().lines() != []


def test_options_override_variables():
    variables = {"CUDUMP_DIR": "other", "CUDUMP_SIM": 1, "CUDUMP_LIVE": 0}
    trace = record("open_and_call", "libcuda.so.1", driver=MOCK_DRIVER, env=variables)
    assert (trace.run.stdout, trace.run.stderr, os.listdir()) == ("4242\n", "", ["trace"])
    simulated = record("open_and_call", "libcuda.so.1", folder="sim", env={"CUDUMP_DRIVER": MOCK_DRIVER})
    assert simulated.run.stdout != "4242\n"


@pytest.mark.unsanitized
def test_program_inherits_the_options_and_keeps_its_own_settings(tmp_path):
    own = {"LD_PRELOAD": "libm.so.6", "LD_LIBRARY_PATH": tmp_path, "ASAN_OPTIONS": "detect_leaks=0"}
    options = ["-o", "trace", "--live", "--no-export-tables", "--columns", "time"]
    seen = environment_seen(*options, "--driver", os.path.relpath(MOCK_DRIVER), env=own)
    assert seen["LD_PRELOAD"].startswith("libm.so.6:") and seen["LD_PRELOAD"].endswith("/libcudump.so")
    assert seen["LD_LIBRARY_PATH"].endswith(f":{tmp_path}")
    assert seen["ASAN_OPTIONS"].endswith(":detect_leaks=0")
    assert seen["CUDUMP_DIR"] == str(tmp_path / "trace")
    assert os.path.isabs(seen["CUDUMP_DRIVER"]) and MOCK_DRIVER.samefile(seen["CUDUMP_DRIVER"])
    assert (seen["CUDUMP_LIVE"], seen["CUDUMP_NO_EXPORT_TABLES"], seen["CUDUMP_COLUMNS"]) == ("1", "1", "time")


@pytest.mark.parametrize("separator", [["--"], []])
def test_arguments_arrive_unchanged(separator):
    arguments = ["--help", "-o", "", "[a,b]", "{}", "++", "%%", "--", "show", "a b", "--live=3"]
    result = cudump("run", "-o", "trace", *separator, NO_CUDA, *arguments)
    assert result.stdout.split("|")[:-1] == arguments


@pytest.mark.parametrize("name", ["libcuda.so.1", "libcuda.so"])
def test_driver_may_have_any_name_and_its_neighbours_are_not_loaded(name):
    os.mkdir("odd: folder")
    shutil.copy(MOCK_DRIVER, "odd: folder/my driver.so")
    Path("odd: folder/libc.so.6").write_text("not the C library")
    trace = record("open_and_call", name, driver="odd: folder/my driver.so")
    assert trace.lines() == ["cuDriverGetVersion(driverVersion: 4242) -> CUDA_SUCCESS"]


@pytest.mark.parametrize("prefix", ["with space", "with:colon", "with$LIB"])
def test_installed_under_an_awkward_path(tmp_path, prefix):
    for part, place in [(CUDUMP, "bin"), (LIBRARY, "lib"), (SIMULATOR, "lib/cudump/sim")]:
        os.makedirs(f"{prefix}/{place}")
        shutil.copy(part, f"{prefix}/{place}")
    os.mkdir("tmp")
    execute(f"./{prefix}/bin/cudump", "run", "--sim", "-o", "trace", ALLOCATE, env={"TMPDIR": tmp_path / "tmp"})
    assert "cuInit" in Trace().names()
    assert os.listdir("tmp") == []


def test_incomplete_installation():
    os.mkdir("bin")
    shutil.copy(CUDUMP, "bin")
    assert_error(execute("bin/cudump", "run", NO_CUDA, status=2), "libcudump.so is missing")
    assert os.listdir() == ["bin"]


def test_says_when_nothing_was_recorded():
    assert record("no_cuda").run.stderr == "cudump: no CUDA call was recorded\n"


@pytest.mark.parametrize("mode", [["-o", "trace"], ["--live"]])
def test_explains_a_static_program(mode):
    assert_error(cudump("run", *mode, compile_empty_program("program", "-static")), "statically linked")


@pytest.mark.unsanitized
def test_program_built_with_address_sanitizer_starts():
    trace = record(compile_empty_program("program", "-fsanitize=address"))
    assert trace.run.stderr == "cudump: no CUDA call was recorded\n"


@pytest.mark.parametrize("output", [["-o", "trace"], ["-o", "empty"], []])
@pytest.mark.parametrize(
    ("program", "status", "cause"),
    [
        ("no-such-program", 127, "not found"),
        ("./missing", 127, "not found"),
        ("./data", 126, "Permission denied"),
        ("/", 126, "Is a directory"),
        ("./script", 126, "interpreter"),
    ],
)
def test_program_that_cannot_run(tmp_path, output, program, status, cause):
    os.mkdir("empty")
    Path("data").write_text("data")
    Path("script").write_text(f"#!{tmp_path}/missing\n")
    Path("script").chmod(0o755)
    assert_error(cudump("run", *output, "--", program, status=status), program, cause)
    assert sorted(os.listdir()) == ["data", "empty", "script"]
    assert os.listdir("empty") == []


@pytest.mark.parametrize("folder", ["full", "full/file", "full/file/below"])
def test_unusable_folder_is_refused_and_nothing_is_overwritten(folder):
    os.mkdir("full")
    Path("full/file").write_text("mine")
    assert_error(cudump("run", "-o", folder, "--", NO_CUDA, "ran", status=2), folder)
    assert (os.listdir("full"), Path("full/file").read_text()) == (["file"], "mine")


@pytest.mark.parametrize(
    ("driver", "cause"), [("missing.so", "No such file"), ("text.so", "not a shared library"), (".", "not a file")]
)
def test_bad_driver(driver, cause):
    Path("text.so").write_text("text\n" * 100)
    assert_error(cudump("run", "--driver", driver, "--", NO_CUDA, "ran", status=2), driver, cause)
    assert os.listdir() == ["text.so"]
