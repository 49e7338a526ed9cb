"""cudump.open: the calls, findings and tables that the commands give, as Python's objects."""

import csv
import gc
import json
import os
import re
import sys
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars
import pytest

from computing import compute
from helpers import BUILD, PROGRAMS, SOURCE, execute, record
from helpers import cudump as command
from jobs import run_ranks
from package import cudump, needs_package
from tensors import record_torch

pytestmark = needs_package


def seqs(calls):
    return [call.seq for call in calls]


@pytest.fixture
def run():
    record("variations")
    return cudump.open("trace")


def test_calls_are_those_that_show_gives(run):
    shown = [json.loads(line) for line in command("show", "trace", "--json").stdout.splitlines()]
    fields = ("seq", "name", "pid", "tid", "depth", "time_ns", "duration_ns", "result")
    assert [[getattr(call, field) for field in fields] for call in run] == [[one[f] for f in fields] for one in shown]
    assert [list(call.args) for call in run] == [list(one["args"]) for one in shown]
    assert len(run) == len(shown)


def test_arguments_are_typed(run):
    stream, source = run.filter("cuStreamCreate")[0], run.filter("cuMemAlloc")[0]
    assert (stream.args["Flags"], stream.args["Flags"].name, stream.result) == (1, "CU_STREAM_NON_BLOCKING", 0)
    assert (type(stream.args["phStream"]), stream.args["phStream"].type) == (cudump.Handle, "CUstream")
    assert (type(source.args["dptr"]), source.args["bytesize"]) == (cudump.DevicePointer, 65536)
    assert run.filter("cuMemcpy2D")[0].args["pCopy"]["srcDevice"] == source.args["dptr"]
    assert run.filter("cuModuleLoadData")[0].args["image"].size > 100
    launch = run.filter("cuLaunchKernel")[0]
    assert (launch.kernel, launch.args["f"].symbol, launch.args["hStream"]) == ("step", "step", stream.args["phStream"])
    assert launch.args["kernelParams"][1:] == [
        1000,
        bytes.fromhex("01000000000000000100000030750000").ljust(256, b"\0"),
    ]
    assert launch.result != "CUDA_ERROR_UNKNOWN"


def test_every_function_can_be_read():
    trace = record("call_everything", status=None)
    assert [call.name for call in cudump.open("trace")] == trace.names()


@pytest.mark.parametrize("filters", [{}, {"only": "cuMem*"}, {"kernel": "step", "skip": ["cuModule*"]}])
def test_indexes_and_slices_are_those_of_a_list(run, filters):
    calls = run.filter(**filters)
    every = seqs(calls)
    ends = [None, 0, 1, 3, -1, -4, len(every), 999, -999]
    for piece in (slice(start, stop) for start in ends for stop in ends):
        assert (seqs(calls[piece]), len(calls[piece]), bool(calls[piece])) == (
            every[piece],
            len(every[piece]),
            bool(every[piece]),
        )
        assert seqs(calls[piece][1:-1]) == every[piece][1:-1]
    assert [calls[index].seq for index in (0, 2, -1, -len(every))] == [every[0], every[2], every[-1], every[0]]
    for index in (len(every), -len(every) - 1):
        with pytest.raises(IndexError):
            calls[index]


