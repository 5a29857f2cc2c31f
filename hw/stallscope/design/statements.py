"""Statements: the part of a kernel whose order matters, as a tree of loops over predicated accesses.

A statement acts in a trip of its loop when its `predicate` is true; the predicate leaves out whether the enclosing
loops run. What it defines is zero when it does not act. A value defined inside a loop, and any value computed from one,
is visible after the loop only through a carry's `result`.
"""

import enum
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from .errors import Notice, Source
from .formats import Field
from .reported import LoopFigures
from .resources import Array, Channel, Memory
from .values import Definition, Value


@dataclass(frozen=True, eq=False, kw_only=True)
class Effect:
    """Any statement but a loop."""

    predicate: Value
    where: Source


@dataclass(frozen=True, eq=False, kw_only=True)
class Read(Effect):
    channel: Channel
    data: Value
    ok: Value | None = None
    """Whether a non-blocking read took a value. A blocking read has none."""
    may_overtake: bool = False
    """The schedule may put it ahead of earlier calls to other channels."""
    only_tests: bool = False
    """It takes nothing, and `ok` tells whether it could."""
    level: Value | None = None
    """A test may also give how many words the channel holds, as a `U32`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Write(Effect):
    channel: Channel
    value: Value
    ok: Value | None = None
    """Whether a non-blocking write gave its value. A blocking write has none."""
    only_tests: bool = False
    """It gives nothing, and `ok` tells whether it could."""
    level: Value | None = None
    """As for a `Read`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Load(Effect):
    """`index` is of any integer type, and counts elements. The schedule checks it against the memory's size."""

    memory: Memory
    index: Value
    data: Value
    may_overrun: bool = False
    """As C code does on a board: outside its memory it gives zero, with a warning, and the run goes on."""
    is_volatile: bool = False
    """Another kernel may change the element at any time."""
    copy: Value | None = None
    """Which copy of an array it reaches, if there is one for each number of this type."""
    cache_bytes: int = 0
    """Of a cache of its own in front of global memory. The schedule sets this."""
    is_opaque: bool = False
    """The compiler cannot tell how the index moves from trip to trip."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Store(Effect):
    memory: Memory
    index: Value
    value: Value
    mask: Value | None = None
    """For a store to a part of an element in global memory: an integer with a bit for each byte, set if it changes."""
    copy: Value | None = None
    is_opaque: bool = False
    """Both are as for a `Load`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Atomic(Store):
    """Replaces `data` in global memory by `update(data, value)`, with no other access of any kernel in between.

    `data` may be as wide as a power of two of elements, of which `index` is then a multiple. `update` has only integer
    operations that take no cycle.
    """

    update: Definition
    data: Value


class Fenced(enum.Flag):
    """The kinds of access that a fence can order."""

    CHANNELS = enum.auto()
    GLOBAL = enum.auto()
    LOCAL = enum.auto()
    HANDOVER = CHANNELS | GLOBAL
    """What it takes to give a buffer to another kernel through a channel."""
    ALL = CHANNELS | GLOBAL | LOCAL


@dataclass(frozen=True, eq=False, kw_only=True)
class Fence(Effect):
    """Accesses of the kinds in `orders` that precede it come before those, of any of these kinds, that follow it."""

    orders: Fenced = Fenced.ALL


@dataclass(frozen=True, eq=False, kw_only=True)
class Check(Effect):
    """Ends the run with an error when its predicate is true."""

    message: str
    value: Value | None = None
    """An integer of at most 64 bits, which replaces `{value}` in the message."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Caution(Check):
    """A check that gives a warning, and lets the run go on."""

    code: str

    @property
    def notice(self) -> Notice:
        return Notice(self.code, self.message, self.where)


@dataclass(frozen=True, eq=False, kw_only=True)
class Print(Effect):
    pieces: tuple[str | Field, ...]
    value: Value | None = None
    """A struct with a member for each `Field`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class NextGroup(Effect):
    """Asks the dispatcher for another work-group. `ok` is false when the launch has none left."""

    group: Value
    ok: Value


@dataclass(frozen=True, eq=False)
class Carry:
    """A variable that a loop changes."""

    name: str
    initial: Value
    current: Value
    """Defined by the loop: the value at the start of a trip."""
    next: Value
    """The value at the end of a trip, the last one included."""
    result: Value
    """Defined by the loop: `next` of the last trip, or `initial` if there was none."""


@dataclass(frozen=True, eq=False)
class Counter:
    """States that one carry grows by a constant in every trip, and does not wrap within a run of the loop."""

    carry: Carry
    step: int
    stop: Value | None = None
    """If given, the loop ends exactly when the counter reaches or passes this, and in no other way."""
    most_trips: int | None = None
    keeps_rising: Value | None = None
    """If given, true in launches where the counter also rises from one run of the loop to the next."""

    @property
    def is_fixed(self) -> bool:
        """It starts and stops at constants."""
        return self.stop is not None and self.stop.is_constant and self.carry.initial.is_constant


