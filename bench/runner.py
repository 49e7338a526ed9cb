"""Runs a program bare, under CUPTI or under cudump, and takes medians of interleaved runs."""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.installation import Installation
from harness.process import Command, Failure, Run, Variables, run
from harness.recording import WITNESS_SOURCE
from harness.toolkit import compile_cuda, compile_cupti_tool, cuda_include
from intervals import Samples, medians

_SOURCES = Path(__file__).resolve().parent
# Starting PyTorch takes longer than the turns do, and its copies can start side by side.
ROUNDS_AT_ONCE = 4

Way = Callable[[Command], Run]


@dataclass
class Runner:
    cudump: Installation
    folder: Path
    simulated: bool
    rounds: int | None
    scale: float
    timeout: float
    baseline: Installation | None

    @cached_property
    def _call_cost(self) -> Path:
        program = self.folder / "call_cost"
        flags = ["-std=c++20", "-O2", "-pthread", f"-I{cuda_include()}"]
        run(["g++", *flags, _SOURCES / "call_cost.cpp", "-ldl", "-o", program]).checked()
        return program

    @cached_property
    def option_loop(self) -> Path:
        if self.simulated:
            raise Failure("the simulator cannot run the CUDA runtime")
        search = f"-rpath={cuda_include().parent / 'lib64'}"
        return compile_cuda(_SOURCES / "option_loop.cu", self.folder, "-cudart=shared", "-lcublas", "-Xlinker", search)

    @cached_property
    def _empty_callback(self) -> Path:
        return compile_cupti_tool(_SOURCES / "empty_callback.c", self.folder)

    @cached_property
    def _witness(self) -> Path:
        return compile_cupti_tool(WITNESS_SOURCE, self.folder)

    def scaled(self, calls: int) -> int:
        return max(1, round(calls * self.scale))

    def call_loop(self, function: str, calls: int, threads: int = 1) -> Command:
        return [self._call_cost, function, str(calls), str(threads)]

    def _run(self, command: Command, variables: Variables) -> Run:
        driver = {"LD_LIBRARY_PATH": self.cudump.simulator_folder} if self.simulated else {}
        return run(command, {**driver, **variables}, self.timeout).checked()

    def _under_cupti(self, command: Command, variables: Variables, proof: str) -> Run:
        result = self._run(command, variables)
        if proof not in result.stderr:
            raise Failure(f"the CUPTI tool did not load\n{result.stderr_tail()}")
        return result

    def bare(self, command: Command) -> Run:
        return self._run(command, {})

    def empty_callback(self, command: Command) -> Run:
        return self._under_cupti(command, {"CUDA_INJECTION64_PATH": self._empty_callback}, "CUPTI callback enabled")

    def counting_callback(self, command: Command) -> Run:
        variables: Variables = {"CUDA_INJECTION64_PATH": self._witness, "WITNESS_CALLS_ONLY": "1"}
        return self._under_cupti(command, variables, "WITNESS call")

    def preloaded(self, command: Command, variables: Variables | None = None) -> Run:
        with tempfile.TemporaryDirectory(dir=self.folder) as trace:
            result = self._run(command, {"LD_PRELOAD": self.cudump.library, "CUDUMP_DIR": trace, **(variables or {})})
            # A tracer that saw nothing, or gave up with a warning, would look fast.
            if not any(Path(trace).iterdir()) or "cudump: warning" in result.stderr:
                raise Failure(f"cudump did not record the whole run\n{result.stderr_tail()}")
            return result

    def filtered_out(self, command: Command) -> Run:
        return self.preloaded(command, {"CUDUMP_SKIP": "*"})

    def blocking(self, command: Command) -> Run:
        return self._run(command, {"CUDA_LAUNCH_BLOCKING": "1"})

    def recorded(self, command: Command, variables: Variables | None = None) -> Run:
        """Through `cudump run`, so that the time includes finishing the trace."""
        with tempfile.TemporaryDirectory(dir=self.folder) as trace:
            result = self._run(self.cudump.recording_command(Path(trace), command), variables or {})
        if "cudump: warning" in result.stderr or "no CUDA call" in result.stderr:
            raise Failure(f"cudump did not record the whole run\n{result.stderr_tail()}")
        return result

    def medians(self, cases: list[tuple[Way, Command]], figure: Callable[[Run], float], rounds: int) -> list[float]:
        return medians(self.samples(cases, figure, rounds))

    def samples(self, cases: list[tuple[Way, Command]], figure: Callable[[Run], float], rounds: int) -> Samples:
        """Each round runs every case, starting from a different one, so that drift favours none."""
        samples: list[list[float]] = [[] for _ in cases]
        for first in range(self.rounds or rounds):
            for step in range(len(cases)):
                index = (first + step) % len(cases)
                way, command = cases[index]
                samples[index].append(figure(way(command)))
        return samples

    def samples_in_turns(self, ways: list[Way], command: Command, figure: Callable[[Run], float]) -> Samples:
        """Each round starts the program once in every way, and the copies take short turns on one core.

        A host's speed drifts by more than a tracer costs, and this makes them all meet the same drift. A copy
        waits for a byte from TURN_FROM, and ends its turn with one to TURN_TO. Its first turn is a warm-up and its
        last is empty, so that none is timed while another starts or exits.
        """
        cores = sorted(os.sched_getaffinity(0))
        wanted = self.rounds or 11
        rounds: list[list[Run]] = []
        while len(rounds) < wanted:
            together = min(wanted - len(rounds), ROUNDS_AT_ONCE)
            runs = self._round_in_turns(ways * together, command, core=cores[-1 - len(rounds) % len(cores)])
            rounds += [runs[start : start + len(ways)] for start in range(0, len(runs), len(ways))]
        return [[figure(result) for result in results] for results in zip(*rounds, strict=True)]

    def _round_in_turns(self, ways: list[Way], command: Command, core: int) -> list[Run]:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.folder)))
            pipes = [folder / str(index) for index in range(len(ways))]
            for pipe in pipes:
                os.mkfifo(pipe)
            # Held open, so that no copy blocks as it opens one.
            ends = [stack.enter_context(pipe.open("r+b", buffering=0)) for pipe in pipes]
            ends[0].write(b".")
            pool = stack.enter_context(ThreadPoolExecutor(len(ways)))
            runs = [
                pool.submit(way, ["env", f"TURN_CORE={core}", f"TURN_FROM={before}", f"TURN_TO={after}", *command])
                for way, before, after in zip(ways, pipes, pipes[1:] + pipes[:1], strict=True)
            ]
            return [each.result() for each in runs]
