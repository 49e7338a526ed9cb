"""The filters of show, --symbolic and --fold."""

import json
import random
import subprocess
import sys

import pytest

from helpers import CUDUMP, PROGRAMS, assert_error, assert_lines, background, cudump, execute, notices, record

SET_UP = ("--range", "4-")  # leaves out the calls that enter a context


def chosen(trace, *options):
    return [json.loads(line) for line in trace.lines("--json", *options)]


def names(trace, *options):
    return [call["name"] for call in chosen(trace, *options)]


def outline(items):
    return " ".join(
        f"{item['repeat']}({outline(item['body'])})" if "repeat" in item else item["name"] for item in items
    )


def expand(items):
    for item in items:
        if "repeat" in item:
            yield from list(expand(item["body"])) * item["repeat"]
        else:
            yield item


def test_functions_by_name_or_family():
    trace = record("loops", "ahxf")
    assert names(trace, "--only", "cuMemAlloc") == names(trace, "--only", "*Alloc_v2") == ["cuMemAlloc_v2"]
    assert names(trace, "--only", "cuMem*", "--only", "cuInit", "--skip", "cuMemcpyHtoD", "--skip", "*Free*") == [
        "cuInit",
        "cuMemAlloc_v2",
    ]


def test_lists_with_commas():
    trace = record("loops", "ahxf")
    assert names(trace, "--only", "cuInit,cuMem*", "--skip", "cuMemcpy*,*Free*") == ["cuInit", "cuMemAlloc_v2"]


@pytest.mark.parametrize("glob", ["scale", "_Z5scalePf", "scale(float*)", "s*"])
def test_kernel(glob):
    (launch,) = chosen(record("loops", "akc"), "--kernel", glob, "--only", "cuLaunch*")
    assert launch["args"]["f"]["symbol"] == "_Z5scalePf"


def test_kernel_inside_a_struct():
    assert "cuGraphAddKernelNode_v2" in names(record("launches"), "--kernel", "saxpy")


@pytest.mark.unsanitized
def test_threads_and_processes():
    trace = record("/bin/sh", "-c", '"$0" t; "$0" x', PROGRAMS / "loops")
    calls = trace.calls()
    for option, key in (("--thread", "tid"), ("--process", "pid")):
        wanted = calls[3][key]
        assert calls != chosen(trace, option, wanted) == [call for call in calls if call[key] == wanted]


@pytest.mark.parametrize(("text", "seqs"), [("2-3", [2, 3]), ("4-", [4, 5]), ("-2", [1, 2]), ("3", [3])])
def test_range(text, seqs):
    assert [call["seq"] for call in chosen(record("loops", "xy"), "--range", text)] == seqs


def test_not_ready_is_no_failure():
    trace = record("loops", "sqe", env={"CUDUMP_SIM_NOT_READY": 1})
    assert trace.calls("cuStreamQuery")[0]["result"] == "CUDA_ERROR_NOT_READY"
    assert names(trace, "--failed") == ["cuDeviceGet"]


@pytest.mark.parametrize("command", ["show", "stats"])
def test_bad_filters(command):
    record("loops", "x")
    for option, text in [("--range", "9-2"), ("--range", "1-2-3"), ("--range", "9" * 30), ("--thread", "main")]:
        assert_error(cudump(command, "trace", option, text, status=2), option, text)
    assert "cudump: no call passes the filters" in notices(cudump(command, "trace", "--only", "none").stderr)


def test_symbolic_names_do_not_depend_on_the_filter():
    trace = record("loops", "afasshk")
    lines = trace.lines("--symbolic", "--only", "cuMemcpy*", "--only", "cuLaunch*")
    assert_lines(
        lines,
        "cuMemcpyHtoD_v2(dstDevice: mem#2+0x100, srcHost: 0x.., ByteCount: 64) -> CUDA_SUCCESS",
        "cuLaunchKernel(...hStream: stream#2, kernelParams: [mem#2], ...",
    )
    assert set(lines) < set(trace.lines("--symbolic"))


