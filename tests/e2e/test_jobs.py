"""Recording the ranks of a job into one trace, and choosing among them."""

import json
import os
import socket
from pathlib import Path

import pytest

from helpers import CUDUMP, LIBRARY, PROGRAMS, Trace, assert_error, background, cudump, execute, preloaded, record
from jobs import OPEN_MPI, on_host, run_rank, run_ranks, srun, torchrun

MPI_JOB = PROGRAMS / "mpi_job"


def about(folder="trace", *options):
    return [json.loads(line) for line in Trace(folder).lines("--about", *options)]


def ranks(folder="trace", *options):
    return sorted(process["rank"] for process in about(folder, *options))


def assert_labelled_as_mpi_says(result, folder):
    said = sorted(tuple(map(int, line.split())) for line in result.stdout.splitlines())
    assert [rank for rank, _ in said] == [0, 1, 2, 3]
    assert sorted((process["rank"], process["pid"]) for process in about(folder)) == said
    assert {(process["host"], process["job_size"]) for process in about(folder)} == {(socket.gethostname(), 4)}
    for rank, _ in said:
        calls = map(json.loads, Trace(folder).lines("--json", "--rank", rank, "--only", "cuMemsetD8"))
        assert [(call["rank"], call["args"]["uc"]) for call in calls] == [(rank, rank)] * 10


def test_open_mpi_starts_a_cudump_for_each_rank():
    traced = [CUDUMP, "run", "--sim", "-o", "trace", "--", MPI_JOB]
    result = execute("mpirun", "-n", 2, *traced, ":", "-n", 1, *traced, "odd", ":", "-n", 1, *traced, env=OPEN_MPI)
    assert_labelled_as_mpi_says(result, "trace")
    report = cudump("diff", "--ranks", "trace", status=1).stdout
    assert report.endswith("\nDeparting from the others: rank 2.\n")
    assert "cuCtxSynchronize  (only in B; first at B 13)" in report


def test_ranks_agree_on_a_default_folder():
    result = execute("mpirun", "-n", 4, CUDUMP, "run", "--sim", "--", MPI_JOB, env=OPEN_MPI)
    (folder,) = os.listdir()
    assert result.stderr.count(f"the trace is in {folder}") == 1
    assert_labelled_as_mpi_says(result, folder)


@pytest.mark.unsanitized
def test_cudump_starts_open_mpi():
    result = cudump("run", "--sim", "-o", "trace", "--", "mpirun", "-n", 4, MPI_JOB, env=OPEN_MPI)
    assert_labelled_as_mpi_says(result, "trace")
    report = cudump("diff", "--ranks", "trace").stdout
    assert "Values that go by rank (not counted)\n  cuMemsetD8_v2 uc\n" in report


@pytest.mark.parametrize("place", [torchrun, srun, lambda rank: {"PMI_RANK": rank, "PMI_SIZE": 4}])
def test_launchers(place):
    run_ranks(place=place)
    assert ranks() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("env", "rank"),
    [
        (srun(1) | torchrun(6, 8), 6),
        (srun(1) | torchrun(0, 1), 1),
        ({"SLURM_PROCID": 0, "SLURM_NTASKS": 4}, None),  # a batch script
        ({"RANK": "first", "WORLD_SIZE": 4}, None),
        ({"RANK": 4, "WORLD_SIZE": 4}, None),
        ({"RANK": 2}, None),
    ],
)
def test_the_innermost_launcher_gives_the_rank(env, rank):
    run_rank(env)
    assert ranks() == [rank]


def test_each_job_gets_a_default_folder_of_its_own():
    for _ in range(2):
        run_ranks(options=())
    run_ranks(place=srun, options=())
    assert sorted(os.listdir()) == [f"cudump-variations-{name}" for name in ("4ranks-1", "4ranks-2", "77.0-1")]
    assert all(ranks(folder) == [0, 1, 2, 3] for folder in os.listdir())


def test_an_earlier_run_is_not_mixed_in():
    run_ranks()
    assert_error(run_rank(torchrun(2), status=2), "rank 2", "earlier run")
    record("variations", folder="single")
    assert_error(run_rank(torchrun(2), options=["-o", "single"], status=2), "earlier run")
    assert len(about()) == 4
    assert len(about("single")) == 1


