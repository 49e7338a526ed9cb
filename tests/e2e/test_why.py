"""`why` on faults, hangs, refusals, lack of memory and crashes, which the simulator is told to have."""

import contextlib
import json
import os
import signal
import time
from pathlib import Path

import pytest

from helpers import CUDUMP, assert_error, assert_lines, background, cudump, execute, notices
from patterns import named, report
from scripts import line_of, record_script, usual_python, why, why_json, write_script

ILLEGAL_ADDRESS, ASSERT, NEVER = 700, 710, 0
MIB = 1 << 20

TRAINING = """
    import ctypes, sys
    cuda.start()
    data, stream = cuda.allocate(4096), cuda.make("cuStreamCreate", 1)
    def forward(number):
        for _ in range(20):
            cuda.launch("cutlass_gemm", data, stream=stream)
        cuda.launch("fill", data, stream=stream)
        cuda.launch("copy_rows", {data}, {stride}, stream)
        cuda.launch("checked", data, stream=stream)
        for _ in range(20):
            cuda.launch("cupy_add", data, number, stream)
    for number in range(6):
        forward(number)
        print(flush=True)
        cuda.synchronize(stream)
"""


def training(data="data", stride="128"):
    return TRAINING.format(data=data, stride=stride)


def stall(kernel, launch, error):
    return {"CUDUMP_SIM_STALL": f"{kernel}:{launch}:{error}"}


def fault(script, *options, at=("copy_rows", 4, ILLEGAL_ADDRESS)):
    return record_script(script, *options, env=stall(*at), status=1)


def suspects(answer):
    return [(one["kernel"], one["launches"]) for one in answer["suspects"]]


def test_a_healthy_program():
    trace = record_script(training())
    assert why(0) == [f"Nothing went wrong in {len(trace.calls())} CUDA calls."]
    assert why_json(0)["cause"] is None
    assert "cudump why" not in trace.run.stderr


def test_a_fault_is_told_with_its_likeliest_launch_first():
    trace = fault(training(stride="1 << 30 if number == 3 else 128"))
    assert notices(trace.run.stderr)[-1] == "cudump: the program failed; to ask why: cudump why trace"
    culprit = trace.calls("cuLaunchKernel")[3 * 43 + 21]["seq"]
    lines = why()
    assert_lines(
        lines[:4] + lines[-2:],
        "The GPU faulted, in one of 43 launches of 5 kernels: CUDA_ERROR_ILLEGAL_ADDRESS. The likeliest first:",
        f"  1. copy_rows, call {culprit} on stream#1, its 4th launch; grid 4, block 128",
        f"     at job.py:{line_of('copy_rows')} in forward, from job.py:{line_of('    forward(')} in <module>",
        "     parameter 1 is 1073741824; it was 128 in its 3 earlier launches; its name is not a known library's",
        f"The program learnt of it in cuStreamSynchronize at job.py:{line_of('synchronize')} in <module>.",
        "To learn which: cudump run --breadcrumbs -- ... job.py",
    )
    assert f"The likeliest is copy_rows (call {culprit}): parameter 1" in cudump("check", "trace", status=1).stdout


@pytest.mark.parametrize(
    ("pointer", "evidence"),
    [
        ("ctypes.c_void_p(1 << 44)", "parameter 0 is 0x100000000000, which is in no allocation"),
        ("ctypes.c_void_p()", "parameter 0 is NULL; it was not in its 3 earlier launches"),
        (
            "(lambda gone: cuda.call('cuMemFree_v2', gone) or gone)(cuda.allocate(64))",
            "points into memory that was freed",
        ),
    ],
)
def test_a_bad_pointer_is_evidence(pointer, evidence):
    fault(training(data=f"{pointer} if number == 3 else data"))
    first = why_json()["suspects"][0]
    assert first["kernel"] == "copy_rows"
    assert evidence in first["evidence"][0]


def test_a_trace_with_calls_missing_claims_no_first_launch_and_no_stray_pointer():
    fault(training(), "--skip", "cuMemAlloc*", at=("copy_rows", 1, ILLEGAL_ADDRESS))
    for suspect in why_json()["suspects"]:
        assert suspect["ordinal"] is None
        assert set(suspect["evidence"]) <= {"its name is not a known library's"}


