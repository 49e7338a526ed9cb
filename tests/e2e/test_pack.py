"""cudump pack, and reading its file."""

import json
import os
import random
import resource
import signal
import zipfile
from pathlib import Path

import pytest

from computing import capture, replay
from helpers import PROGRAMS, Trace, assert_error, background, cudump, execute, record
from jobs import on_host, run_ranks, torchrun
from segments import blocks_in, call_segments


def contents(*options):
    lines = cudump("pack", "trace", *options).stdout.splitlines()[1:]
    return dict(line.split(maxsplit=1) for line in lines if line[2] != " ")


def blobs(file="trace.zip"):
    with zipfile.ZipFile(file) as archive:
        return sorted(Path(name).name for name in archive.namelist() if "/blobs/" in name)


@pytest.mark.parametrize(
    "command",
    [["show", "--json"], ["show", "--follow"], ["stats"], ["check"], ["export"], ["modules"], ["replay", "--list"]],
)
def test_each_command_reads_the_file_as_the_folder(command):
    capture("scale")
    cudump("pack", "trace")
    from_folder, from_file = (cudump(command[0], path, *command[1:]) for path in ("trace", "trace.zip"))
    assert from_folder.stdout != ""
    assert (from_file.stdout, from_file.stderr) == (from_folder.stdout, from_folder.stderr)


def test_diff_and_replay_open_it_whatever_its_name():
    capture("scale")
    cudump("pack", "trace", "-o", "bug report")
    assert "The runs are the same" in cudump("diff", "trace", "bug report").stdout
    assert "equal bit for bit" in replay(folder="bug report").stdout
    assert Path("bug report").stat().st_mode & 0o777 == 0o600


def test_it_says_what_it_holds():
    capture("scale", CUDA_SECRET="a\x1bb")
    said = contents()
    assert said["calls"].startswith("of 1 process,")
    assert said["commands"] == f"{PROGRAMS}/computes scale"
    assert said["modules"].startswith("1 image of GPU code")
    assert said["buffers"].startswith("memory of captured launches")
    assert r"CUDA_SECRET=a\x1bb" in cudump("pack", "trace", "-o", "again.zip").stdout
    assert blobs() == sorted(os.listdir("trace/blobs"))


def test_modules_and_buffers_can_be_left_out():
    trace = capture("scale")
    image = json.loads(cudump("modules", "trace", "--json").stdout)["hash"]
    Path("trace/blobs", "0" * 32 + ".zst").write_text("what a capture that failed has left")
    assert contents("--no-buffers", "-o", "code.zip")["buffers"] == "left out"
    assert len(blobs("code.zip")) == 2
    assert image in blobs("code.zip")
    assert_error(replay(folder="code.zip", status=2), "--no-buffers")
    assert contents("--no-buffers", "--no-modules")["modules"] == "left out"
    assert len(blobs()) == 1
    assert Trace("trace.zip").lines() == trace.lines()
    assert "not in the trace" in cudump("modules", "trace.zip").stdout


def test_chosen_ranks_bring_only_their_own_modules():
    run_ranks(place=lambda rank: torchrun(rank) | {"KERNEL": f"step{rank}"})
    assert "(ranks 1-2)" in contents("--rank", "1-2")["calls"]
    assert len(blobs()) == 3
    assert {call["rank"] for call in Trace("trace.zip").calls()} == {1, 2}


def test_a_hanging_program_on_another_host():
    env = os.environ | {name: str(value) for name, value in on_host("far").items()}
    with background("run", "--sim", "-o", "trace", "--", PROGRAMS / "variations", "hang", env=env) as process:
        assert process.stdout.readline() == "hanging\n"
        assert "its calls so far are packed" in cudump("pack", "trace").stderr
        assert Trace("trace.zip").lines("--follow")[-1].endswith("UNFINISHED")


def test_unzip_gives_the_trace_and_zip_gives_a_file_that_opens():
    lines = record("variations").lines()
    cudump("pack", "trace", "-o", "report.zip")
    execute("unzip", "-q", "report.zip")
    assert Trace("report").lines() == lines
    execute("zip", "-qr", "outer.zip", "trace")
    execute("zip", "-qr", "../inner.zip", ".", cwd="trace")
    with zipfile.ZipFile("windows.zip", "w") as archive:
        archive.writestr("__MACOSX/trace/._cudump-trace", "junk")
        for path in filter(Path.is_file, Path("trace").rglob("*")):
            archive.writestr("\\".join(path.parts), path.read_bytes())
    for name in ("outer.zip", "inner.zip", "windows.zip"):
        assert Trace(name).lines() == lines


def test_files_that_are_no_trace():
    record("variations")
    record("variations", folder="other")
    cudump("pack", "trace")
    Path("cut.zip").write_bytes(Path("trace.zip").read_bytes()[:-100])
    execute("zip", "-qr", "two.zip", "trace", "other")
    execute("zip", "-qr", "-P", "word", "locked.zip", "trace")
    execute("zip", "-qr", "blobs.zip", "trace/blobs")
    causes = {"cut": "cut short", "two": "2 traces", "locked": "password", "blobs": "no cudump-trace file"}
    for name, cause in causes.items():
        assert_error(cudump("show", f"{name}.zip", status=2), name, cause)


def test_damage_that_looks_like_an_end_or_like_no_file():
    whole = record("variations").lines()
    execute("zip", "-qr0", "trace.zip", "trace")
    original = Path("trace.zip").read_bytes()
    (segment,) = call_segments()
    calls = segment.read_bytes()
    first_block = calls[: blocks_in(segment)[0].end]
    Path("zeros.zip").write_bytes(original.replace(calls, first_block.ljust(len(calls), b"\0")))
    result = Trace("zeros.zip").show()
    assert f"{segment.name} is damaged near byte {len(first_block)}" in result.stderr
    assert 0 < len(result.stdout.splitlines()) < len(whole)
    before, _, after = original.rpartition(f"/{segment.name}".encode())
    Path("renamed.zip").write_bytes(before + f"/{segment.stem}.e".encode() + after)
    assert_error(cudump("show", "renamed.zip", status=2), "index is damaged")


def test_damage_is_never_silent():
    whole = record("variations").show()
    cudump("pack", "trace")
    original = Path("trace.zip").read_bytes()
    chance = random.Random(1)
    # The schema fills the middle of the file.
    for offset in [*chance.sample(range(2500), 30), *chance.sample(range(-600, 0), 30), len(original) // 2]:
        damaged = bytearray(original)
        damaged[offset] ^= 0x55
        Path("damaged.zip").write_bytes(damaged)
        result = cudump("show", "damaged.zip", status=None)
        assert result.returncode in (0, 2)
        assert result.stdout == whole.stdout or result.stderr not in ("", whole.stderr), offset


def test_nothing_is_overwritten_or_left_half_written():
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    record("variations")
    assert_error(cudump("pack", "trace", preexec_fn=limit_files, restore_signals=False, status=2), "cannot write")
    assert os.listdir() == ["trace"]
    Path("trace.zip").write_text("mine")
    assert_error(cudump("pack", "trace/", status=2), "trace.zip", "exists")
    assert Path("trace.zip").read_text() == "mine"
