"""The measures. Each yields rows of the table."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.process import Command, Failure, Run, Variables
from harness.recording import why_unavailable, workload_command
from intervals import medians, ratio, with_interval
from runner import Runner, Way

CHEAPEST_CALL = "cuCtxGetCurrent"


class Row(NamedTuple):
    measure: str
    bare: float | None
    cupti: float | None
    cudump: float
    comparison: str


def _nanoseconds(run: Run) -> float:
    return float(run.value("ns_per_call"))


def _share_of_cuptis(bare: float, cudump: float, cupti: float) -> float:
    return ratio(cudump - bare, cupti - bare)


def _torch_workload(runner: Runner, name: str) -> Command:
    if reason := "the simulator runs no kernels" if runner.simulated else why_unavailable(name):
        raise Failure(f"cannot run {name}: {reason}")
    return workload_command(name, runner.folder)


def _beside_cupti(
    runner: Runner, title: str, command: Command, callback: Way, figure: Callable[[Run], float]
) -> Iterator[Row]:
    ways: list[Way] = [runner.bare, runner.recorded, runner.preloaded, *([] if runner.simulated else [callback])]
    names = ["", ", with `LD_PRELOAD` alone"]
    if runner.baseline:
        ways.insert(3, partial(runner.preloaded, variables={"LD_PRELOAD": runner.baseline.library}))
        names.append(", under the baseline")
    bare, *others = runner.samples_in_turns(ways, command, figure)
    under_cupti = others[len(names) :]
    for how, traced in zip(names, others, strict=False):
        samples = [bare, traced, *under_cupti]
        comparison = "adds " + with_interval(samples[:2], lambda without, under: under - without)
        if under_cupti:
            comparison += f", {with_interval(samples, _share_of_cuptis)} of what CUPTI adds"
        untraced, cudump, *cupti = medians(samples)
        yield Row(title + how, untraced, cupti[0] if cupti else None, cudump, comparison)


def _call_cost(runner: Runner, function: str, calls: int) -> Iterator[Row]:
    calls = runner.scaled(calls)
    title = f"`{function}`, ns a call over {calls:,}"
    return _beside_cupti(runner, title, runner.call_loop(function, calls), runner.empty_callback, _nanoseconds)


def calls(runner: Runner) -> Iterator[Row]:
    """two queries, bare, under an empty CUPTI callback and under cudump"""
    yield from _call_cost(runner, CHEAPEST_CALL, 2_000_000)
    yield from _call_cost(runner, "cuEventQuery", 1_000_000)


def launches(runner: Runner) -> Iterator[Row]:
    """the same for a launch, whose cost is so near the noise that it needs many rounds"""
    yield from _call_cost(runner, "cuLaunchKernel", 100_000)


def sustained(runner: Runner) -> Iterator[Row]:
    """a query over 50 million calls, so that writing the trace out counts"""
    yield from _call_cost(runner, CHEAPEST_CALL, 50_000_000)


def launch_bound(runner: Runner) -> Iterator[Row]:
    """PyTorch launching tiny kernels, beside a CUPTI callback that only counts"""
    _torch_workload(runner, "torch_launch_bound")
    command: Command = [sys.executable, Path(__file__).with_name("launch_bound_loop.py")]
    title = "`torch_launch_bound.py`, µs an operation"
    return _beside_cupti(runner, title, command, runner.counting_callback, lambda run: float(run.value("us_per_op")))


def diagnosis(runner: Runner) -> Iterator[Row]:
    """that loop with no Python lines, with 4 frames and with 30, and with breadcrumbs"""
    _torch_workload(runner, "torch_launch_bound")
    command: Command = [sys.executable, Path(__file__).with_name("launch_bound_loop.py")]
    choices: list[Variables] = [{"CUDUMP_NO_PYTHON": "1"}, {}, {"FRAMES": "30"}, {"CUDUMP_BREADCRUMBS": "1"}]
    ways: list[Way] = [runner.bare, runner.counting_callback, runner.blocking]
    ways += [partial(runner.recorded, variables=choice) for choice in choices]
    samples = runner.samples_in_turns(ways, command, lambda run: 1000 * float(run.value("us_per_op")))
    bare, cupti, blocking, no_lines, lines, deep, crumbs = samples
    for title, traced in (("No Python lines", no_lines), ("4 frames", lines), ("30 frames", deep)):
        comparison = f"{with_interval([bare, traced, cupti], _share_of_cuptis)} of what CUPTI adds"
        if traced is not no_lines:
            comparison += "; lines add " + with_interval([no_lines, traced], lambda without, under: under - without)
        untraced, under_cupti, cudump = medians([bare, cupti, traced])
        yield Row(f"{title}, ns an operation", untraced, under_cupti, cudump, comparison)
    untraced, blocked, cudump = medians([bare, blocking, crumbs])
    share = with_interval([bare, crumbs, blocking], _share_of_cuptis)
    comparison = f"{share} of what CUDA_LAUNCH_BLOCKING adds, which takes {blocked:,.0f}"
    yield Row("`--breadcrumbs`, ns an operation", untraced, None, cudump, comparison)


def tensors(runner: Runner) -> Iterator[Row]:
    """a tensor's birth or death, without its Python stack"""
    command = runner.call_loop("tensor", runner.scaled(2_000_000))
    samples = runner.samples_in_turns([runner.bare, runner.recorded], command, _nanoseconds)
    bare, cudump = medians(samples)
    yield Row("A tensor's event, ns", bare, None, cudump, "adds " + with_interval(samples, lambda a, b: b - a))


