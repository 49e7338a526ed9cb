"""Random scripts for tests/programs/interpret.cpp."""

import copy
import itertools
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

# For each word, its function and what its numbers are: a kind, and the path by which a report names it.
CALLS = {
    "alloc": ("cuMemAlloc_v2", "new:dptr size:bytesize"),
    "try_alloc": ("cuMemAlloc_v2", "new:dptr huge:bytesize"),
    "stream": ("cuStreamCreate", "new:phStream"),
    "event": ("cuEventCreate", "new:phEvent"),
    "free": ("cuMemFree_v2", "old:dptr"),
    "destroy_stream": ("cuStreamDestroy_v2", "old:hStream"),
    "destroy_event": ("cuEventDestroy_v2", "old:hEvent"),
    "record": ("cuEventRecord", "own_event:hEvent stream:hStream"),
    "wait": ("cuStreamWaitEvent", "stream:hStream event:hEvent"),
    "sync": ("cuStreamSynchronize", "stream:hStream"),
    "copy": (
        "cuMemcpyDtoDAsync_v2",
        "alloc:dstDevice offset:dstDevice alloc:srcDevice offset:srcDevice number:ByteCount stream:hStream",
    ),
    "set": ("cuMemsetD32Async", "alloc:dstDevice offset:dstDevice number:ui stream:hStream"),
    "upload": ("cuMemcpyHtoD_v2", "alloc:dstDevice offset:dstDevice number:ByteCount"),
    "launch": (
        "cuLaunchKernel",
        "kernel:f number:gridDimX stream:hStream number:kernelParams[0] "
        "alloc:kernelParams[1] offset:kernelParams[1] alloc:kernelParams[2] offset:kernelParams[2]",
    ),
    "poll_stream": (None, "stream:hStream"),
    "poll_event": (None, "event:hEvent"),
}
DESTROYERS = {"alloc": "free", "stream": "destroy_stream", "event": "destroy_event"}
# A thread records only events of its own: otherwise what a wait means would depend on a race.
OBJECTS = [*DESTROYERS, "own_event"]
WORK = ["launch", "launch", "launch", "copy", "set", "upload", "record", "wait", "sync"]
# Few values, so that many calls and objects look alike. No change plants one of these.
VALUES = {"size": [4096, 4096, 4096, 8192], "offset": [0, 0, 256], "number": [16, 32, 64], "kernel": [0, 1, 2]}
HUGE = 1 << 30

Scope = dict[str, list[int]]


def operands(word: str) -> list[list[str]]:
    return [operand.split(":") for operand in CALLS[word][1].split()]


@dataclass
class Statement:
    word: str
    numbers: list[int]
    scope: Scope  # the slots that it may use
    body: list["Statement"] | None = None


def script_of(block: list[Statement]) -> str:
    return "".join(
        " ".join([statement.word, *map(str, statement.numbers)])
        + ("\n" if statement.body is None else f"\n{script_of(statement.body)}end\n")
        for statement in block
    )


@dataclass
class Site:
    block: list[Statement]
    index: int
    times: int  # how often it runs

    @property
    def statement(self) -> Statement:
        return self.block[self.index]


def sites(block: list[Statement], times: int = 1) -> Iterator[Site]:
    for index, statement in enumerate(block):
        if statement.body is None:
            yield Site(block, index, times)
        else:
            yield from sites(statement.body, times * (statement.numbers[0] if statement.word == "repeat" else 1))


def unrolled(block: list[Statement]) -> Iterator[Statement]:
    """The calls in their order, with one job after another."""
    for statement in block:
        if statement.body is None:
            yield statement
        else:
            for _ in range(statement.numbers[0] if statement.word == "repeat" else 1):
                yield from unrolled(statement.body)


def calls_of(block: list[Statement]) -> Counter[str]:
    """How often each function is called, apart from polls."""
    return Counter(CALLS[statement.word][0] for statement in unrolled(block) if CALLS[statement.word][0])


