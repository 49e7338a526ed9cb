"""Calls carry the lines that Python itself gives, on each version of it."""

import json
from pathlib import Path

import pytest

from helpers import SOURCE, assert_error, cudump, execute, notices, record
from scripts import line_of, record_script, usual_python

VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t"]
EACH_VERSION = ["usual", *(pytest.param(version, marks=pytest.mark.unsanitized) for version in VERSIONS)]

# Each probe allocates a size of its own, and notes Python's view of the stack.
PROBES = """
import ctypes, itertools, os, sys
sizes, notes = itertools.count(1), os.open("notes", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
def probe():
    size, frame, stack = next(sizes), sys._getframe(1), []
    while frame:
        stack.append((frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    os.write(notes, (repr((os.getpid(), size, stack)) + "\\n").encode())
    cuda.allocate(size)
cuda.start()
"""

WAYS_TO_CALL = """
import threading, _thread, time

def nested(depth):
    return nested(depth - 1) if depth else probe()

def generator():
    for _ in range(3):
        probe()
        yield from (probe() for _ in range(2))

async def coroutine():
    probe()

class Thing:
    def __init__(self):
        probe()
    @property
    def größe(self):
        try:
            raise ValueError
        except ValueError:
            probe()
        finally:
            probe()

def in_thread():
    cuda.call("cuCtxSetCurrent", cuda.make("cuDevicePrimaryCtxRetain", 0))
    for depth in range(20):
        nested(depth)

for _ in range(70):  # so that the interpreter specialises its code
    Thing().größe
    list(map(lambda _: probe(), [1]))
    [
        probe()
        for _ in range(1)
    ]
list(generator())
nested(100)
try:
    coroutine().send(None)
except StopIteration:
    pass
# Each is freed before the next is made, which then has its addresses.
for index in range(40):
    exec(compile("\\n" * (index * 300 % 7001) + "probe()", f"<cell {index % 3} 笔记 🙂>", "exec"))
threads = [threading.Thread(target=in_thread) for _ in range(4)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
if os.fork() == 0:
    nested(3)
    Thing()
    os._exit(0)
os.wait()
"""


@pytest.fixture
def python(request):
    if request.param == "usual":
        return usual_python()
    program = SOURCE / f"build/conda/python-{request.param}/bin/python"
    if not program.exists():
        pytest.skip("needs conda-forge's Pythons: run scripts/setup-tests.sh")
    return program


def stacks_of_allocations(trace):
    calls = map(json.loads, trace.lines("--json", "--frames", 1000, "--only", "cuMemAlloc"))
    return {(call["pid"], call["args"]["bytesize"]): call.get("python_stack") for call in calls}


def assert_stacks_are_pythons(trace):
    recorded = stacks_of_allocations(trace)
    notes = [eval(line) for line in Path("notes").read_text().splitlines()]
    assert len(notes) == len(recorded) > 0
    for pid, size, expected in notes:
        frames = [(frame["function"], frame["file"], frame["line"]) for frame in recorded[pid, size]]
        assert [frame[0] for frame in frames[:4]] == ["call", "make", "allocate", "probe"]
        assert frames[4:] == expected


@pytest.mark.parametrize("python", EACH_VERSION, indirect=True)
def test_stacks_are_those_that_python_gives(python):
    trace = record_script(PROBES + WAYS_TO_CALL, python=python, name="größe.py")
    assert_stacks_are_pythons(trace)
    assert not [notice for notice in notices(trace.run.stderr) if "warning" in notice]


@pytest.mark.parametrize("python", EACH_VERSION, indirect=True)
def test_calls_at_shutdown_are_recorded_and_harm_nothing(python):
    script = """
        import atexit, ctypes, threading, time
        cuda.start()
        context = cuda.make("cuDevicePrimaryCtxRetain", 0)
        libc, set_current = ctypes.CDLL(None), cuda.driver.cuCtxSetCurrent
        def forever():
            while True:
                set_current(context)
        class Late:
            def __del__(self, function=cuda.driver.cuCtxSynchronize):
                function()
        late = Late()
        atexit.register(lambda: cuda.allocate(7))
        # This runs once there is no interpreter.
        libc.__cxa_atexit(cuda.driver.cuProfilerStop, None, None)
        for _ in range(3):
            threading.Thread(target=forever, daemon=True).start()
        time.sleep(0.02)
    """
    trace = record_script(script, python=python)
    ((_, stack),) = stacks_of_allocations(trace).items()
    assert stack[-1]["line"] == line_of("atexit.register")
    (last,) = map(json.loads, trace.lines("--json", "--only", "cuProfilerStop"))
    assert "line" not in last


@pytest.mark.unsanitized
def test_a_python_that_is_loaded_as_a_library_and_unloaded():
    prefix = SOURCE / "build/conda/python-3.10"
    if not prefix.exists():
        pytest.skip("needs conda-forge's Pythons: run scripts/setup-tests.sh")
    Path("job.py").write_text("import ctypes\n\nctypes.CDLL('libcuda.so.1').cuInit(0)\n")
    trace = record("embed_python", prefix / "lib/libpython3.10.so", "job.py", env={"PYTHONHOME": prefix})
    inside, after = trace.calls("cuInit")
    assert (inside["line"]["file"], inside["line"]["line"]) == ("job.py", 3)
    assert "line" not in after


