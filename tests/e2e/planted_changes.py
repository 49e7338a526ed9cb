"""Changes to plant in a random program, and what a diff must then say."""

import copy
from dataclasses import dataclass

from random_programs import CALLS, HUGE, OBJECTS, VALUES, WORK, Program, Site, Statement, operands, sites, unrolled

CHANGES = ["argument", "result", "call", "allocation", "handle", "offset"]
KINDS = {"argument": ["number", "size"], "offset": ["offset"], "handle": OBJECTS}


@dataclass
class Change:
    """Calls that both runs make, and that differ in the paths."""

    statement: Statement
    paths: list[str]
    values: tuple[int, int] | None = None  # a number or an offset, before and after
    count: int = 0
    may_count_less: bool = False  # in a loop, another event may change the ordering in some rounds only

    @property
    def function(self) -> str:
        return CALLS[self.statement.word][0]


def recordings_met(block: list[Statement]) -> list[int | None]:
    """For each wait, the place of the recording that it waits for."""
    last: dict[int, int] = {}
    met = []
    for place, statement in enumerate(unrolled(block)):
        if statement.word == "event":
            last.pop(statement.numbers[0], None)
        elif statement.word == "record":
            last[statement.numbers[0]] = place
        elif statement.word == "wait":
            met.append(last.get(statement.numbers[1]))
    return met


class Planter:
    def __init__(self, program: Program):
        self.program = program
        self.random = program.random
        self.env: dict[str, int] = {}
        self.planted: list[Change] = []
        # Two changes to one function can often be told as fewer, or as others, with equal right.
        self.taken: set[str] = set()
        self.peel_loops(program.block)

    def peel_loops(self, block: list[Statement]) -> None:
        """Writes out one round of some loops, so that a change may fall on that round alone."""
        for index, statement in reversed(list(enumerate(block))):
            if statement.body is not None and statement is not self.program.last_steps:
                self.peel_loops(statement.body)
                if statement.word == "repeat" and statement.numbers[0] > 2 and self.random.random() < 0.5:
                    before, after = copy.deepcopy(statement), copy.deepcopy(statement)
                    before.numbers = [self.random.randint(1, statement.numbers[0] - 2)]
                    after.numbers = [statement.numbers[0] - 1 - before.numbers[0]]
                    block[index : index + 1] = [before, *statement.body, after]

    def open_sites(self) -> list[Site]:
        steps = self.program.last_steps
        closed = {id(site.statement) for site in sites([steps] if steps else [])}
        return [
            site
            for site in sites(self.program.block)
            if CALLS[site.statement.word][0] not in {None, *self.taken} and id(site.statement) not in closed
        ]

    def changes(self) -> list[Change]:
        for change in self.planted:
            change.count = sum(site.times for site in sites(self.program.block) if site.statement is change.statement)
        return self.planted

    def plant_several(self) -> None:
        steps = self.program.last_steps
        more_steps = self.random.choice([-3, -1, 0, 1, 2, 5])
        steps.numbers[0] += more_steps
        # A call more in a run with steps fewer could be one of those steps' calls, changed.
        changes = CHANGES if more_steps == 0 else ["argument", "result", "handle", "offset"]
        for change in self.random.choices(changes, k=self.random.randint(2, 4)):
            self.plant(change)

    def plant(self, change: str) -> None:
        if change == "result":
            self.refuse_allocation()
        elif change == "call":
            self.insert_call()
        elif change == "allocation":
            self.insert_allocation()
        else:
            self.alter(KINDS[change])

    def refuse_allocation(self) -> None:
        for site in self.open_sites():
            if site.statement.word == "try_alloc":
                self.env["CUDUMP_SIM_MEMORY"] = HUGE // 2
                self.note(Change(site.statement, ["result", "dptr"]))

    def note(self, change: Change) -> None:
        self.planted.append(change)
        self.taken.add(change.function)

    def insert(self, site: Site, statement: Statement) -> None:
        if CALLS[statement.word][0] not in self.taken:
            site.block.insert(site.index, statement)
            self.taken.add(CALLS[statement.word][0])

    def insert_call(self) -> None:
        if places := [site for site in self.open_sites() if site.statement.word in WORK]:
            site = self.random.choice(places)
            other = self.program.call(self.random.choice(WORK), site.statement.scope)
            self.insert(site, copy.copy(site.statement) if self.random.random() < 0.3 else other)

    def insert_allocation(self) -> None:
        if places := [site for site in self.open_sites() if site.statement.word == "alloc"]:
            site = self.random.choice(places)
            self.insert(site, Statement("alloc", [next(self.program.slots), site.statement.numbers[1]], {}))

    def alter(self, kinds: list[str]) -> None:
        places = [
            (site.statement, at, kind, path)
            for site in self.open_sites()
            for at, (kind, path) in enumerate(operands(site.statement.word))
            if kind in kinds and (kind in VALUES or len(site.statement.scope[kind]) > 1)
        ]
        if not places:
            return
        statement, at, kind, path = self.random.choice(places)
        before = statement.numbers[at]
        if kind in VALUES:
            statement.numbers[at] += 4 * self.random.randint(1, 3)
            self.note(Change(statement, [path], (before, statement.numbers[at])))
            return
        ordering = recordings_met(self.program.block)
        statement.numbers[at] = self.random.choice([slot for slot in statement.scope[kind] if slot != before])
        if kind == "own_event" and recordings_met(self.program.block) == ordering:
            self.taken |= {CALLS["record"][0], CALLS["wait"][0]}  # another event, with the same ordering, is no change
        else:
            self.note(Change(statement, [path], may_count_less=kind == "own_event"))
