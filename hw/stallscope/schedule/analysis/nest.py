"""Assigns a process's code to pipelines.

Each innermost loop, a *leaf* of the loop tree, becomes one pipeline, and has that pipeline's number. The code between
loops forms *segments*. One outside a leaf is a prologue, predicated on a leaf's first step, or an epilogue, on its
last. A *run* of a loop is all its trips from one entry to the exit.
"""

import enum
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from stallscope.design.compiler import Compiler
from stallscope.design.errors import Source
from stallscope.design.expressions import Expressions
from stallscope.design.processes import Receive, Role
from stallscope.design.resources import Array
from stallscope.design.statements import (
    Carry,
    Effect,
    Fence,
    Fenced,
    Load,
    Loop,
    Statement,
    Store,
    inputs_of,
    outputs_of,
    walk,
)
from stallscope.design.values import Op, Value, reachable

from .indices import Indices


class Side(enum.Enum):
    BEFORE = "before"
    AFTER = "after"


Cuts = frozenset[tuple[Loop, Side]]
"""The code on that side of each of these loops gets a pipeline of its own."""


@dataclass(eq=False)
class Level:
    """A loop, or the kernel's body."""

    loop: Loop
    parent: "Level | None"
    leaves: range = range(0)
    """The numbers of the pipelines inside it."""
    children: list["Level"] = field(default_factory=list)

    @cached_property
    def path(self) -> list["Level"]:
        """The loops around this one and then itself, outermost first. The kernel's body is left out."""
        return [*self.parent.path, self] if self.parent else []

    @property
    def exact_trips(self) -> int | None:
        """The number of trips, if that is the same in every run that makes any."""
        counter = self.loop.counter
        return counter.most_trips if counter and counter.is_fixed else None


@dataclass(eq=False)
class Segment:
    """The code up to the next loop, or to the end of its level."""

    level: Level
    effects: list[Effect] = field(default_factory=list)
    before: Level | None = None
    """It is this loop's prologue or, with none, part of the last step of its level's trip."""

    @property
    def leaf(self) -> int:
        return self.before.leaves[0] if self.before else self.level.leaves[-1]


class Nest:
    def __init__(
        self,
        body: tuple[Statement, ...],
        where: Source,
        compiler: Compiler,
        indices: Indices,
        shared: Mapping[Array, Array],
        cuts: Cuts,
    ) -> None:
        self.compiler, self.indices = compiler, indices
        self.shared = shared
        """For each array that has copies, or that other processes use too, the RAM that holds it."""
        self._constants = Expressions()
        self._cuts = cuts
        self.segments: list[Segment] = []
        self.leaves: list[Level] = []
        self.carries: dict[Value, tuple[Level, Carry]] = {}
        """Each carry and its loop, under both its `current` and its `result`."""
        self._homes: dict[Value, int] = {}
        """The position of the segment that computes each value."""
        self._uses: list[tuple[Value, int]] = []

        if not any(isinstance(statement, Loop) for statement in body):
            body = (*body, self._single_trip((), where))
        self._add(self._single_trip(body, where), None)
        self._positions = {segment: position for position, segment in enumerate(self.segments)}

        values = reachable(value for value, _ in self._uses)
        for value in values:
            if value.op is not Op.DEFINED:
                self._homes[value] = max((self._homes[operand] for operand in value.operands), default=0)
        self._users = dict.fromkeys(values, 0)
        """A bit for each segment in which a value is needed, for itself or for what is computed from it."""
        for value, position in self._uses:
            self._users[value] |= 1 << position
        for value in reversed(values):
            for operand in value.operands:
                self._users[operand] |= self._users[value]

    def home(self, value: Value) -> Segment:
        """Where a value is computed: as early as can be, and so outside every loop that does not change it."""
        return self.segments[self._homes[value]]

    def position(self, segment: Segment) -> int:
        return self._positions[segment]

    def outlives_segment(self, value: Value) -> bool:
        return self._users.get(value, 0) >> self._homes[value] > 1

    def is_needed_only_to_end_trip(self, value: Value, level: Level) -> bool:
        users = self._users.get(value, 0)
        last = self.segments[users.bit_length() - 1]
        return not users or (users.bit_count() == 1 and last.level is level and last.before is None)

    def _single_trip(self, body: tuple[Statement, ...], where: Source) -> Loop:
        return Loop(enter=self._constants.true, carries=(), body=body, again=self._constants.false, where=where)

    def _add(self, loop: Loop, parent: Level | None) -> Level:
        level, first_leaf = Level(loop, parent), len(self.leaves)
        self._use(carry.initial for carry in loop.carries)
        self.segments.append(Segment(level))
        self._use([loop.enter])
        self._define_carried(level, [carry.current for carry in loop.carries])
        for statement in (*loop.body, *_fence_between_trips(loop)):
            if isinstance(statement, Loop):
                # A cut is an empty loop of one trip, which takes the code beside it as its prologue or epilogue.
                spacer = self._single_trip((), loop.where)
                before, after = ([spacer] * ((statement, side) in self._cuts) for side in Side)
                for inner in [*before, statement, *after]:
                    self._add_child(inner, level)
            else:
                # Waiting in a pipeline of its own keeps the next trip from starting.
                if isinstance(statement, Receive) and statement.channel.role is Role.BACKWARD:
                    self._add_child(self._single_trip((), loop.where), level)
                self.segments[-1].effects.append(statement)
                self._use(inputs_of(statement))
                self._homes |= dict.fromkeys(outputs_of(statement), len(self.segments) - 1)
        self._use([loop.again, *(carry.next for carry in loop.carries)])
        if loop.counter:
            self._use(value for value in (loop.counter.stop, loop.counter.keeps_rising) if value)
        if not level.children:
            self.leaves.append(level)
        level.leaves = range(first_leaf, len(self.leaves))
        return level

    def _add_child(self, loop: Loop, parent: Level) -> None:
        segment = self.segments[-1]
        segment.before = child = self._add(loop, parent)
        parent.children.append(child)
        self.segments.append(Segment(parent))
        self._define_carried(child, [carry.result for carry in loop.carries])

    def _define_carried(self, level: Level, values: list[Value]) -> None:
        for value, carry in zip(values, level.loop.carries, strict=True):
            self.carries[value] = level, carry
            self._homes[value] = len(self.segments) - 1

    def _use(self, values: Iterable[Value]) -> None:
        self._uses += [(value, len(self.segments) - 1) for value in values]


def _fence_between_trips(loop: Loop) -> list[Fence]:
    """A fence that opens a trip orders nothing within its own step, so it must mean the trip before."""
    opening = loop.body[0] if loop.body else None
    if not isinstance(opening, Fence) or Fenced.GLOBAL not in opening.orders:
        return []
    if not opening.predicate.equals(1) or loop.again.equals(0):
        return []
    accesses = (each for each in walk(loop.body) if isinstance(each, Load | Store))
    return [replace(opening)] if any(not isinstance(access.memory, Array) for access in accesses) else []
