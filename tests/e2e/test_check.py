"""The check command: its reports, its options, and traces that lack calls."""

import json
import signal
from pathlib import Path

import pytest

from helpers import PROGRAMS, assert_error, assert_lines, cudump, record
from segments import blocks_in, blocks_of, call_segments, definition_segments

NEED_EVERY_CALL = {
    *("out-of-bounds", "use-after-free", "double-free", "wrong-free", "destroyed-handle", "foreign-context"),
    *("dangling-parameter", "possibly-dangling-parameter", "race", "possible-race"),
    *("unwritten-copy", "possibly-unwritten-copy", "leak"),
}


def check(*options, status=1):
    return cudump("check", "trace", *options, status=status)


def report(*options, status=1):
    return json.loads(check("--json", "--possible", "--leaks", *options, status=status).stdout)


def ids(found):
    return [finding["id"] for finding in found["findings"]]


def assert_only_the_real_fault(trace, not_judged, cause):
    """For a trace of `handovers`, whose misaligned memsets need no other call to be seen."""
    found = report()
    assert ids(found) == ["misaligned"]
    assert found["findings"][0]["count"] == sum(line.startswith("cuMemsetD32") for line in trace.lines())
    assert {rule for row in found["not_judged"] for rule in row["ids"]} == not_judged
    first = found["not_judged"][0]
    assert cause in first["reason"]
    assert f"Not judged, {first['reason']}:\n  {', '.join(first['ids'])}\n" in check("--possible", "--leaks").stdout


def test_the_text_of_a_report():
    trace = record("order_faults", "write-read", "bad")
    lines = trace.lines()

    def first(name):
        return next((at, line) for at, line in enumerate(lines, 1) if line.startswith(name))

    read, write, allocation = first("cuMemcpyDtoDAsync"), first("cuMemsetD8Async"), first("cuMemAlloc")
    assert check().stdout == (
        "error [race]: reads an allocation of 4096 bytes, and nothing orders that after a write on another stream\n"
        f"  here (call {read[0]}):\n      {read[1]}\n"
        f"  races with this (call {write[0]}):\n      {write[1]}\n"
        f"  allocated here (call {allocation[0]}):\n      {allocation[1]}\n"
        f"\n1 error in {len(lines)} calls.\n"
    )


def test_a_clean_trace():
    calls = len(record("order_faults", "write-read", "good").lines())
    assert check(status=0).stdout == f"No findings in {calls} calls.\n"
    assert report(status=0) == {"calls": calls, "findings": [], "not_judged": []}


def test_json_has_the_calls_as_show_gives_them():
    calls = record("order_faults", "write-write", "bad").calls()
    first, second = (call for call in calls if call["name"] == "cuMemsetD8Async")
    allocation = next(call for call in calls if call["name"].startswith("cuMemAlloc"))
    finding = {
        "id": "race",
        "severity": "error",
        "message": "writes an allocation of 4096 bytes, and nothing orders that after a write on another stream",
        "count": 1,
        "varies": False,
        "call": second,
        "related": [{"role": "races with this", "call": first}, {"role": "allocated here", "call": allocation}],
    }
    assert report() == {"calls": len(calls), "findings": [finding], "not_judged": []}


def test_repeats_are_one_row_with_a_count():
    trace = record("handovers", 201)
    found = report()
    (finding,) = found["findings"]
    assert (finding["count"], finding["varies"], found["not_judged"]) == (3, False, [])
    assert finding["call"] == trace.calls("cuMemsetD32Async")[0]
    assert_lines(
        check().stdout.splitlines(),
        "error [misaligned]: ... (3 times)",
        "  first here (call ...):",
        "      cuMemsetD32Async(...",
        "",
        "1 error in ... calls.",
    )


@pytest.mark.unsanitized
def test_rules_are_switched_off_by_id():
    faults = f"{PROGRAMS}/order_faults"
    record("/bin/sh", "-c", f"{faults} write-write bad; {PROGRAMS}/handovers 1; {faults} two-kernels bad")
    assert ids(report()) == ["race", "misaligned", "possible-race"]
    assert ids(report("--disable", "race")) == ["misaligned", "possible-race"]
    assert ids(report("--disable", "race,possible-race")) == ["misaligned"]
    assert ids(report("--disable", "race,misaligned", "--disable", "possible-race")) == ["failed-call"]
    assert ids(report("--disable", "race,misaligned,possible-race,failed-call", status=0)) == []