def test_a_slice_seeks_past_what_lies_before_it():
    record("threads", 1, 1_000_000)
    segment = max(Path("trace").glob("process-*/calls.*"), key=lambda file: file.stat().st_size)
    damaged = bytearray(segment.read_bytes())
    damaged[len(damaged) // 3] ^= 0xFF
    segment.write_bytes(damaged)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run = cudump.open("trace")
        assert seqs(run[900_000:900_003]) == [900_001, 900_002, 900_003]
    with pytest.warns(cudump.TraceWarning, match="damaged"):
        assert len(run.filter("cuDeviceGet")) < 1_000_000


def test_filters_are_those_of_the_commands():
    record("allocate")
    run = cudump.open("trace")
    assert [call.name for call in run.filter(failed=True)] == ["cuDeviceGet"]
    assert len(run.filter(thread=run[0].tid, process=[run[0].pid])) == len(run)
    assert [len(run.filter(thread=1)), len(run.filter([]))] == [0, 0]
    assert seqs(run[4:].filter("cuMem*").filter(skip="cuMemFree")) == [5]


def test_it_opens_what_the_commands_do(run):
    command("pack", "trace")
    Path("log é.txt").write_text(command("show", "trace").stdout, encoding="utf-16")
    os.symlink("trace", b"odd\xff")
    for path in ("trace.zip", Path("log é.txt"), b"odd\xff"):
        other = cudump.open(path)
        assert (len(other), other[-1].name) == (len(run), "cuMemFree_v2")
        assert other.to_arrow("launches").num_rows == 100
    assert len(cudump.open(SOURCE / "tests/fixtures/format-1.zip")) > 100


def test_ranks_and_formatters():
    run_ranks({2: "grid"})
    assert sorted(process.rank for process in cudump.open("trace", rank=[0, 2]).processes) == [0, 2]
    assert not cudump.open("trace", rank=0).diff(cudump.open("trace", rank="1"))
    assert cudump.diff("trace", "trace", rank=0, rank_b=2)
    Path("mine.toml").write_text('[arguments]\n"cuMemAlloc:bytesize" = "hide"\n')
    assert list(cudump.open("trace", formatters="mine.toml").filter("cuMemAlloc")[0].args) == ["dptr"]


def test_check_why_and_diff_give_what_the_commands_do(run):
    record("variations", "grid", folder="other")
    difference = run.diff("other")
    assert difference.json == json.loads(command("diff", "trace", "other", "--json", status=1).stdout)
    assert (bool(difference), bool(cudump.diff("trace", "other", ignore="cuLaunchKernel:gridDimX"))) == (True, False)
    assert [(finding.id, run[finding.seq - 1].name) for finding in run.check()] == [("unwritten-copy", "cuMemcpy2D_v2")]
    assert run.check(disable="unwritten-copy") == []
    assert not cudump.open(record("allocate", folder="well").folder).why().suspects
    assert "leak" in [finding.id for finding in run.check(leaks=True)]
    record("variations", folder="faulty", env={"CUDUMP_SIM_STALL": "step:3:700"}, status=1)
    answer = cudump.open("faulty").why()
    assert (answer.cause, answer.suspects, str(answer)) == (
        "gpu-fault",
        ["step"],
        command("why", "faulty", status=1).stdout,
    )


def test_bad_input_raises(run):
    Path("notes.txt").write_text("no calls here")
    for error, cause, attempt in [
        (FileNotFoundError, "nowhere", lambda: cudump.open("nowhere")),
        (cudump.TraceError, "notes.txt", lambda: cudump.open("notes.txt")),
        (cudump.TraceError, "has no rank 3", lambda: cudump.open("trace", rank=3)),
        (cudump.TraceError, "--thread takes an id", lambda: run.filter(thread="main")),
        (cudump.TraceError, "no-such-rule", lambda: run.check(disable="no-such-rule")),
        (TypeError, "only cannot be a float", lambda: run.filter(1.5)),
        (TypeError, "NoneType", lambda: cudump.open(None)),
        (TypeError, "str", lambda: run["cuInit"]),
        (ValueError, "null character", lambda: run.filter("a\0")),
        (ValueError, "no step", lambda: run[::2]),
        (ValueError, "the tables are calls, launches", lambda: run.to_arrow("kernels")),
    ]:
        with pytest.raises(error, match=cause):
            attempt()


def test_calls_outlive_their_run_and_a_closed_one_says_so(run):
    calls = iter(cudump.open("trace"))
    gc.collect()
    assert len(list(calls)) == len(run)
    with run:
        calls = iter(run)
        next(calls)
    with pytest.raises(ValueError, match="closed"):
        list(calls)


def test_threads_share_a_run(run):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: seqs(run), range(16))) == [seqs(run)] * 16