def scans(runner: Runner) -> Iterator[Row]:
    """a training step of a transformer, with checksums and with the search for NaNs"""
    _torch_workload(runner, "torch_train")
    script = Path(__file__).resolve().parent.parent / "tests/gpu/tensors/mixed_training.py"
    command: Command = [sys.executable, script, "width=768", "layers=12", "length=1024", "steps=16"]
    choices = {"--checksums": "CUDUMP_CHECKSUMS", "--find-nan": "CUDUMP_FIND_NAN"}
    reserved: list[int] = []

    def milliseconds(run: Run) -> float:
        reserved.append(int(run.value("reserved")))
        return float(run.value("step_ms"))

    ways: list[Way] = [runner.bare, *(partial(runner.recorded, variables={name: "1"}) for name in choices.values())]
    bare, *others = runner.samples([(way, command) for way in ways], milliseconds, rounds=3)
    for option, scanned in zip(choices, others, strict=True):
        title = f"`{option}`, ms a step with {min(reserved) / 1e9:.1f} GB reserved"
        untraced, cudump = medians([bare, scanned])
        yield Row(title, untraced, None, cudump, with_interval([scanned, bare], ratio) + " times")


def filtered(runner: Runner) -> Iterator[Row]:
    """a call that CUDUMP_SKIP leaves out"""
    command = runner.call_loop(CHEAPEST_CALL, runner.scaled(10_000_000))
    bare, cudump = runner.medians([(runner.bare, command), (runner.filtered_out, command)], _nanoseconds, rounds=3)
    yield Row(f"`{CHEAPEST_CALL}` filtered out, ns a call", bare, None, cudump, f"adds {cudump - bare:.1f} ns")


def threads(runner: Runner) -> Iterator[Row]:
    """eight threads calling at once, against one"""
    ways: list[Way] = [runner.bare, runner.preloaded]
    commands = [runner.call_loop(CHEAPEST_CALL, runner.scaled(2_000_000), count) for count in (1, 8)]
    cases = [(way, command) for command in commands for way in ways]
    bare_one, one, bare_eight, eight = runner.medians(cases, _nanoseconds, rounds=3)
    yield Row(f"`{CHEAPEST_CALL}`, ns a call, 1 thread", bare_one, None, one, "")
    yield Row(f"`{CHEAPEST_CALL}`, ns a call, 8 threads", bare_eight, None, eight, f"{eight / one:.2f} times 1 thread")