@pytest.mark.parametrize("rules", ["rase", "race,rase", "\x1b[2Jrase"])
def test_an_unknown_rule_is_refused(rules):
    record("handovers", 1)
    result = check("--disable", rules, status=2)
    assert_error(result, "rase", "out-of-bounds")
    assert "\x1b" not in result.stderr


@pytest.mark.parametrize("make", [lambda path: None, Path.mkdir, lambda path: path.write_bytes(bytes(range(256)))])
def test_what_is_not_a_trace_is_refused(make):
    make(Path("not-one"))
    assert_error(cudump("check", "not-one", status=2), "not-one")


@pytest.mark.parametrize(
    ("name", "shown"), [("\x1b", r"\x1b"), ("\a", r"\x07"), ("\udc9b", r"\x9b"), ("\\", "\\"), ("<", "<")]
)
def test_a_hostile_kernel_name_stays_text(name, shown):
    record("racing_kernel", name)
    text = check("--possible").stdout
    assert text.startswith(f"possible [possible-race]: {shown}")
    assert text.replace("\n", "").isprintable()
    (finding,) = report("--disable", "leak")["findings"]
    assert finding["message"] == text.splitlines()[0].removeprefix("possible [possible-race]: ")


@pytest.mark.parametrize(
    "options",
    [
        ("--only", "cuMem*"),
        ("--skip", "cuStreamWaitEvent"),
        ("--skip", "cuMemAlloc"),
        ("--skip", "cuMemFree"),
        ("--profile-range",),
    ],
    ids=" ".join,
)
def test_a_filtered_trace(options):
    assert_only_the_real_fault(record("handovers", 201, options=options), NEED_EVERY_CALL, options[0])


@pytest.mark.parametrize("option", ["--last", "--max-size"])
def test_a_trace_of_limited_size(option):
    trace = record("handovers", 200_000, options=[option, "1M"])
    assert_only_the_real_fault(trace, NEED_EVERY_CALL, option)


def test_a_cut_trace():
    trace = record("handovers", 201)
    (segment,) = call_segments()
    whole = segment.read_bytes()
    # The first two hold little more than the set-up.
    cuts = [size for block in blocks_in(segment)[2:] for size in (block.start + 1, block.frame_start, block.end - 1)]
    assert len(cuts) >= 6
    for size in cuts:
        segment.write_bytes(whole[:size])
        assert_only_the_real_fault(trace, NEED_EVERY_CALL, "cut")


def test_a_thread_that_lost_its_calls_makes_no_race():
    record("order_faults", "event-between-threads", "good")
    (segment,) = call_segments()
    whole = segment.read_bytes()
    blocks = blocks_in(segment)
    assert {block.lane for block in blocks} == {1, 2}
    for block in blocks:
        # The threads share the file, so a cut alone could never spare the one that comes last in it.
        for size in range(block.start, block.end, (block.end - block.start) // 12):
            for rest in (b"", whole[block.end :]):
                segment.write_bytes(whole[:size] + rest)
                assert "race" in report(status=0)["not_judged"][0]["ids"]


def test_a_race_before_the_cut_is_still_reported():
    record("storage", "race", "distinct=100")
    last = blocks_of(lane=1)[-1]
    last.segment.write_bytes(last.segment.read_bytes()[: last.end - 20])
    found = report()
    assert ids(found) == ["race", "failed-call"] and found["not_judged"][0]["reason"].startswith("after call ")


def test_with_no_end_mark_a_whole_thread_may_be_missing_so_races_are_not_judged():
    record("order_faults", "write-write", "bad")
    (segment,) = definition_segments()
    segment.write_bytes(segment.read_bytes()[:-20])
    unjudged = report(status=0)["not_judged"][0]
    assert "race" in unjudged["ids"] and "cut short" in unjudged["reason"]


def test_a_killed_program_has_not_leaked():
    trace = record("handovers", 201, "killed", status=None)
    assert trace.run.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL)
    assert_only_the_real_fault(trace, {"leak"}, "exit")
