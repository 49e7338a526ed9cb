"""cudump export --format perfetto."""

import json
from pathlib import Path

import pytest

from helpers import MOCK_CUPTI, assert_error, cudump, record


def export(trace, *options):
    cudump("export", trace.folder, "--format", "perfetto", "-o", "timeline.json", *options)
    return json.loads(Path("timeline.json").read_text())["traceEvents"]


def of_phase(events, phases):
    return [event for event in events if event["ph"] in phases]


def test_each_call_is_a_slice_with_its_arguments():
    trace = record("threads", "3", "10")
    events, calls = export(trace), trace.calls()
    slices = of_phase(events, "X")
    assert [(e["name"], e["pid"], e["tid"], e["args"]["arguments"], e["args"]["result"]) for e in slices] == [
        (call["name"], call["pid"], call["tid"], call["args"], call["result"]) for call in calls
    ]
    origin = int(json.loads(Path("timeline.json").read_text())["otherData"]["origin_ns"])
    assert [(origin + round(e["ts"] * 1000), round(e["dur"] * 1000)) for e in slices] == [
        (call["time_ns"], call["duration_ns"]) for call in calls
    ]
    assert {event["tid"] for event in events if event["name"] == "thread_name"} == {call["tid"] for call in calls}


def test_ranges_go_by_their_names():
    events = export(record("annotated", options=["--nvtx"]))
    ranges = [(e["ph"], e["name"]) for e in of_phase(events, "BEbe") if e["tid"] == e["pid"]]
    assert ranges == [
        ("b", "span"),
        ("B", "étape ① 🚀"),
        ("B", 'inner "\x1b[2J"'),
        ("E", ""),
        ("B", "registered"),
        *[("E", "")] * 3,
        ("e", "span"),
    ]
    assert "mark" in [event["name"] for event in of_phase(events, "i")]
    assert b"\x1b" not in Path("timeline.json").read_bytes()


def test_memory_counter_follows_allocations_whatever_the_filter():
    events = export(record("annotated", "2"), "--only", "cuInit")
    assert [(e["name"], e["args"]["bytes"]) for e in of_phase(events, "C")] == [
        ("device 0 memory", 1000),
        ("device 0 memory", 0),
    ] * 2
    assert [event["name"] for event in of_phase(events, "X")] == ["cuInit"]


@pytest.mark.skipif(not MOCK_CUPTI.exists(), reason="needs the header of CUPTI 13")
def test_gpu_work_has_tracks_and_an_arrow_from_its_call():
    trace = record("gpu_work", options=["--gpu-times"], env={"CUDUMP_CUPTI": MOCK_CUPTI})
    events = export(trace)
    sources = {event["bind_id"]: event["args"]["seq"] for event in events if event.get("flow_out")}
    tracks = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    drawn = [
        (sources[e["bind_id"]], e["cat"], round(e["dur"] * 1000), tracks[e["pid"], e["tid"]].split(",")[0])
        for e in events
        if e.get("flow_in")
    ]
    joined = [
        (call["seq"], work["type"], work["duration_ns"], f"stream {work['stream']}")
        for call in trace.calls()
        for work in call.get("gpu", [])
    ]
    assert sorted(drawn) == sorted(joined)
    assert {kind for _, kind, _, _ in drawn} == {"kernel", "copy", "memset"}


def test_standard_output_and_the_hint_without_gpu_times():
    result = cudump("export", record("allocate").folder)
    assert of_phase(json.loads(result.stdout)["traceEvents"], "X")
    assert "record with --gpu-times" in result.stderr


def test_bad_requests_change_nothing():
    trace = record("allocate")
    Path("kept.json").write_text("kept")
    assert_error(cudump("export", trace.folder, "--format", "svg", "-o", "kept.json", status=2), "perfetto", "svg")
    assert_error(cudump("export", "missing", "-o", "kept.json", status=2), "missing")
    assert Path("kept.json").read_text() == "kept"
    assert_error(cudump("export", trace.folder, "-o", Path(trace.folder) / "cudump-trace", status=2), "in the trace")
    assert_error(cudump("export", trace.folder, "-o", "no/such/file", status=2), "cannot write no/such/file")
    assert_error(cudump("export", trace.folder, "-o", "/dev/full", status=2), "No space left")
    assert trace.calls()