def train(runner: Runner) -> Iterator[Row]:
    """a whole PyTorch training run under `cudump run`, start-up included"""
    command = _torch_workload(runner, "torch_train")
    bare, cudump = runner.medians(
        [(runner.bare, command), (runner.recorded, command)], lambda run: run.seconds, rounds=3
    )
    yield Row("`torch_train.py`, seconds in all", bare, None, cudump, f"{cudump / bare - 1:+.1%}")


def _size_without_modules(trace: Path) -> int:
    return sum(file.stat().st_size for file in trace.glob("process-*/*"))


def size(runner: Runner) -> Iterator[Row]:
    """bytes a call on disk in the last moment of a minute's training, and the wait once it has ended"""
    _torch_workload(runner, "torch_train")
    training: Command = [sys.executable, Path(__file__).with_name("training_loop.py"), f"{runner.scaled(60)}s"]
    with tempfile.TemporaryDirectory(dir=runner.folder) as folder:
        trace = Path(folder)
        # The shell says when the program has ended.
        command = runner.cudump.recording_command(trace, ["sh", "-c", '"$@"; echo ended', "sh", *training])
        with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True) as run:
            for line in run.stdout or ():
                if line.startswith("RESULT"):
                    during = _size_without_modules(trace)
                ended = time.perf_counter()
        wait = time.perf_counter() - ended
        count = runner.cudump.count_calls(trace).total()
        finished = _size_without_modules(trace)
    for when, total in (("during training", during), ("afterwards", finished)):
        yield Row(f"Bytes a call {when}", None, None, total / count, f"{total:,} bytes, {count:,} calls")
    yield Row("Seconds from the program's end to `run`'s", None, None, wait, "")


def memory(runner: Runner) -> Iterator[Row]:
    """peak resident memory at 1 and at 100 million calls"""
    ways: list[Way] = [runner.bare, runner.preloaded]
    for count in map(runner.scaled, (1_000_000, 100_000_000)):
        cases = [(way, runner.call_loop(CHEAPEST_CALL, count)) for way in ways]
        bare, cudump = runner.medians(cases, lambda run: int(run.value("peak_resident_kib")) / 1024, rounds=1)
        yield Row(f"Peak resident MiB, {count:,} calls", bare, None, cudump, f"adds {cudump - bare:.1f} MiB")


def options(runner: Runner) -> Iterator[Row]:
    """what each opt-in part adds to a recording without it"""
    loops: dict[str, tuple[str, int, list[Variables]]] = {
        "launch": (
            "A runtime launch",
            50_000,
            [
                {"CUDUMP_API": "runtime"},
                {"CUDUMP_STACKS": "failed"},
                {"CUDUMP_STACKS": "cuLaunchKernel*"},
                {"CUDUMP_GPU_TIMES": "1"},
            ],
        ),
        "saxpy": ("`cublasSaxpy`", 50_000, [{"CUDUMP_API": "cublas"}]),
        "range": ("An NVTX range", 500_000, [{"CUDUMP_NVTX": "1"}]),
    }
    for loop, (title, count, choices) in loops.items():
        command: Command = [runner.option_loop, loop, str(runner.scaled(count))]
        ways: list[Way] = [
            runner.bare,
            runner.preloaded,
            *(partial(runner.preloaded, variables=choice) for choice in choices),
        ]
        bare, plain, *figures = runner.medians([(way, command) for way in ways], _nanoseconds, rounds=3)
        yield Row(f"{title}, ns, with no option", bare, None, plain, f"adds {plain - bare:.0f} ns")
        for choice, figure in zip(choices, figures, strict=True):
            ((variable, value),) = choice.items()
            yield Row(
                f"{title}, ns, with `{variable}={value}`", bare, None, figure, f"adds {figure - plain:.0f} ns more"
            )


MEASURES: dict[str, Callable[[Runner], Iterator[Row]]] = {
    measure.__name__: measure
    for measure in (
        calls,
        launches,
        sustained,
        launch_bound,
        diagnosis,
        tensors,
        scans,
        filtered,
        threads,
        train,
        size,
        memory,
        options,
    )
}
