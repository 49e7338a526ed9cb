"""A full disk, limits of size, and traces that are cut or damaged."""

import random
import resource
import shutil
from pathlib import Path

import pytest

from helpers import CUDUMP, PROGRAMS, Trace, cudump, execute, notices, record

CALLS = 200_000


def size_of(folder="trace"):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def ordinals(trace):
    return [int(line.split("ordinal: ")[1].split(")")[0]) for line in trace.lines() if "ordinal" in line]


def warnings(text):
    return [line for line in notices(text) if "warning" in line]


def assert_stops_early(trace, stderr, cause):
    (warning,) = warnings(stderr)
    assert cause in warning
    kept = ordinals(trace)
    assert 0 < len(kept) < CALLS and kept == list(range(100, 100 + len(kept)))
    assert any("is where recording stopped" in line and cause in line for line in notices(trace.show().stderr))


def test_max_size():
    trace = record("threads", 1, CALLS, options=["--max-size", "1M"])
    assert_stops_early(trace, trace.run.stderr, "--max-size")


@pytest.mark.unsanitized
def test_max_size_counts_all_processes_and_threads():
    script = f"for run in 1 2 3; do {PROGRAMS}/threads 4 50000; done; du -sb --apparent-size trace/*/* | cut -f1"
    sizes = record("/bin/sh", "-c", script, options=["--max-size", "2M"]).run.stdout.split()
    assert 1 << 20 < sum(map(int, sizes)) <= 2 << 20


@pytest.mark.unsanitized
def test_full_disk(tmp_path):
    if execute("unshare", "-rm", "true", status=None).returncode != 0:
        pytest.skip("a small file system needs a mount namespace")
    (tmp_path / "disk").mkdir()
    run = f"{CUDUMP} run --sim -o disk/trace -- {PROGRAMS}/threads 1 {CALLS}"
    done = execute(
        "unshare", "-rm", "sh", "-c", f"mount -t tmpfs -o size=1500k none disk && {run} && cp -r disk/trace ."
    )
    assert_stops_early(Trace(), done.stderr, "No space left")


def test_a_limit_on_file_size_raises_no_signal():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    (warning,) = warnings(record("threads", 1, 1000, preexec_fn=limit).run.stderr)
    assert "File too large" in warning


def test_last_keeps_the_newest_calls():
    trace = record("threads", 1, CALLS, options=["--last", "1M"])
    kept = ordinals(trace)
    assert 10_000 < len(kept) < CALLS / 4 and kept == list(range(100 + CALLS - len(kept), 100 + CALLS))
    assert size_of() < 1.2 * (1 << 20)
    assert "--last" in trace.show().stderr and not warnings(trace.run.stderr)


@pytest.mark.parametrize("size", ["0", "12", "lots", "-5M", "1e99", "5X"])
def test_bad_size(size):
    assert "--last" in cudump("run", f"--last={size}", "--", "true", status=2).stderr


def spoil(segment, change):
    """The lines and notices of a copy of the trace in which one file is changed."""
    shutil.rmtree("copy", ignore_errors=True)
    shutil.copytree("trace", "copy")
    (Path("copy") / segment.relative_to("trace")).write_bytes(change(segment.read_bytes()))
    shown = Trace("copy").show()
    return shown.stdout.splitlines(), shown.stderr


def is_from(lines, whole):
    """Each line is one of the whole trace's, in order, or the start of one as a call in flight."""
    rest = iter(whole)
    return all(any(line == other or is_in_flight(line, other) for other in rest) for line in lines)


def is_in_flight(line, other):
    return line.endswith("UNFINISHED") and line.split("(")[0] == other.split("(")[0]


def test_cut_at_every_byte():
    whole = record("allocate").lines()
    (segment,) = Path("trace").glob("process-*/1.0")
    counts = []
    for size in range(segment.stat().st_size):
        lines, said = spoil(segment, lambda data, size=size: data[:size])
        assert lines[:-1] == whole[: len(lines)][:-1] and is_from(lines[-1:], whole[len(lines) - 1 :])
        assert "cut short" in said
        counts.append(len(lines))
    assert counts == sorted(counts) and set(counts) == set(range(len(whole) + 1))


def test_a_flipped_bit_at_every_byte_is_reported():
    whole = record("allocate").lines()
    (segment,) = Path("trace").glob("process-*/1.0")
    for at in range(segment.stat().st_size):
        lines, said = spoil(segment, lambda data, at=at: data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
        assert is_from(lines, whole) and ("damaged" in said or "cut short" in said)


def test_large_traces_cut_overwritten_or_zeroed():
    whole = record("threads", 1, 20_000).lines()
    chance = random.Random(1)
    segments = [path for path in Path("trace").glob("process-*/2.*") if path.stat().st_size > 1000]
    assert {path.read_bytes()[:8] for path in segments} == {b"CUDUMPr1", b"CUDUMPz1"}
    for segment in segments:
        at = chance.randrange(100, segment.stat().st_size - 200)
        for middle in (None, bytes(64), chance.randbytes(64)):
            lines, said = spoil(
                segment, lambda data, at=at, new=middle: data[:at] + (new + data[at + 64 :] if new else b"")
            )
            assert len(lines) < len(whole) and is_from(lines, whole)
            assert "damaged" in said or "cut short" in said
