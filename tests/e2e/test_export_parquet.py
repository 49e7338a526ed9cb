"""`export --format parquet`, read by DuckDB."""

import json
import os
import resource
from pathlib import Path

import duckdb
import pytest

from helpers import assert_error, cudump, record
from jobs import on_host, run_ranks
from large_job import ANOTHER_KERNEL, ODD_RANK, RANKS, SLOW_RANK, SLOWEST, record_job
from package import needs_package

pytestmark = needs_package
TABLES = ["allocations", "calls", "copies", "launches", "stacks"]


def export(*options, trace="trace", folder="tables", **more):
    return cudump("export", trace, "--format", "parquet", "-o", folder, *options, **more)


def query(text, folder="tables"):
    with duckdb.connect() as database:
        for table in TABLES:
            database.sql(f"CREATE VIEW {table} AS FROM '{folder}/{table}/*.parquet'")
        return database.sql(text).fetchall()


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).glob("*/*")}


def test_the_manuals_queries_find_the_odd_ranks_of_a_job():
    record_job()
    export()
    assert [len(list(Path("tables", table).iterdir())) for table in TABLES] == [RANKS] * len(TABLES)
    assert query(SLOWEST)[0][:2] == (SLOW_RANK, f"node{SLOW_RANK // 8}")
    assert [row[:2] for row in query(ANOTHER_KERNEL)] == [(ODD_RANK, "other_step")]
    rows = json.loads(cudump("stats", "trace", "--json").stdout)["calls"]
    assert dict(query("SELECT name, count(*) FROM calls GROUP BY 1")) == {row["function"]: row["calls"] for row in rows}


def test_a_part_is_the_same_when_it_is_made_by_itself():
    run_ranks()
    export()
    pid = json.loads(cudump("show", "trace", "--about", "--rank", 3).stdout)["pid"]
    for choice in (["--rank", "0,2"], ["--rank", 1], ["--process", pid], ["--rank", 1]):
        export(*choice, folder="pieces")
    assert contents("pieces") == contents("tables")
    assert query("SELECT DISTINCT min(seq), max(seq) = count(*) FROM calls GROUP BY process") == [(1, True)]
    assert {file.stat().st_mode & 0o777 for file in Path("tables").glob("*/*")} == {0o600}


def test_columns_are_typed_and_filters_apply():
    record("variations")
    export("--only", "cuLaunchKernel,cuMem*", "--skip", "cuMemFree")
    assert query("SELECT DISTINCT kernel, grid_x, block_x, failed, rank FROM launches") == [
        ("step", 4, 32, False, None)
    ]
    assert query("SELECT source, target, bytes FROM copies") == [("device", "device", 256 * 64)]
    assert query("SELECT (args ->> 'bytesize')::INT FROM calls WHERE name = 'cuMemAlloc_v2'") == query(
        "SELECT bytes FROM allocations"
    )


def test_odd_text_stays_text():
    record("variations", env={"LABEL": os.fsdecode(b"\x1b[2J\xff'\"")} | on_host("../x"), folder="-a b")
    export(trace="./-a b", folder="./-c d")
    ((arguments,),) = query("SELECT args FROM calls WHERE result = 'CUDA_ERROR_NOT_FOUND'", "./-c d")
    assert json.loads(arguments)["name"] == "\x1b[2J\ufffd'\""


def test_a_folder_with_other_things_is_refused():
    record("allocate")
    record("allocate", folder="again")
    export()
    before = contents("tables")
    assert_error(export(trace="again", status=2), "is of another run")
    assert_error(export(folder=".", status=2), "not an empty folder")
    assert_error(export(folder="trace", status=2), "in the trace")
    assert contents("tables") == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--rank", 9], "has no rank 9"), (["--process", 1], "no such process"), (["--range", "x"], "--range takes")],
)
def test_bad_options_leave_nothing(options, cause):
    record("allocate")
    assert_error(export(*options, status=2), cause)
    assert not Path("tables").exists()


def test_a_full_disk_leaves_no_half_of_a_part():
    record("variations")
    assert_error(
        export(status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))), "too large"
    )
    assert contents("tables") == {}


def test_the_lack_of_pyarrow_is_named():
    record("allocate")
    Path("pyarrow.py").write_text("raise ModuleNotFoundError")
    export(folder="unshadowed")
    assert_error(export(status=2, env={"PYTHONPATH": Path.cwd()}), "pip install pyarrow")