@dataclass(frozen=True, slots=True)
class Contention:
    """A trip's accesses to the variable `name` share ports, at which they take so many cycles."""

    cycles: int
    name: str
    where: Source

    @property
    def reason(self) -> str:
        return f"a trip's accesses to '{self.name}' take {self.cycles} cycles at the ports that they share"


@dataclass(frozen=True, slots=True)
class Interleaving:
    """So many `runs` of a loop take turns. Each by itself has the `ii` that a recurrence gives it."""

    runs: int
    ii: int
    reason: str
    where: Source

    @property
    def shared_ii(self) -> int:
        return -(-self.ii // self.runs)


class LoopKind(enum.Enum):
    WRITTEN = "written by the user"
    WORK_ITEMS = "over work-groups or work-items"
    RESTART = "restarts an autorun kernel"
    TURNS = "makes one trip of a written loop, for each of the work-items, work-groups or runs that take turns in it"


@dataclass(frozen=True, eq=False, kw_only=True)
class Loop:
    """Makes a first trip if `enter` is true, and another after each trip in which `again` is."""

    enter: Value
    carries: tuple[Carry, ...]
    body: tuple["Statement", ...]
    again: Value
    where: Source
    kind: LoopKind = LoopKind.WRITTEN
    counter: Counter | None = None
    least_ii: int = 1
    promised_ii: bool = False
    """The user expects `least_ii` exactly (`#pragma ii`), and is warned of any more."""
    least_latency: int = 0
    is_pipelined: bool = True
    """If not, a trip starts once the one before has ended."""
    flushes: bool = False
    """Its older trips go on while a younger one is blocked, even under `Compiler.stalls_whole`."""
    may_flatten: bool = True
    """It may share a pipeline with the code around it, as far as `Compiler.flattens_any_nest` allows."""
    reported: LoopFigures | None = None
    """What a vendor's compiler made of the loop. It outranks the estimates."""
    contention: Contention | None = None
    speculated: int | None = None
    """How many trips may start before the exit test has asked for them, if the user says."""
    overrun: int = 0
    """The loop ends only so many trips after the one in which `again` is false. In those it must be true."""
    independent: frozenset[Memory] = frozenset()
    """Memories for which the user promises that no trip touches what another writes (`ivdep`)."""
    safe_distances: Mapping[Memory, int] = field(default_factory=dict)
    """Memories for which the user promises that only trips at least so far apart depend on each other (`safelen`)."""
    private: frozenset[Array] = frozenset()
    """Arrays that are new in each trip, so that trips in flight may each have a copy."""
    most_in_flight: int | None = None
    """A trip starts only once the one so many before it has ended."""
    most_interleaved: int | None = None
    """How many of its runs may take turns, if the user says."""
    interleaving: Interleaving | None = None
    """The schedule sets this."""
    coalesced: int = 1
    """The user has asked for so many levels of loops, from this one inwards, to be one loop."""
    fused: tuple[Source, ...] = ()
    """The later loops that have become a part of this one."""


Statement: TypeAlias = Effect | Loop


def walk(body: tuple[Statement, ...]) -> Iterator[Statement]:
    """Every statement in program order, a loop before its body."""
    for statement in body:
        yield statement
        if isinstance(statement, Loop):
            yield from walk(statement.body)


def loops_in(body: tuple[Statement, ...]) -> list[Loop]:
    return [each for each in walk(body) if isinstance(each, Loop)]


def orders(statement: Statement, kinds: Fenced) -> bool:
    """Whether it is a fence for all of these kinds."""
    return isinstance(statement, Fence) and kinds in statement.orders


RESULTS = ("data", "group", "ok", "level")
"""The fields that hold what an effect defines. One with any number of them also has `results`, or uses `values`."""


def inputs_of(effect: Effect) -> tuple[Value, ...]:
    """In the order of the fields, so the predicate comes first."""
    own = (value for name, value in vars(effect).items() if isinstance(value, Value) and name not in RESULTS)
    return (*own, *getattr(effect, "values", ()))


def outputs_of(effect: Effect) -> tuple[Value, ...]:
    own = (value for name in RESULTS if (value := getattr(effect, name, None)) is not None)
    return (*own, *getattr(effect, "results", ()))


def uses_of(statement: Statement) -> tuple[Value, ...]:
    """The values that it needs, without those of the statements inside it."""
    if not isinstance(statement, Loop):
        return inputs_of(statement)
    carried = (value for carry in statement.carries for value in (carry.initial, carry.next))
    counted = (statement.counter.stop, statement.counter.keeps_rising) if statement.counter else ()
    return (statement.enter, statement.again, *carried, *filter(None, counted))


def definitions_of(statement: Statement) -> tuple[Value, ...]:
    """The values that it gives to the statements after it."""
    return tuple(carry.result for carry in statement.carries) if isinstance(statement, Loop) else outputs_of(statement)