def test_an_assert_is_sought_in_kernels_that_have_one():
    fault(training(), at=("checked", 4, ASSERT))
    answer = why_json()
    assert (answer["cause"], suspects(answer)[0]) == ("gpu-assert", ("checked", 1))
    assert answer["suspects"][0]["evidence"][0] == "its code has an assert"


@pytest.mark.parametrize(
    ("kernel", "launch"), [("cutlass_gemm", 1), ("cutlass_gemm", 61), ("cupy_add", 77), ("cupy_add", 80)]
)
def test_breadcrumbs_name_the_one_launch(kernel, launch):
    fault(training(), "--breadcrumbs", at=(kernel, launch, ILLEGAL_ADDRESS))
    (only,) = why_json()["suspects"]
    assert (only["kernel"], only["launches"], only["ordinal"]) == (kernel, 1, launch)
    assert only["call"]["line"]["line"] == line_of(kernel)


@pytest.mark.parametrize("launch", [1, 3, 11, 12, 15])
def test_breadcrumbs_name_it_inside_a_graph(launch):
    script = """
        cuda.start()
        data, stream = cuda.allocate(4096), cuda.make("cuStreamCreate", 1)
        graph = cuda.capture(stream, lambda: [cuda.launch("fill", data, node, stream) for node in range(5)])
        for _ in range(5):
            cuda.call("cuGraphLaunch", graph, stream)
        cuda.synchronize(stream)
    """
    trace = fault(script, "--breadcrumbs", at=("fill", launch, ILLEGAL_ADDRESS))
    (only,) = why_json()["suspects"]
    assert only["launches"] == 1
    assert only["call"]["seq"] == trace.calls("cuLaunchKernel")[(launch - 1) % 5]["seq"]
    assert only["run_by"] == trace.calls("cuGraphLaunch")[(launch - 1) // 5]["seq"]


@pytest.mark.parametrize(("waits", "running"), [(True, ["fill"]), (False, ["fill", "cupy_add"])])
def test_breadcrumbs_leave_a_launch_for_each_stream_that_may_have_run(waits, running):
    script = f"""
        cuda.start()
        data, event = cuda.allocate(4096), cuda.make("cuEventCreate", 0)
        one, other = cuda.make("cuStreamCreate", 1), cuda.make("cuStreamCreate", 1)
        cuda.launch("fill", data, stream=one)
        cuda.call("cuEventRecord", event, one)
        if {waits}:
            cuda.call("cuStreamWaitEvent", other, event, 0)
        cuda.launch("cupy_add", data, stream=other)
        cuda.synchronize(other)
    """
    fault(script, "--breadcrumbs", at=("fill", 1, ILLEGAL_ADDRESS))
    assert suspects(why_json()) == [(kernel, 1) for kernel in running]


@contextlib.contextmanager
def hanging(script, *options, steps=4):
    """Gives the run's process, and the program's pid, once the program has waited for long."""
    variables = os.environ | {name: str(value) for name, value in write_script(script).items()}
    command = ("run", "-o", "trace", "--sim", *options, "--", usual_python(), "-S", "job.py")
    with background(*command, env=variables | stall("copy_rows", 4, NEVER)) as run:
        for _ in range(steps):
            run.stdout.readline()
        deadline = time.monotonic() + 60
        while cudump("why", "trace", status=None).returncode == 0 and time.monotonic() < deadline:
            time.sleep(0.2)
        yield run, json.loads(cudump("show", "trace", "--about").stdout)["pid"]


@pytest.mark.parametrize("options", [[], ["--breadcrumbs"]])
def test_a_hang_while_it_lasts_and_after_a_kill(options):
    with hanging(training(), *options) as (run, pid):
        place = f"  It is in cuStreamSynchronize at job.py:{line_of('synchronize')} in <module>."
        assert_lines(why()[:2], "The main thread has waited ... s for stream#1.", place)
        assert named(report()) == []  # It may yet end.
        cudump("pack", "trace", "-o", "running.zip")
        os.kill(pid, signal.SIGKILL)
        run.wait()
    assert_lines(why()[:2], "The main thread had waited ... s, when the process ended, for stream#1.", place)
    assert named(report()) == ["hang cuStreamSynchronize"]
    for trace in ("trace", "running.zip"):
        found = suspects(why_json(trace=trace))
        assert found == [("copy_rows", 1)] if options else ("copy_rows", 1) in found[:3]
    assert not list(Path("/dev/shm").glob(f"cudump-breadcrumbs-{pid}-*"))


def test_a_hang_in_which_the_program_polls():
    script = training().replace("cuda.synchronize(stream)", "while cuda.driver.cuStreamQuery(stream): time.sleep(0.01)")
    with hanging(script.replace("ctypes, sys", "time")):
        assert_lines(
            why()[:2], "The main thread has waited ... s for stream#1.", "  It is in cuStreamQuery at job.py:..."
        )


def test_a_crash_during_a_wait_is_a_crash():
    with hanging(training()) as (run, pid):
        os.kill(pid, signal.SIGILL)
        run.wait()
    assert why()[0] == "The program crashed on the host, with SIGILL."


def test_a_hang_in_a_text_log():
    with hanging(training()):
        Path("log").write_text(cudump("show", "trace").stdout)
    answer = why_json(trace="log")
    assert (answer["cause"], answer["call"]["name"]) == ("hang", "cuStreamSynchronize")
    assert "when the trace ends" in answer["summary"]


def test_a_refused_call_has_the_drivers_reason():
    script = """
        cuda.start()
        cuda.launch("fill", cuda.allocate(64), shared=1 << 20)
    """
    trace = record_script(script, status=1)
    reason = "The driver says: The launch asks for more shared memory than the kernel's limit of 49152 bytes"
    assert why()[:3] == [
        "cuLaunchKernel fails with CUDA_ERROR_INVALID_VALUE.",
        f"  {reason}",
        "  at job.py:3 in <module>",
    ]
    assert reason in cudump("check", "trace", status=1).stdout
    assert reason in trace.show("--brief").stdout
    assert "says" not in trace.show().stdout


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (
            "UNSUPPORTED_PTX_VERSION",
            "The PTX is newer than the driver: it has version 7.0. The driver is that of CUDA ...",
        ),
        (
            "NO_BINARY_FOR_GPU",
            "The module has no code for this GPU, of compute capability 9.0. It was built for sm_52 (PTX).",
        ),
    ],
)
@pytest.mark.parametrize("function", ["cuModuleLoadData", "cuModuleGetFunction"])
def test_code_that_does_not_suit_the_driver_or_the_gpu(function, error, reason):
    script = """
        cuda.call("cuInit", 0)
        cuda.make("cuDriverGetVersion")
        cuda.make("cuDeviceGetAttribute", 75, 0), cuda.make("cuDeviceGetAttribute", 76, 0)
        cuda.start()
    """
    record_script(script, "--inject", f"{function}:error=CUDA_ERROR_{error}", status=1)
    assert_lines(why_json()["details"][:1], reason)


