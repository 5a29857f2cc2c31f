"""Fuses adjacent loops into one, whose trip makes a trip of each."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, fields, replace

from stallscope.design.body import Counting, OpenLoop
from stallscope.design.errors import Source
from stallscope.design.expressions import Expressions
from stallscope.design.statements import (
    Counter,
    Effect,
    Fence,
    Loop,
    Print,
    Read,
    Write,
    walk,
)
from stallscope.design.substitution import with_carries
from stallscope.design.sums import Sum
from stallscope.design.types import I32, I64
from stallscope.design.values import Op, Value, reachable

from .linear import Sums
from .rewriting import Rewriter, Statements, defined_by, idling, needed_by
from .storage import Barrier, Declare, Fetch, Fill, Promise, Put, Touch

_STRUCTURE = ("enter", "carries", "body", "again", "where", "counter", "fused")
"""A loop's other fields come from its pragmas."""
_MOST_PAIRS = 10_000
"""With more pairs of accesses to one memory, two loops are taken to depend on each other."""


@dataclass(frozen=True)
class FusedBlock:
    """The lines under a `#pragma loop_fuse`."""

    first: Source
    last_line: int
    depth: int
    is_independent: bool

    def holds(self, loop: Loop) -> bool:
        return loop.where.file == self.first.file and self.first.line <= loop.where.line <= self.last_line


@dataclass
class FusionPragmas:
    blocks: dict[FusedBlock, None] = field(default_factory=dict)
    barred: set[Source] = field(default_factory=set)
    """The loops under a `#pragma nofusion`."""


def fuse(values: Expressions, body: Statements, pragmas: FusionPragmas, *, unasked: bool) -> Statements:
    """With `unasked`, also loops under no pragma, if they make the same trips."""
    return _Fusion(values, pragmas, unasked).block(body, ())


class _Fusion:
    def __init__(self, values: Expressions, pragmas: FusionPragmas, unasked: bool) -> None:
        self._values, self._pragmas, self._unasked, self._sums = values, pragmas, unasked, Sums()

    def block(self, body: Statements, around: Sequence[Loop]) -> Statements:
        written, position = list[Effect | Loop](), None  # Of the last loop, while only declarations have followed.
        for statement in body:
            if isinstance(statement, Loop):
                first = None if position is None else written[position]
                if isinstance(first, Loop) and (fused := self._fused(first, statement, around)):
                    written.remove(first)
                    statement = fused
                position = len(written)
            elif not isinstance(statement, Declare):
                position = None
            written.append(statement)
        return tuple(
            replace(each, body=self.block(each.body, (*around, each))) if isinstance(each, Loop) else each
            for each in written
        )

    def _fused(self, first: Loop, second: Loop, around: Sequence[Loop]) -> Loop | None:
        one, other = first.counter, second.counter
        if not (one and one.stop and other and other.stop) or self._pragmas.barred & {first.where, second.where}:
            return None
        blocks = [
            block
            for block in self._pragmas.blocks
            if block.holds(first) and block.holds(second) and sum(map(block.holds, around)) < block.depth
        ]
        is_alike = first.enter is second.enter and _range(one) == _range(other)
        if not blocks and not (self._unasked and is_alike and _is_plain_pair(first, second)):
            return None
        if _must_stay_apart(first, second):
            return None
        if not any(block.is_independent for block in blocks) and self._looks_ahead(first, second):
            return None
        self._values.where = first.where
        first, second = _with_own_promises(first, second), _with_own_promises(second, first)
        fused = self._in_step(first, second) if is_alike else self._side_by_side(first, second)
        most_in_flight = min(filter(None, (first.most_in_flight, second.most_in_flight)), default=None)
        least_ii, places = max(first.least_ii, second.least_ii), (*first.fused, second.where, *second.fused)
        return replace(fused, least_ii=least_ii, most_in_flight=most_in_flight, fused=places)

    def _looks_ahead(self, first: Loop, second: Loop) -> bool:
        """Whether a trip of the second may touch what a later trip of the first touches, and one of them writes it."""
        earlier, later = _accesses(first), _accesses(second)
        for group in earlier.keys() & later.keys():
            if all(isinstance(each, Fetch) for each in (*earlier[group], *later[group])):
                continue
            if len(earlier[group]) * len(later[group]) > _MOST_PAIRS:
                return True
            ours, theirs = self._streams(first, earlier[group]), self._streams(second, later[group])
            if not all(one.never_reaches(other) for one in ours for other in theirs):
                return True
        return False

    def _streams(self, loop: Loop, accesses: list[Fetch | Put | Fill]) -> list["_Stream"]:
        assert loop.counter
        changing, counted, streams = set(defined_by([loop])), loop.counter.carry, []
        for access in accesses:
            address = self._sums.of_address(access.address)
            factor = address.terms.get(counted.current, 0)
            rest = address.plus(Sum({counted.current: 1}), -factor)
            start = rest.plus(self._sums.of(counted.initial), factor)
            stride = factor * loop.counter.step if changing.isdisjoint(reachable(rest.terms)) else 0
            streams.append(_Stream(access, start, stride))
        return streams

    def _in_step(self, first: Loop, second: Loop) -> Loop:
        """The first's counter serves both. The second's stays for its result alone."""
        assert first.counter and second.counter
        copier = Rewriter(self._values)
        copier.new[second.counter.carry.current] = first.counter.carry.current
        second = copier.new.loop(second, copier.block(second.body))
        return with_carries(first, (*first.carries, *second.carries), body=(*first.body, *second.body))

    def _side_by_side(self, first: Loop, second: Loop) -> Loop:
        """Goes on as long as either does. Both counters follow from a new one, so that addresses stay linear."""
        values = self._values
        counting = OpenLoop(values, values.true, first.where)
        most = max((loop.counter and loop.counter.most_trips) or I64.most for loop in (first, second))
        type = I32 if most <= I32.most else I64
        trip = counting.carry("trip", values.constant(type, 0), (0, min(most, type.most) - 1))
        trip.next = values.binary(Op.ADD, trip.current, values.constant(type, 1))
        counting.counting = Counting(trip, 1, most_trips=most)
        counted = counting.closed((), values.true)
        one, other = (self._masked(loop, trip.current) for loop in (first, second))
        return replace(
            first,
            enter=values.any_of(first.enter, second.enter),
            carries=(*counted.carries, *one.carries, *other.carries),
            body=(*one.body, *other.body),
            again=values.any_of(one.again, other.again),
            counter=counted.counter,
        )

    def _masked(self, loop: Loop, trip: Value) -> Loop:
        assert loop.counter
        values, counted, copier = self._values, loop.counter.carry, Rewriter(self._values)
        type = counted.current.type
        passed = values.binary(Op.MULTIPLY, values.convert(trip, type), values.constant(type, loop.counter.step))
        copier.new[counted.current] = values.binary(Op.ADD, counted.initial, passed)
        return idling(values, copier.new.loop(loop, copier.block(loop.body)), "whether a fused loop goes on")


