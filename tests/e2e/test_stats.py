"""cudump stats."""

import csv
import json
import math

import pytest

from helpers import assert_error, assert_lines, cudump, record


def stats(*options):
    return json.loads(cudump("stats", "trace", "--json", *options).stdout)


def test_figures_agree_with_the_calls():
    trace = record("loops", "a500h30e7x3(sq)", env={"CUDUMP_SIM_NOT_READY": 1})
    rows = stats()["calls"]
    calls = trace.calls()
    assert {row["function"] for row in rows} == {call["name"] for call in calls}
    assert [row["total_ns"] for row in rows] == sorted((row["total_ns"] for row in rows), reverse=True)
    for row in rows:
        times = sorted(call["duration_ns"] for call in calls if call["name"] == row["function"])
        assert (row["calls"], row["total_ns"]) == (len(times), sum(times))
        assert row["errors"] == (30 if row["function"] == "cuDeviceGet" else 0)
        for key, percent in (("median_ns", 50), ("p99_ns", 99)):
            assert row[key] == pytest.approx(times[math.ceil(len(times) * percent / 100) - 1], rel=1 / 64)


def test_by_kernel_counts_launches_alone():
    record("loops", "a3k2c")
    assert {row["kernel"]: row["calls"] for row in stats("--by", "kernel")["calls"]} == {"scale(float*)": 3, "clear": 2}


def test_by_thread():
    calls = record("threads", 2, 5).calls()
    expected = {f"pid {call['pid']} tid {call['tid']}": 1 if call["seq"] == 1 else 5 for call in calls}
    assert {row["thread"]: row["calls"] for row in stats("--by", "thread")["calls"]} == expected


def test_bytes_by_direction():
    record("loops", "a2hnu")
    assert stats("--by", "direction") == {
        "copies": [
            {"direction": "device to device", "copies": 1, "bytes": 500},
            {"direction": "device to managed", "copies": 1, "bytes": 300},
            {"direction": "host to device", "copies": 3, "bytes": 129},
            {"direction": "device to host", "copies": 1, "bytes": 20},
        ]
    }


def test_filter_keeps_the_knowledge_of_allocations():
    record("loops", "a2hu")
    result = stats("--only", "cuMemcpy")
    assert [(row["function"], row["calls"]) for row in result["calls"]] == [("cuMemcpy", 3)]
    assert [row["direction"] for row in result["copies"]] == ["device to managed", "device to host", "host to device"]


def test_table():
    record("loops", "a12h")
    assert_lines(
        [" ".join(line.split()) for line in cudump("stats", "trace", "--only", "cuMemcpy*").stdout.splitlines()],
        "calls errors total median p99 function",
        "12 0 ...s ...s ...s cuMemcpyHtoD_v2",
        "",
        "copies bytes direction",
        "12 768 host to device",
    )


def test_csv_has_the_figures_of_json():
    record("loops", "a3k2h")
    for by, key in (("kernel", "calls"), ("direction", "copies")):
        rows = list(csv.DictReader(cudump("stats", "trace", "--csv", "--by", by).stdout.splitlines()))
        assert rows == [{name: str(value) for name, value in row.items()} for row in stats("--by", by)[key]] != []


def test_csv_cell_is_never_a_formula():
    record("loops", "a=")
    assert_lines(cudump("stats", "trace", "--csv", "--by", "kernel").stdout.splitlines()[1:], '"\'=",1,0,...')


def test_csv_keeps_a_name_with_commas_in_one_cell():
    record("launches")
    rows = csv.DictReader(cudump("stats", "trace", "--csv", "--by", "kernel").stdout.splitlines())
    assert "saxpy(int, float, float*)" in [row["kernel"] for row in rows]


def test_mistakes():
    assert_error(cudump("stats", "trace", "--by", "colour", status=2), "colour")
    assert_error(cudump("stats", "trace", "--json", "--csv", status=2), "--json and --csv")
    assert_error(cudump("stats", "missing", status=2), "missing")