def test_tables_have_the_counts_of_stats():
    compute("train", "graph", "copies", "threads", "refused", options=[])
    run = cudump.open("trace")

    def stats(*options):
        return {
            row[0]: int(row[1])
            for row in list(csv.reader(command("stats", "trace", "--csv", *options).stdout.splitlines()))[1:]
        }

    assert Counter(run.to_arrow()["name"].to_pylist()) == stats()
    assert run.to_arrow("launches").to_pandas().groupby("kernel", observed=True).size().to_dict() == stats(
        "--by", "kernel"
    )
    copies = (
        polars.from_arrow(run.to_arrow("copies")).group_by("source", "target").agg(polars.len(), polars.sum("bytes"))
    )
    told = json.loads(command("stats", "trace", "--json").stdout)["copies"]
    assert {f"{source} to {target}": sums for source, target, *sums in copies.rows()} == {
        row["direction"]: [row["copies"], row["bytes"]] for row in told
    }
    assert run.to_arrow("allocations")["bytes"].to_pylist() == [
        call.args["bytesize"] for call in run.filter("cuMemAlloc")
    ]
    assert run.filter(failed=True).to_arrow()["failed"].to_pylist() == [True, True]
    assert run[:0].to_arrow().schema == run.to_arrow().schema


def test_a_long_table_comes_in_batches():
    record("threads", 2, 200_000)
    run = cudump.open("trace")
    assert len(list(run.to_batches())) > 1
    table = run.to_arrow()
    table.validate(full=True)
    assert table["seq"].to_pylist() == list(range(1, len(run) + 1))
    assert Counter(table["name"].to_pylist())["cuDeviceGet"] == 400_000


def test_launches_lead_to_their_lines_and_stacks():
    record_torch("\ndef step():\n    full(4, 1)\nstep()", "--stacks", "cuLaunchKernel")
    run = cudump.open("trace")
    (launch,) = run.to_arrow("launches").to_pylist()
    line = run[launch["seq"] - 1].line
    assert (Path(launch["file"]).name, launch["line"], line.function) == ("job.py", line.line, "step")
    frames = run.to_arrow("stacks").to_pylist()
    own = [one["function"] for one in frames if (one["language"], one["stack"]) == ("python", launch["python_stack"])]
    assert own[-2:] == ["step", "<module>"]
    assert any("libffi" in one["object"] for one in frames if one["language"] == "native" and one["object"])


def test_the_examples_of_the_manual():
    record_torch("\nfor _ in range(3): total(to_gpu([1.0] * 8)).item()", folder="trace")
    os.symlink("trace", "good")
    Path("tools").mkdir()
    Path("tools/python").symlink_to(PROGRAMS / "computes")
    notebook, test = re.findall(
        r"^```python\n(.*?)^```", (SOURCE / "docs/python.md").read_text(), re.DOTALL | re.MULTILINE
    )
    environment = {
        "PYTHONPATH": BUILD / "lib/cudump/python",
        "PATH": f"{BUILD / 'bin'}:{Path('tools').resolve()}",
        "CUDUMP_SIM": 1,
    }
    assert "reduce<float>" in execute(sys.executable, "-c", notebook, env=environment).stdout
    Path("test_launches.py").write_text(test.replace("train.py", "train"))
    for step, status in (("train", 0), ("scale", 1)):
        compute(step, options=[], folder=step + "-trace")
        command("pack", step + "-trace", "-o", step + ".zip")
        os.replace(step + ".zip", "before.zip")
        execute(sys.executable, "-m", "pytest", "test_launches.py", env=environment, status=status)


@pytest.mark.parametrize("version", ["3.10", "3.12", "3.14", "3.14t"])
def test_each_python_needs_no_other_package(run, version):
    python = SOURCE / f"build/conda/python-{version}/bin/python"
    if not python.exists():
        pytest.skip("needs micromamba")
    script = "import cudump\nrun = cudump.open('trace')\nprint(run[-1].name)\nrun.to_arrow()"
    result = execute(python, "-c", script, env={"PYTHONPATH": BUILD / "lib/cudump/python"}, status=1)
    assert (result.stdout, result.stderr.splitlines()[-1]) == (
        "cuMemFree_v2\n",
        "ModuleNotFoundError: tables need pyarrow: pip install pyarrow",
    )
