"""stats --memory."""

import json

import pytest

from helpers import assert_error, cudump, record

MIB = 1 << 20


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory") / "trace"
    record("fill_memory", folder=folder)
    return folder


def devices(folder):
    return {
        device["device"]: device
        for device in json.loads(cudump("stats", folder, "--memory", "--json").stdout)["memory"]
    }


def alive(moment):
    return [(group["function"], group["count"], group["size"]) for group in moment["alive"]]


def test_peak_counts_what_takes_room_on_the_device(trace):
    peak = devices(trace)[0]["peak"]
    assert alive(peak) == [
        ("cuMemAlloc_v2", 3, 4 * MIB),
        ("cuMemCreate", 1, 2 * MIB),
        ("cuMemAllocAsync", 1, MIB),
        ("cuArrayCreate_v2", 1, 64 * 32 * 8),
    ]
    assert peak["bytes"] == 15 * MIB + 64 * 32 * 8


def test_out_of_memory_lists_what_was_alive_then(trace):
    device = devices(trace)[0]
    assert alive(device["out_of_memory"]) == [("cuMemAlloc_v2", 1, 4 * MIB), ("cuMemAlloc_v2", 1, 100)]
    assert device["live"] == 100


def test_each_device_has_its_own_figures(trace):
    second = devices(trace)[1]
    assert (second["peak"]["bytes"], second["live"], second["out_of_memory"]) == (1000, 0, None)


def test_series_over_time_reaches_the_peak_and_the_end(trace):
    device = devices(trace)[0]
    series = device["over_time"]
    assert 1 < len(series) <= 32
    assert max(sample["peak"] for sample in series) == device["peak"]["bytes"]
    assert series[-1]["live"] == device["live"]
    rows = cudump("stats", trace, "--memory", "--csv").stdout.splitlines()
    assert rows[0] == "pid,device,from_ns,peak,live,rank"
    assert f"{device['pid']},0,{series[-1]['from_ns']},{series[-1]['peak']},100," in rows


def test_text(trace):
    text = cudump("stats", trace, "--memory").stdout
    assert "device 0: peak 15.0 MiB, 100 B at the end" in text
    assert "12.0 MiB = 3 x 4.0 MiB from cuMemAlloc_v2" in text
    assert "Alive when memory first ran out" in text


def test_a_filtered_trace_is_doubted(tmp_path):
    record("fill_memory", folder=tmp_path / "trace", env={"CUDUMP_SKIP": "cuMemFree*"})
    result = cudump("stats", tmp_path / "trace", "--memory", "--json")
    assert "the figures may be wrong, as the trace was recorded with --skip" in result.stderr
    assert json.loads(result.stdout)["complete"] is False


def test_filters_are_refused(trace):
    assert_error(cudump("stats", trace, "--memory", "--only", "cuMem*", status=2), "takes no filter")