@pytest.mark.unsanitized
def test_each_process_numbers_its_own_objects():
    trace = record("/bin/sh", "-c", '"$0" a; "$0" a', PROGRAMS / "loops")
    assert [call["args"]["dptr"] for call in chosen(trace, "--symbolic", "--only", "cuMemAlloc")] == ["mem#1"] * 2


def test_nested_loops_with_fresh_objects_and_changing_host_addresses():
    assert_lines(
        record("loops", "50(a7h3(nx)f)e").lines("--fold", "--symbolic", *SET_UP),
        "repeat 50 times {",
        "  cuMemAlloc_v2(dptr: mem#1, bytesize: 4096) -> CUDA_SUCCESS",
        "  repeat 7 times: cuMemcpyHtoD_v2(dstDevice: mem#1+0x100, ...",
        "  repeat 3 times {",
        "    cuMemsetD8_v2(dstDevice: mem#1, ...",
        "    cuDeviceGet(...",
        "  }",
        "  cuMemFree_v2(dptr: mem#1) -> CUDA_SUCCESS",
        "}",
        "cuDeviceGet(...) -> CUDA_ERROR_INVALID_DEVICE",
    )


@pytest.mark.parametrize(
    "script",
    ["xy", "a5m", "anao", "axanoff", "akc"],
    ids=["argument", "offset", "the first round's object", "another object", "kernel"],
)
def test_calls_that_differ_in_meaning_stay_apart(script):
    trace = record("loops", script)
    assert trace.lines("--fold") == trace.lines()


def test_another_thread_does_not_break_a_loop():
    items = chosen(record("loops", "4(xyt)"), "--fold", *SET_UP)
    assert outline(items) == "4(cuDeviceGet cuDeviceGet) cuInit cuInit cuInit cuInit"
    assert (items[0]["seq"], items[0]["last_seq"]) == (4, 14)


def test_long_body():
    body = "".join(random.Random(1).choices("xyeno", k=3000))
    trace = record("loops", f"aa20(s{body})")
    items = chosen(trace, "--fold")
    assert max(item.get("repeat", 0) for item in items) == 20


@pytest.mark.parametrize("seed", range(5))
def test_unfolding_gives_the_calls_back(seed):
    dice = random.Random(seed)

    def script(depth):
        if depth == 0:
            return dice.choice("xyno")
        return "".join(f"{dice.randint(1, 4)}({script(dice.randrange(depth))})" for _ in range(dice.randint(2, 5)))

    trace = record("loops", "aa2(" + script(4) + ")")
    items = chosen(trace, "--fold", *SET_UP, "--skip", "cuMemAlloc")
    calls = trace.calls()[5:]
    assert len(items) < len(calls)
    assert [(call["name"], call["args"]) for call in expand(items)] == [(call["name"], call["args"]) for call in calls]


def test_more_than_the_window_holds():
    trace = record("threads", 2, 60000)
    assert trace.lines("--fold") == trace.lines()


@pytest.mark.unsanitized
@pytest.mark.parametrize("command", [["show", "--symbolic"], ["show", "--fold"], ["stats"]], ids=" ".join)
def test_memory_does_not_grow(command):
    def peak_kib(calls):
        trace = record("threads", 1, calls, folder=f"trace{calls}")
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        return int(execute(sys.executable, "-c", measure, CUDUMP, *command, trace.folder).stdout)

    assert peak_kib(800_000) < peak_kib(200_000) + 8192


@pytest.mark.parametrize("options", [[], ["--fold"]])
def test_closed_pipe_ends_quietly(options):
    record("threads", 1, 20000)
    with background("show", "trace", *options, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith("cuInit")
        process.stdout.close()
        assert process.wait() == 0
        assert [line for line in process.stderr if "simulator" not in line] == []
