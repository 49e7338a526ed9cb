"""Every reading command takes a text log: alone, or in the folder or archive that a bug report comes in."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from helpers import assert_error, assert_lines, cudump, notices
from patterns import named, report

LOG = """\
cuInit(Flags: 0) -> CUDA_SUCCESS
cuDevicePrimaryCtxRetain(pctx: 0x55d000001000, dev: 0) -> CUDA_SUCCESS
cuCtxSetCurrent(ctx: 0x55d000001000) -> CUDA_SUCCESS
cuMemAlloc_v2(dptr: 0x7f1000000000, bytesize: 4096) -> CUDA_SUCCESS
cuModuleLoadData(module: 0x55d000002000, image: 0x55d000003000) -> CUDA_SUCCESS
cuModuleGetFunction(hfunc: 0x0, hmod: 0x55d000002000, name: "absent_kernel") -> CUDA_ERROR_NOT_FOUND
cuMemFree_v2(dptr: 0x7f1000000000) -> CUDA_SUCCESS
"""
NAMES = [line.split("(")[0] for line in LOG.splitlines()]
IS_A_LOG = "cudump: this is a text log, so it has no times, no GPU code and no set-up"
FORMS = ["report/app/log.txt", "report", "report.zip", "report.tar.gz", "log.txt.gz", "report.zip/report/app/log.txt"]


def write_report(*names):
    """As zluda_trace leaves it: a folder for each program, with its log and its modules."""
    text = "".join(f"[ZLUDA_TRACE] {line}\n" for line in LOG.splitlines())
    for name in names:
        Path("report", name).mkdir(parents=True)
        Path("report", name, "log.txt").write_text(text)
        Path("report", name, "module_0001_01.ptx").write_text(".version 8.0\n.visible .entry step() { ret; }\n")
    for kind in ("zip", "gztar"):
        shutil.make_archive("report", kind, ".", "report")
    Path("log.txt.gz").write_bytes(gzip.compress(text.encode()))


@pytest.fixture(params=FORMS)
def log(request):
    write_report("app")
    return request.param


def read(*arguments, status=0):
    result = cudump(*arguments, status=status)
    assert notices(result.stderr).count(IS_A_LOG) == 1
    return result.stdout


def names_in(json_lines):
    return [json.loads(line)["name"] for line in json_lines.splitlines()]


def test_show(log):
    assert names_in(read("show", log, "--json")) == NAMES
    assert_lines(read("show", log, "--failed").splitlines(), 'cuModuleGetFunction(..."absent_kernel") -> ...NOT_FOUND')


def test_stats(log):
    rows = json.loads(read("stats", log, "--json"))["calls"]
    assert {row["function"]: row["calls"] for row in rows} == dict.fromkeys(NAMES, 1)


def test_check(log):
    assert named(json.loads(read("check", log, "--json", status=1))) == ["failed-call cuModuleGetFunction"]


def test_diff(log):
    Path("same").write_text(LOG)
    Path("other").write_text(LOG.replace("4096", "8192"))
    cudump("diff", "same", log)
    assert "bytesize: 8192 → 4096" in cudump("diff", "other", log, status=1).stdout


def test_export(log):
    read("export", log, "--format", "jsonl", "-o", "table")
    (part,) = Path("table").iterdir()
    assert names_in(part.read_text()) == NAMES
    events = json.loads(read("export", log))["traceEvents"]
    assert [event["name"] for event in events if event["name"] in NAMES] == NAMES


def test_modules(log):
    assert read("modules", log) == ""


def test_pack_and_replay_say_why_they_cannot(log):
    assert_error(cudump("pack", log, status=2), "text log")
    assert_lines(
        cudump("replay", log, status=2).stderr.splitlines(), IS_A_LOG, f"cudump: {log} has no captured launch..."
    )


@pytest.mark.parametrize("attachment", ["report", "report.zip", "report.tar.gz"])
def test_of_several_logs_one_must_be_named(attachment):
    write_report("first", "second")
    (said,) = cudump("show", attachment, status=2).stderr.splitlines()
    first, listed = said.split(" so name one: ")
    choices = listed.split(", ")
    assert first == f"cudump: {attachment} holds 2 text logs,"
    assert_lines(choices, ".../first/log.txt", ".../second/log.txt")
    assert names_in(read("show", choices[1], "--json")) == NAMES


def test_a_folder_with_no_log_is_refused():
    write_report("app")
    Path("report/app/log.txt").unlink()
    assert_error(cudump("show", "report", status=2), "report is not a trace", "no text log")


def test_what_a_log_cannot_tell_is_said_once_and_gives_no_finding():
    unwritten_and_leaked = """\
cuMemAlloc_v2(dptr: 0x7f1000000000, bytesize: 4096) -> CUDA_SUCCESS
cuMemcpyDtoH_v2(dstHost: 0x55d000001000, srcDevice: 0x7f1000000000, ByteCount: 16) -> CUDA_SUCCESS
"""
    Path("log").write_text(unwritten_and_leaked)
    found = report("--possible", "--leaks", trace="log")
    assert found["findings"] == []
    (unjudged,) = found["not_judged"]
    assert unjudged["reason"] == "as a text log does not tell enough"
    assert {"race", "possible-race", "unwritten-copy", "possibly-unwritten-copy", "leak"} <= set(unjudged["ids"])


@pytest.mark.parametrize(("result", "severity"), [("CUDA_SUCCESS", "possible"), ("CUDA_ERROR_INVALID_VALUE", "error")])
def test_lines_may_be_missing_so_only_a_refusal_proves_a_fault(result, severity):
    Path("log").write_text(LOG + f"cuMemsetD8_v2(dstDevice: 0x7f1000000000, uc: 0, N: 16) -> {result}\n")
    (found,) = report("--possible", "--disable", "failed-call", trace="log")["findings"]
    assert (found["id"], found["severity"]) == ("use-after-free", severity)