@pytest.mark.unsanitized
def test_an_unknown_python_is_left_alone_with_a_notice():
    # None of it may be called: it is found while libraries are still starting.
    Path("fake.c").write_text("void Py_GetVersion(void) { __builtin_trap(); } const long Py_Version = 0x036300f0;")
    execute("gcc", "-shared", "-fPIC", "fake.c", "-o", "libpython3.99.so")
    trace = record("threads", 1, 1, env={"LD_PRELOAD": Path("libpython3.99.so").resolve()})
    assert any("no Python lines: this is Python 3.99.0" in notice for notice in notices(trace.run.stderr))
    assert trace.calls("cuDeviceGet")


JOB = """
    import ctypes
    cuda.start()
    def step(data):
        cuda.launch("fill", data)
        cuda.synchronize()
    data = cuda.allocate(4096)
    for _ in range(3):
        step(data)
    cuda.call("cuMemcpyHtoD_v2", data, b"x" * 100, ctypes.c_size_t(100))
    cuda.driver.cuDeviceGet(ctypes.byref(ctypes.c_int()), 99)
"""


def test_the_users_line_is_on_launches_copies_allocations_waits_and_failures():
    trace = record_script(JOB)
    for name, part in [
        ("cuLaunchKernel", "cuda.launch"),
        ("cuStreamSynchronize", "cuda.synchronize"),
        ("cuMemAlloc_v2", "cuda.allocate"),
        ("cuMemcpyHtoD_v2", "cuMemcpy"),
        ("cuDeviceGet", "cuDeviceGet"),
    ]:
        lines = {(call["line"]["file"], call["line"]["line"]) for call in trace.calls(name)}
        assert lines == {(str(Path("job.py").resolve()), line_of(part))}


def test_the_piped_log_is_as_without_them_and_no_python_leaves_them_out():
    with_lines, without = record_script(JOB), record_script(JOB, "--no-python", folder="without")
    assert not any("line" in call for call in without.calls())
    assert len(with_lines.lines()) == len(without.lines()) == len(without.calls())
    cudump("diff", "trace", "without")
    assert_error(cudump("stats", "without", "--by", "line", status=2), "--by line needs")


@pytest.mark.parametrize("options", [[], ["--no-python"]])
def test_a_stack_that_is_asked_for_has_pythons_frames_too(options):
    lines = record_script(JOB, "--stacks", "failed", *options).lines("--failed")
    assert lines[1] == f"  @ <module> at {Path('job.py').resolve()}:{line_of('cuDeviceGet')} (Python)"
    assert any("ffi_call" in line for line in lines[2:])


def test_stats_by_line_shows_waits_and_pageable_copies():
    record_script(JOB)
    rows = json.loads(cudump("stats", "trace", "--by", "line", "--json").stdout)["calls"]
    by_line = {row["line"].removeprefix(str(Path("job.py").resolve())): row for row in rows}
    waits, copies = by_line[f":{line_of('cuda.synchronize')} in step"], by_line[f":{line_of('cuMemcpy')} in <module>"]
    assert (waits["waits"], waits["waited_ns"], waits["pageable_copies"]) == (3, waits["total_ns"], 0)
    assert (copies["pageable_copies"], copies["pageable_bytes"]) == (1, 100)
    assert by_line[f":{line_of('cuda.launch')} in step"]["waits"] == 0


def test_check_diff_the_timeline_and_pack_use_them():
    record_script(JOB.replace('"fill", data', '"fill", data, 2'), folder="other")
    record_script(JOB)
    launch = f"at job.py:{line_of('cuda.launch')} in step, from job.py:{line_of('    step(data)')} in <module>"
    assert f"at job.py:{line_of('cuDeviceGet')} in <module>" in cudump("check", "trace", status=1).stdout
    assert launch in cudump("diff", "trace", "other", status=1).stdout
    cudump("export", "trace", "-o", "timeline.json")
    events = json.loads(Path("timeline.json").read_text())["traceEvents"]
    assert {event["args"]["line"] for event in events if event["name"] == "cuLaunchKernel"} == {launch}
    assert "names      of the Python files and functions" in cudump("pack", "trace").stdout


def test_work_on_autograds_thread_has_the_line_that_called_backward():
    package = Path("site-packages/torch/autograd")
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(
        "import ctypes, threading, cuda\n"
        "def engine(context, data):\n"
        "    ctypes.CDLL(None).prctl(15, b'pt_autograd_0')\n"
        "    cuda.call('cuCtxSetCurrent', context)\n"
        "    cuda.launch('copy_rows', data)\n"
        "def backward(context, data):\n"
        "    cuda.launch('fill', data)\n"
        "    thread = threading.Thread(target=engine, args=(context, data))\n"
        "    thread.start()\n"
        "    thread.join()\n"
    )
    script = """
        import torch.autograd
        cuda.start()
        arguments = cuda.make("cuDevicePrimaryCtxRetain", 0), cuda.allocate(64)
        torch.autograd.backward(*arguments)
        torch.autograd.backward(*arguments)
    """
    launches = record_script(script).calls("cuLaunchKernel")
    lines = [(call["line"]["line"], call["line"]["autograd"]) for call in launches]
    assert lines == [(5, False), (5, True), (6, False), (6, True)]


def test_names_of_files_and_functions_stay_text():
    script = """
        cuda.start()
        exec(compile("cuda.driver.cuDeviceGet(None, 99)", "=a\\x1b[2J\\nb\\udcff.py", "exec"))
    """
    trace = record_script(script)
    for text in (trace.show("--brief").stdout, cudump("why", "trace", status=1).stdout):
        assert "=a\\x1b[2J\\nb\ufffd.py:1" in text
    assert "\"'=a" in cudump("stats", "trace", "--by", "line", "--csv").stdout
