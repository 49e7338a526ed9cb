"""`hold` and `resume`, with a stand-in for the driver's checkpoint calls: see support/checkpoint_driver.cpp."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from helpers import CUDUMP, MOCK_DRIVER, PROGRAMS, assert_error, background, cudump, execute
from scripts import usual_python, write_script

DRIVER = PROGRAMS / "checkpoints/libnvidia-ml.so.1"
RUNNING, LOCKED, HELD = "0", "1", "2"
GIB = 1 << 30
SHORTEST_HANG = 1


def ask(command, subject, *options, status=0):
    return cudump(command, subject, "--driver", DRIVER, *options, status=status)


def state(pid):
    return Path(f"state-{pid}").read_text()


def steps():
    return [line.split()[0] for line in Path("steps").read_text().splitlines()] if Path("steps").exists() else []


def set_gpu(free, used, processes=None):
    Path("gpu").write_text(f"{free} {used}\n" + "".join(f"{pid} {size}\n" for pid, size in (processes or {}).items()))


def start_using_cuda(pids):
    for pid in pids:
        Path(f"state-{pid}").write_text(RUNNING)
    set_gpu(70 * GIB, len(pids) << 20, dict.fromkeys(pids, 1 << 20))


@pytest.fixture
def pid():
    with subprocess.Popen(["sleep", "100"]) as process:
        start_using_cuda([process.pid])
        yield process.pid
        cudump("resume", process.pid, "--driver", DRIVER, "--force", status=None)
        process.kill()


@contextlib.contextmanager
def traced_pair():
    both = f'"{PROGRAMS}/variations" hang & "{PROGRAMS}/variations" hang; wait'
    with background("run", "--sim", "-o", "trace", "--", "sh", "-c", both, stderr=subprocess.DEVNULL) as run:
        assert [run.stdout.readline() for _ in range(2)] == ["hanging\n"] * 2
        pids = [json.loads(line)["pid"] for line in cudump("show", "trace", "--about").stdout.splitlines()]
        start_using_cuda(pids)
        yield pids


def test_hold_and_resume(pid):
    assert ask("hold", pid).stdout == f"Process {pid} is held, and has given back 1.0 MiB of GPU memory.\n"
    assert (state(pid), Path("timeout").read_text()) == (HELD, "30000")
    assert "held already" in ask("hold", pid).stdout
    assert ask("resume", pid).stdout == f"Process {pid} is running again.\n"
    assert "running already" in ask("resume", pid).stdout
    assert steps() == ["lock", "checkpoint", "restore", "unlock"]


@pytest.mark.unsanitized
def test_all_processes_of_a_trace_are_locked_before_any_is_saved():
    with traced_pair() as pids:
        ask("hold", "trace")
        assert [state(pid) for pid in pids] == [HELD, HELD]
        assert cudump("stats", "trace").stderr.count("is held until cudump resume") == 2
        ask("resume", "trace")
    assert steps() == [step for step in ("lock", "checkpoint", "restore", "unlock") for _ in pids]
    cudump("pack", "trace")
    assert cudump("stats", "trace.zip").stderr.count("was held for") == 2
    events = json.loads(cudump("export", "trace").stdout)["traceEvents"]
    assert len([event for event in events if event["name"] == "held" and event["dur"] > 0]) == 2


@pytest.mark.unsanitized
def test_a_pid_leads_to_its_trace():
    with traced_pair() as (first, second):
        ask("hold", first)
        assert state(second) == RUNNING
        ask("resume", "trace")
        assert f"process {first} was held for" in cudump("stats", "trace").stderr


@pytest.mark.parametrize("is_held", [True, False])
def test_the_time_that_a_process_is_held_for_is_no_hang(is_held):
    script = "\ncuda.start()\ncuda.launch('fill', cuda.allocate(64))\nprint(flush=True)\ncuda.synchronize()"
    variables = write_script(script) | {"CUDUMP_SIM_STALL": "fill:1:0"}
    stalled = os.environ | {name: str(value) for name, value in variables.items()}
    with background("run", "--sim", "-o", "trace", "--", usual_python(), "-S", "job.py", env=stalled) as run:
        run.stdout.readline()
        pid = json.loads(cudump("show", "trace", "--about").stdout)["pid"]
        start_using_cuda([pid])
        if is_held:
            ask("hold", pid)
        time.sleep(SHORTEST_HANG + 0.5)
        assert json.loads(cudump("why", "trace", "--json", status=None).stdout)["cause"] == (
            None if is_held else "hang"
        )
        ask("resume", pid)


@pytest.mark.unsanitized
def test_if_one_process_cannot_be_saved_all_run_on():
    with traced_pair() as pids:
        Path(f"fail-checkpoint-{pids[1]}").write_text("801")
        assert_error(ask("hold", "trace", status=2), f"cannot save the memory of process {pids[1]}", "nothing is held")
        assert [state(pid) for pid in pids] == [RUNNING, RUNNING]
        assert "is held" not in cudump("stats", "trace").stderr


@pytest.mark.unsanitized
def test_a_worker_with_no_gpu_is_passed_over():
    with traced_pair() as (first, second):
        Path(f"state-{second}").unlink()
        assert f"process {second} does not seem to use CUDA" in ask("hold", "trace").stderr
        assert state(first) == HELD
        ask("resume", "trace")


def test_a_timeout_leaves_the_process_running(pid):
    Path("fail-lock").write_text("600")
    assert_error(ask("hold", pid, "--timeout", 2, status=2), "within the --timeout of 2 s", "nothing is held")
    assert (state(pid), Path("timeout").read_text()) == (RUNNING, "2000")


@pytest.mark.parametrize("is_listed", [True, False])
def test_the_hosts_memory_is_checked_first(pid, is_listed):
    set_gpu(0, 1 << 50, {pid: 1 << 50} if is_listed else {})
    assert_error(ask("hold", pid, status=2), "the host has", "--force")
    assert steps() == []
    ask("hold", pid, "--force")
    assert state(pid) == HELD


def test_other_programs_memory_does_not_count(pid):
    set_gpu(0, 1 << 50, {pid: 1 << 20, 1: 1 << 50})
    ask("hold", pid)


def test_a_gpu_that_is_now_full_leaves_the_process_held(pid):
    ask("hold", pid)
    set_gpu(1 << 19, 80 * GIB)
    assert_error(ask("resume", pid, status=2), "GPU 0 has 512.0 KiB free, and 1.0 MiB must go back", "tried again")
    Path("fail-restore").write_text("2")
    assert_error(ask("resume", pid, "--force", status=2), "too little free memory", "tried again")
    assert state(pid) == HELD
    Path("fail-restore").unlink()
    set_gpu(GIB, 0)
    ask("resume", pid)
    assert state(pid) == RUNNING


@pytest.mark.parametrize("step", ["lock", "checkpoint"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interrupted_hold_leaves_a_way_back(pid, step, number):
    Path(f"slow-{step}").touch()
    with background("hold", pid, "--driver", DRIVER, stderr=subprocess.PIPE) as holding:
        while not Path(f"in-{step}").exists() and holding.poll() is None:
            time.sleep(0.01)
        holding.send_signal(number)
        Path(f"slow-{step}").unlink()
        message = holding.communicate()[1]
    if number == signal.SIGKILL:
        ask("resume", pid)
    else:
        assert (holding.returncode, message) == (2, "cudump: interrupted; nothing is held\n")
    assert state(pid) == RUNNING


def test_a_process_that_was_left_locked_can_be_held(pid):
    Path(f"state-{pid}").write_text(LOCKED)
    ask("hold", pid)
    assert steps() == ["checkpoint"]


def test_what_cannot_be_held_is_named(pid):
    assert_error(cudump("hold", pid, "--driver", MOCK_DRIVER, status=2), "too old")
    assert_error(ask("hold", 4_000_000, status=2), "there is no process 4000000")
    assert_error(ask("hold", 0, status=2), "there is no process 0")
    assert_error(ask("hold", os.getpid(), status=2), "does not seem to use CUDA")
    assert_error(ask("hold", pid, "--timeout", 0, status=2), "--timeout takes 1 to")
    assert_error(ask("hold", "nowhere", status=2), "nowhere")
    cudump("run", "--sim", "-o", "trace", "--", PROGRAMS / "allocate")
    assert_error(ask("hold", "trace", status=2), "no process that is running")
    os.kill(pid, signal.SIGSTOP)
    os.waitid(os.P_PID, pid, os.WSTOPPED)
    assert_error(ask("hold", pid, status=2), "is stopped")
    assert steps() == []


@pytest.mark.unsanitized
def test_another_users_process_is_refused():
    if os.getuid() != 0:
        return assert_error(ask("hold", 1, status=2), "belongs to another user")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        copy = shutil.copy(CUDUMP, folder)
        assert_error(execute(copy, "hold", os.getpid(), status=2, user="nobody", cwd=folder), "belongs to another user")
