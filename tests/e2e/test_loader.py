"""The loader answers as it does untraced, and calls are seen by every route."""

import pytest

from helpers import LIBRARY, MOCK_DRIVER, PROGRAMS, SIMULATOR, Trace, execute, notices

pytestmark = pytest.mark.unsanitized  # The sanitizers interpose the loader themselves, and refuse RTLD_DEEPBIND.

FOLDER = PROGRAMS / "loader"


def compare(*arguments, program="probe", path=SIMULATOR.parent, preload=("", "")):
    """Runs a probe with and without the library, between two other preloaded ones, and requires the same output."""
    env = {"LD_LIBRARY_PATH": path}
    untraced = execute(FOLDER / program, *arguments, env=env | {"LD_PRELOAD": " ".join(map(str, preload))})
    env |= {"LD_PRELOAD": f"{preload[0]} {LIBRARY} {preload[1]}", "CUDUMP_DIR": "trace"}
    traced = execute(FOLDER / program, *arguments, env=env)
    assert traced.stdout == untraced.stdout != ""
    return Trace("trace", traced)


def ordinals(trace):
    return [call["args"]["ordinal"] for call in trace.calls("cuDeviceGet")]


@pytest.mark.parametrize("name", ["libcuda.so.1", "libcuda.so", SIMULATOR])
def test_driver_by_any_name(name):
    assert ordinals(compare("call", name)) == [7]


def test_the_driver_is_the_one_that_the_program_would_have_loaded():
    output = compare("look", path=f"{MOCK_DRIVER.parent}:{SIMULATOR.parent}").run.stdout
    assert f"cuInit is in {MOCK_DRIVER}" in output
    assert "cuStreamCreate: not found" in output and "undefined symbol: cuStreamCreate" in output
    assert "weak cuInit: not found" in output and "still loaded: not found" in output


def test_no_driver_is_no_driver(tmp_path):
    run = compare("look", "./libcuda.so.1", path=tmp_path).run
    assert "driver: not found, ./libcuda.so.1: cannot open" in run.stdout
    assert run.stderr == "" and not list(tmp_path.iterdir())


@pytest.mark.parametrize("scenario", ["plugin", "plugin-deep", "plugin-closed", "plugin-deep-closed"])
def test_plugin_with_its_constructor_and_destructor(scenario):
    assert ordinals(compare(scenario)) == [1, 2, 3, 4]


def test_origin_and_names_that_only_look_like_the_drivers():
    trace = compare("neighbour")
    assert trace.run.stdout.endswith("11 12 1\n")
    assert trace.names() == ["cuDeviceGet"]


def test_errno_and_a_pending_dlerror_stay():
    trace = compare("errors")
    assert "errno changed 0 times" in trace.run.stdout and "undefined symbol: no_such_symbol" in trace.run.stdout
    assert len(trace.calls()) == 3000


@pytest.mark.parametrize("first", [True, False])
def test_another_preloaded_library(first):
    other = FOLDER / "libinterposer.so"
    trace = compare("interposed", preload=(other, "") if first else ("", other))
    assert trace.run.stdout.startswith("77\n")
    assert ordinals(trace) == [57]


def test_program_built_for_gprof(tmp_path):
    assert ordinals(compare("call", program="profiled_probe")) == [7]
    assert (tmp_path / "gmon.out").exists()


@pytest.mark.parametrize(
    ("scenario", "path", "cause"),
    [("namespace", SIMULATOR.parent, "dlmopen"), ("call", FOLDER / "bare", "start-up files")],
)
def test_a_route_that_cannot_be_traced_is_named(scenario, path, cause):
    (warning,) = notices(compare(scenario, path=path).run.stderr)
    assert "libcuda.so.1 was not traced" in warning and cause in warning


def test_no_private_symbol_of_glibc():
    needed = execute("nm", "-D", "--undefined-only", LIBRARY).stdout
    assert "@GLIBC_2" in needed and "GLIBC_PRIVATE" not in needed