def test_a_restarted_rank_joins():
    run_rank(torchrun(1))
    run_rank(torchrun(1, TORCHELASTIC_RESTART_COUNT=1))
    assert ranks() == [1, 1]


def test_a_rank_that_could_not_start_may_try_again():
    Path("broken").write_text("#!/no/such/interpreter\n")
    os.chmod("broken", 0o700)
    cudump("run", "-o", "trace", "--", "./broken", env=torchrun(1), status=126)
    run_rank(torchrun(1))
    assert ranks() == [1]


def test_runs_without_a_rank_join_on_request():
    for host in "ab":
        run_rank(on_host(host), options=["-o", "trace", "--join"])
    assert [process["host"] for process in about()] == ["a", "b"]
    assert_error(run_rank({}, status=2), "not empty")
    assert_error(run_rank({}, options=["--join"], status=2), "--join needs -o")


def test_hosts_with_the_same_pid_stay_apart():
    for rank, host in enumerate(["rapid", "b/\x1b[31m]", "c"]):
        env = on_host(host) | torchrun(rank, 3) | {"OTHER_PID": 1, "CUDUMP_DIR": "trace", "CUDUMP_MAX_SIZE": "1G"}
        preloaded(PROGRAMS / "variations", env=env | {"LD_PRELOAD": f"{env['LD_PRELOAD']}:{LIBRARY}"})
    assert [line.split("]")[0] for line in Trace().lines("--only", "cuInit")] == [
        "[rank 0 host rapid pid 1",
        "[rank 1 host b___31m_ pid 1",
        "[rank 2 host c pid 1",
    ]
    assert len(list(Path("trace").glob("size-*"))) == 3
    assert "Process 1 (rank 2 on c), device 0" in cudump("stats", "trace", "--memory").stdout
    assert "process 1 (rank 0 on rapid)" in cudump("check", "trace", "--leaks", status=1).stdout
    Path("log").write_text(Trace().show().stdout)
    assert "The runs are the same" in cudump("diff", "trace", "log").stdout


def test_a_rank_that_ends_leaves_the_files_of_the_others_alone():
    command = ["run", "--sim", "-o", "trace", "--", PROGRAMS / "variations", "hang"]
    with background(*command, env=os.environ | {name: str(value) for name, value in torchrun(0).items()}) as first:
        assert first.stdout.readline() == "hanging\n"
        files = {path: path.stat().st_ino for path in Path("trace").glob("*/*")}
        run_rank(torchrun(1))
        assert {path: path.stat().st_ino for path in files} == files
        assert Trace().lines("--rank", 0)[-1].endswith("UNFINISHED")


def test_live_lines_have_the_rank():
    assert "\n[rank 3] cuInit(" in run_rank(torchrun(3), options=["--live"]).stderr


def test_choosing_ranks():
    run_ranks({2: "long"})
    assert ranks("trace", "--rank", "0,2-9") == [0, 2, 3]
    assert Trace().lines("--rank", 2)[0] == "cuInit(Flags: 0) -> CUDA_SUCCESS"
    rows = json.loads(cudump("stats", "trace", "--by", "rank", "--rank", "1-2", "--json").stdout)["calls"]
    calls = {row["rank"]: row["calls"] for row in rows}
    assert calls == {"1": calls["1"], "2": calls["1"] + 100}


@pytest.mark.parametrize("command", ["show", "stats", "check", "export", "modules", "replay", "pack"])
def test_a_wrong_choice_of_ranks(command):
    run_ranks(ranks=[0, 1, 3])
    assert_error(cudump(command, "trace", "--rank", "1,2", status=2), "no rank 2", "ranks 0-1,3")
    for text in ("x", "3-1", "1-", "99999999999"):
        assert_error(cudump(command, "trace", "--rank", text, status=2), "such as 0,4-7", text)


def test_a_single_run_has_no_ranks():
    record("variations")
    assert_error(cudump("show", "trace", "--rank", 0, status=2), "not the trace of a job")
    assert_error(cudump("diff", "trace", "--ranks", status=2), "not the trace of a job")
