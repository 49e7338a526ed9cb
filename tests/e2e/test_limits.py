"""A full disk, limits of size, and traces that are cut or damaged."""

import random
import resource
import shutil
from pathlib import Path

import pytest

from helpers import CUDUMP, PROGRAMS, Trace, cudump, execute, notices, preloaded, record
from segments import blocks_in, blocks_of, buffers, call_segments, flipped, size_of

CALLS = 2_000_000  # some 8 MB once packed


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
    # While the buffer of a process that has ended is packed, its calls are on the disk twice.
    # The status of ls would not do: it fails when one of several has just gone.
    wait_for_packing = "while ls trace/*/buffer 2>/dev/null | grep -q .; do sleep 0.01; done"
    sizes = "du -sb --apparent-size trace/*/* | cut -f1"
    script = f"for run in 1 2 3; do {PROGRAMS}/threads 4 100000; done; {wait_for_packing}; {sizes}"
    run = record("/bin/sh", "-c", script, options=["--max-size", "2M"]).run
    assert "has reached --max-size" in run.stderr
    assert 1 << 20 < sum(map(int, run.stdout.split())) <= 2 << 20


@pytest.mark.unsanitized
def test_program_does_not_wait_for_room_that_cannot_come():
    count_sleeps = ["/usr/bin/time", "--format=%w", "--output=sleeps"]
    run = record(*count_sleeps, PROGRAMS / "threads", 1, CALLS, options=["--max-size", "1M"]).run
    assert "has reached --max-size" in run.stderr
    assert int(Path("sleeps").read_text()) < 1000  # each wait for `run` sleeps 2,000 times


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
    assert size_of(Path("trace").rglob("*")) < 1.2 * (1 << 20)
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


# One block, and several.
# Each byte takes a process, which is slow to start under a sanitizer.
SMALL_RUNS = pytest.mark.parametrize(
    "command", [["allocate"], pytest.param(["loops", "9e"], marks=pytest.mark.unsanitized)], ids=" ".join
)


@SMALL_RUNS
def test_cut_at_every_byte(command):
    whole = record(*command).lines()
    (segment,) = call_segments()
    blocks = blocks_in(segment)
    assert sum(block.records for block in blocks) == len(whole)
    untold = []
    for size in range(segment.stat().st_size):
        lines, said = spoil(segment, lambda data, size=size: data[:size])
        assert lines == whole[: sum(block.records for block in blocks if block.end <= size)]
        if "cut short" not in said:
            untold.append((size, notices(said)[-1]))
    assert untold == []


@SMALL_RUNS
def test_a_flipped_bit_at_every_byte_is_reported_or_harmless(command):
    whole = record(*command).lines()
    (segment,) = call_segments()
    untold = []
    for at in range(segment.stat().st_size):
        lines, said = spoil(segment, lambda data, at=at: flipped(data, at))
        assert is_from(lines, whole)
        # A zstd frame has a few bits that mean nothing.
        if lines != whole and "damaged" not in said and "cut short" not in said:
            untold.append((at, len(lines)))
    assert untold == []


def assert_harm_is_reported(file, at, whole, chance):
    for middle in (None, bytes(64), chance.randbytes(64)):
        lines, said = spoil(file, lambda data, new=middle: data[:at] + (new + data[at + 64 :] if new else b""))
        assert len(lines) < len(whole) and is_from(lines, whole)
        assert "damaged" in said or "cut short" in said


def test_large_traces_cut_overwritten_or_zeroed():
    whole = record("threads", 1, 20_000).lines()
    chance = random.Random(1)
    blocks = [block for block in blocks_of(lane=2) if block.end - block.start > 1000]
    assert len(blocks) > 1
    for block in blocks:
        assert_harm_is_reported(block.segment, chance.randrange(block.start, block.end - 200), whole, chance)


def test_calls_that_are_not_packed_yet_cut_overwritten_or_zeroed():
    preloaded(PROGRAMS / "threads", 1, 20_000, env={"CUDUMP_DIR": "trace"})
    whole = Trace().lines()
    chance = random.Random(1)
    (buffer,) = buffers()
    # The newest calls fill the middle of it.
    size = buffer.stat().st_size
    assert_harm_is_reported(buffer, chance.randrange(size // 2, size * 2 // 3), whole, chance)