@dataclass(frozen=True)
class _Stream:
    """An access at `start`, plus `stride` bytes for each trip. A stride of 0 stands for any other pattern too."""

    access: Fetch | Put | Fill
    start: Sum
    stride: int

    def never_reaches(self, other: "_Stream") -> bool:
        """No later trip of this one touches what a trip of the other does, unless both only load."""
        if isinstance(self.access, Fetch) and isinstance(other.access, Fetch):
            return True
        distance = other.start.plus(self.start, -1)
        is_comparable = self.access.address.storage is other.access.address.storage and not distance.terms
        if not is_comparable or self.stride != other.stride or not self.stride:
            return False
        if self.stride > 0:
            return distance.constant + other.access.size <= self.stride
        return self.access.size - distance.constant <= -self.stride


def _range(counter: Counter) -> tuple[object, ...]:
    return counter.carry.initial, counter.stop, counter.step


def _is_plain_pair(first: Loop, second: Loop) -> bool:
    """They have the same pragmas, no `ivdep` and no channel call. A report does not show the second apart."""
    hints = (each.name for each in fields(Loop) if each.name not in _STRUCTURE)
    is_special = any(isinstance(each, Promise | Read | Write) for each in walk((first, second)))
    return not (is_special or second.reported) and all(getattr(first, name) == getattr(second, name) for name in hints)


def _must_stay_apart(first: Loop, second: Loop) -> bool:
    """The second needs a result of the first, or the order of what they do can be seen from outside."""
    if any(
        isinstance(each, Fence | Barrier | Print) or (isinstance(each, Fetch | Put) and each.is_volatile)
        for each in walk((first, second))
    ):
        return True
    ours, theirs = (
        {each.channel for each in walk(loop.body) if isinstance(each, Read | Write)} for loop in (first, second)
    )
    results = {carry.result for carry in first.carries}
    return bool(ours & theirs) or not results.isdisjoint(reachable(needed_by([second])))


def _accesses(loop: Loop) -> dict[Hashable, list[Fetch | Put | Fill]]:
    """By the memory that they may reach."""
    found: dict[Hashable, list[Fetch | Put | Fill]] = {}
    for each in walk(loop.body):
        if isinstance(each, Fetch | Put | Fill):
            found.setdefault(each.address.storage.alias_class, []).append(each)
    return found


def _with_own_promises(loop: Loop, other: Loop) -> Loop:
    """An `ivdep` says nothing of the other loop, so it still holds only for memory that the other leaves alone."""
    shared = _accesses(other)
    used = dict.fromkeys(each.address.storage for each in walk(loop.body) if isinstance(each, Touch))
    promises = [
        replace(promise, storage=storage)
        for promise in loop.body
        if isinstance(promise, Promise)
        for storage in used
        if promise.storage in (None, storage) and storage.alias_class not in shared
    ]
    return replace(loop, body=(*promises, *(each for each in loop.body if not isinstance(each, Promise))))