def test_the_log_of_a_link_is_given_with_the_call_that_fails():
    script = """
        import ctypes
        cuda.start()
        log, link = ctypes.create_string_buffer(256), ctypes.c_void_p()
        options, values = (ctypes.c_int * 2)(5, 6), (ctypes.c_void_p * 2)(ctypes.addressof(log), 256)
        cuda.call("cuLinkCreate_v2", 2, options, values, ctypes.byref(link))
        cuda.driver.cuLinkAddData_v2(link, 1, b".version 7.0 }", ctypes.c_size_t(15), None, 0, None, None)
        print(log.value.decode())
    """
    log = record_script(script).run.stdout.strip()
    assert log
    assert why_json()["details"][0] == f"The JIT says: {log}"


def test_a_child_of_a_process_that_has_initialised_the_driver():
    script = """
        import os
        cuda.start()
        if os.fork() == 0:
            cuda.driver.cuCtxSynchronize()
            os._exit(0)
        os.wait()
        print(os.getpid())
    """
    parent = record_script(script, "--inject", "cuCtxSynchronize:error=CUDA_ERROR_NOT_INITIALIZED").run.stdout.strip()
    assert why_json()["details"][0].startswith(f"This process is a fork of {parent}, which had called cuInit.")


def test_out_of_memory_tells_what_holds_it():
    script = f"""
        import ctypes
        cuda.start()
        pool = cuda.make("cuDeviceGetDefaultMemPool", 0)
        cuda.call("cuMemPoolSetAttribute", pool, 4, ctypes.byref(ctypes.c_uint64(1 << 60)))
        cuda.call("cuMemFreeAsync", cuda.make("cuMemAllocAsync", ctypes.c_size_t({3 * MIB}), None), None)
        weights = cuda.allocate({5 * MIB})
        history = [cuda.allocate({2 * MIB}) for _ in range(100)]
    """
    record_script(script, env={"CUDUMP_SIM_MEMORY": 20 * MIB}, status=1)
    assert_lines(
        why()[:6],
        "GPU memory ran out, at a request for 2.0 MiB.",
        "  The request was cuMemAlloc_v2 at job.py:8 in ...",
        "  It held 19.0 MiB on device 0, from these allocations:",
        "    14.0 MiB in 7 blocks    at job.py:8 in ...",
        "     5.0 MiB in 1 block     at job.py:7 in <module>",
        "Besides, its stream-ordered pools keep up to 3.0 MiB that it has freed: ...",
    )


