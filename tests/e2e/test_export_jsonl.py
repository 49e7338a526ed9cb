"""export --format jsonl, read by DuckDB."""

import json
import os
import re
from pathlib import Path

import duckdb
import pytest

from helpers import MOCK_CUPTI, SOURCE, Trace, assert_error, cudump, record
from jobs import on_host, run_ranks, torchrun


def export(*options, **arguments):
    return cudump("export", "trace", "--format", "jsonl", "-o", "calls", *options, **arguments)


def query(text):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        return database.sql(text).fetchall()


def test_the_documented_query():
    run_ranks({2: "extra"}, place=lambda rank: torchrun(rank) | on_host(f"node-{rank // 2}"))
    export()
    assert len(os.listdir("calls")) == 4
    *_, documented = re.findall(r"```sql\n(.*?)```", (SOURCE / "docs/tables.md").read_text(), re.DOTALL)
    usual = (3, 66 * 65536)
    assert query(documented) == [
        ("node-0", 0, *usual),
        ("node-0", 1, *usual),
        ("node-1", 2, 4, 67 * 65536),
        ("node-1", 3, *usual),
    ]


def test_rows_are_the_calls_of_show_and_each_column_has_one_type():
    name = 'a"\\\n\x1b[2J\udcff'
    record("variations", env={"LABEL": name}, options=["--inject", "cuMemAlloc:error=2:when=3"])
    export()
    (file,) = Path("calls").iterdir()
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    same = ("seq", "pid", "tid", "depth", "time_ns", "duration_ns", "name", "result")
    assert [([row[key] for key in same], json.loads(row["args"])) for row in rows] == [
        ([call[key] for key in same], call["args"]) for call in Trace().calls()
    ]
    assert len({tuple((key, type(value)) for key, value in row.items()) for row in rows}) == 1
    assert query("SELECT count(*) FROM 'calls/*.jsonl' WHERE kernel = 'step'") == [(100,)]
    assert query("SELECT name FROM 'calls/*.jsonl' WHERE failed") == [("cuMemAlloc_v2",)]
    assert query("SELECT min(time_ns) FROM 'calls/*.jsonl'") == [(rows[0]["time_ns"],)]


@pytest.mark.skipif(not MOCK_CUPTI.exists(), reason="needs the header of CUPTI 13")
def test_gpu_times():
    record("variations", options=["--gpu-times"], env={"CUDUMP_CUPTI": MOCK_CUPTI})
    export("--only", "cuLaunchKernel")
    assert query("SELECT count(*), sum(gpu_ns) FROM 'calls/*.jsonl'") == [(100, 500_000)]


def test_nothing_is_overwritten():
    record("variations")
    assert_error(cudump("export", "trace", "--format", "jsonl", status=2), "-o")
    Path("calls").mkdir()
    Path("calls/mine").write_text("kept")
    assert_error(export(status=2), "not an empty folder")
    assert os.listdir("calls") == ["mine"]