class Program:
    def __init__(self, seed: int, threading: str):
        self.random = random.Random(seed)
        self.slots = itertools.count()
        self.threading = threading
        self.last_steps: Statement | None = None
        self.block = self.with_objects({kind: [] for kind in OBJECTS}, depth=0)
        # Another result needs a call that can fail.
        site = self.random.choice([site for site in sites(self.block) if site.times == 1])
        site.block.insert(site.index, Statement("try_alloc", [next(self.slots), HUGE], site.statement.scope))

    def call(self, word: str, scope: Scope) -> Statement:
        choices = VALUES | scope
        if word == "record" and not scope["own_event"]:
            word = "wait"
        kinds = [kind for kind, _ in operands(word)]
        return Statement(
            word, [next(self.slots) if k == "new" else self.random.choice(choices[k]) for k in kinds], scope
        )

    def with_objects(self, outer: Scope, depth: int) -> list[Statement]:
        """Makes objects, works with them and those around, and destroys them."""
        fewest, most = (2, 6) if depth == 0 else (0, 2)
        made = [self.call(kind, outer) for kind in DESTROYERS for _ in range(self.random.randint(fewest, most))]
        scope = {kind: outer[kind] + [new.numbers[0] for new in made if kind.endswith(new.word)] for kind in outer}
        work = self.work(scope, depth)
        if depth == 0:
            work += [self.call("launch", scope), *self.jobs(scope), *self.work(scope, depth)]
        ends = [Statement(DESTROYERS[new.word], new.numbers[:1], outer) for new in made]
        self.random.shuffle(ends)
        return made + work + ends

    def work(self, scope: Scope, depth: int) -> list[Statement]:
        block = []
        for _ in range(self.random.randint(2, 12 if depth == 0 else 5)):
            luck = self.random.random()
            if luck < 0.15 and depth < 2:
                block.append(
                    Statement("repeat", [self.random.randint(2, 9)], scope, self.with_objects(scope, depth + 1))
                )
            else:
                block.append(
                    self.call(self.random.choice(["poll_stream", "poll_event"] if luck > 0.85 else WORK), scope)
                )
        return block

    def jobs(self, scope: Scope) -> list[Statement]:
        if self.threading == "single":
            return []
        word = "threads" if self.threading == "threads" else "pool"
        jobs: list[Statement] = []
        for _ in range(self.random.randint(2, 4) if word == "threads" else self.random.randint(4, 10)):
            is_twin = jobs and self.random.random() < 0.3
            body = self.twin(jobs[-1].body, {}) if is_twin else self.with_objects(scope | {"own_event": []}, depth=1)
            jobs.append(Statement("job", [], scope, body))
        return [Statement(word, [self.random.randint(2, 4), int(self.threading == "pool_with_caller")], scope, jobs)]

    def twin(self, block: list[Statement], renamed: dict[int, int]) -> list[Statement]:
        """The same calls, with objects of their own."""
        twins = []
        for statement in block:
            if statement.word in DESTROYERS:
                renamed[statement.numbers[0]] = next(self.slots)
            scope = {kind: [renamed.get(slot, slot) for slot in slots] for kind, slots in statement.scope.items()}
            if statement.body is not None:
                twins.append(Statement(statement.word, statement.numbers, scope, self.twin(statement.body, renamed)))
                continue
            pairs = zip(operands(statement.word), statement.numbers, strict=True)
            numbers = [number if kind in VALUES else renamed.get(number, number) for (kind, _), number in pairs]
            twins.append(Statement(statement.word, numbers, scope))
        return twins

    def make_objects_in_pool(self) -> None:
        """Each of the outermost objects then comes from a job of its own, and other threads use it."""
        made = list(itertools.takewhile(lambda statement: statement.word in DESTROYERS, self.block))
        jobs = [Statement("job", [], {}, [statement]) for statement in made]
        self.block[: len(made)] = [Statement("pool", [3, 0], {}, jobs)]

    def add_steps(self) -> None:
        """Adds a training loop, with one of its steps written out. `last_steps` is the loop behind that one."""
        scope = next(statement.scope for statement in self.block if statement.word == "launch")
        step = [self.call("launch", scope), *self.with_objects(scope, depth=2), self.call("sync", scope)]
        first_steps = Statement("repeat", [self.random.randint(1, 10)], scope, copy.deepcopy(step))
        self.last_steps = Statement("repeat", [self.random.randint(8, 16)], scope, copy.deepcopy(step))
        end = next(index for index, statement in enumerate(self.block) if statement.word in DESTROYERS.values())
        self.block[end:end] = [first_steps, *step, self.last_steps]