def test_an_ignored_refusal_comes_before_the_fault_that_follows_from_it():
    script = """
        import ctypes
        cuda.start()
        data = ctypes.c_void_p()
        cuda.driver.cuMemAlloc_v2(ctypes.byref(data), ctypes.c_size_t(1 << 50))
        cuda.launch("fill", data)
        cuda.synchronize()
    """
    fault(script, at=("fill", 1, ILLEGAL_ADDRESS))
    lines = why()
    assert lines[0].startswith("GPU memory ran out")
    assert lines[-1].startswith("Later, cuStreamSynchronize at job.py:7 in <module>: CUDA_ERROR_ILLEGAL_ADDRESS")


def test_a_refusal_that_the_program_got_over_comes_after_the_fault():
    fault(training().replace("cuda.start()", "cuda.start(); cuda.driver.cuDeviceGet(None, 99)"))
    assert why_json()["cause"] == "gpu-fault"
    assert why()[-2].startswith("Earlier, cuDeviceGet at job.py:3 in <module>: fails with")


@pytest.mark.parametrize(
    ("name", "words"), [("SIGABRT", "crashed on the host, with SIGABRT"), ("SIGKILL", "was ended by SIGKILL")]
)
def test_a_crash_or_a_kill_on_the_host(name, words):
    script = f"""
        import ctypes, os, signal
        cuda.start()
        cuda.launch("fill", cuda.allocate(64))
        end = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: os.kill(os.getpid(), signal.{name}))
        cuda.call("cuLaunchHostFunc", None, end, None)
    """
    record_script(script, status=-getattr(signal, name))
    assert why() == [
        f"The program {words}.",
        "  The main thread was in cuLaunchHostFunc at job.py:6 in <module>.",
        "  The main thread's last work was fill, by cuLaunchKernel at job.py:4 in <module>.",
    ]
    assert named(report()) == []


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os._exit(0)", 0),
        ("raise ValueError", 1),
        pytest.param("os.execv('/bin/true', ['true'])", 0, marks=pytest.mark.unsanitized),
    ],
)
def test_an_end_that_is_not_cudas_doing_is_no_alarm(ending, status):
    script = f"""
        import os
        cuda.start()
        cuda.launch("fill", cuda.allocate(64))
        {ending}
    """
    record_script(script, status=status)
    lines = why(0)
    assert lines[1:] == ["The command's status was 1, for a reason that its CUDA calls do not show."] * status


@pytest.mark.unsanitized
def test_a_crash_under_a_shell():
    variables = write_script("\nimport os\ncuda.start()\nos.abort()")
    shell = ("sh", "-c", '"$0" -S job.py; exit $?', usual_python())
    execute(CUDUMP, "run", "-o", "trace", "--sim", "--", *shell, env=variables, status=134)
    assert why()[0] == "The program ended without exiting, and the command's status was 134."


def test_trouble():
    assert_error(cudump("why", "missing", status=2), "missing")
