"""Decides which memory accesses of a pipeline can touch the same element."""

import math
from dataclasses import dataclass

from stallscope.design.resources import Pointer
from stallscope.design.statements import Load, Store
from stallscope.design.types import Int
from stallscope.design.values import Op, Value, reachable

from .nest import Level, Nest, Segment


@dataclass(frozen=True, slots=True)
class _Sum:
    terms: dict[Value, int]
    constant: int = 0

    def plus(self, other: "_Sum", factor: int) -> "_Sum":
        terms = {term: self.terms.get(term, 0) + factor * other.terms.get(term, 0) for term in self.terms | other.terms}
        return _Sum({term: size for term, size in terms.items() if size}, self.constant + factor * other.constant)


@dataclass(frozen=True, eq=False)
class Access:
    """An access as the user wrote it, and its place in the nest."""

    statement: Load | Store
    segment: Segment


@dataclass(frozen=True, slots=True)
class Overlap:
    """An access may touch what one in an older step did."""

    apart_within: Level | None = None
    """But not in the same run of this loop."""
    apart_if: Value | None = None
    """Nor in any run, when this value of the design is true."""


class Aliasing:
    def __init__(self, nest: Nest, top: Level) -> None:
        self._nest, self._top = nest, top
        self._sums: dict[Value, _Sum] = {}

    def in_one_step(self, one: Access, other: Access) -> bool:
        return not self._never(one, other) and self._distance(one, other) in (None, 0)

    def across_steps(self, older: Access, younger: Access) -> Overlap | None:
        if self._never(older, younger):
            return None
        distance = self._distance(older, younger)
        if older.segment is not younger.segment and distance in (None, 0):
            return Overlap()
        shared = [level for level in older.segment.level.path if level in younger.segment.level.path]
        safe = None
        for depth in reversed(range(len(shared))):
            promised = {older.statement.memory, younger.statement.memory} <= shared[depth].loop.independent
            if not promised and (distance is None or not self._trips_differ(older, distance, shared[depth:])):
                break
            safe = shared[depth]
        if safe is None:
            return Overlap() if shared else None
        if safe in self._top.path:
            return None
        counter = safe.loop.counter
        if distance == 0 and counter and self._changing_terms(older, self._top) == [counter.carry.current]:
            return Overlap(safe, counter.keeps_rising)
        return Overlap(safe)

    def _never(self, one: Access, other: Access) -> bool:
        memory, other_memory = one.statement.memory, other.statement.memory
        if memory is not other_memory:
            sets = [each.alias_set if isinstance(each, Pointer) else None for each in (memory, other_memory)]
            return sets[0] is None or sets[0] != sets[1]
        bounds, other_bounds = one.statement.index.bounds, other.statement.index.bounds
        if bounds and other_bounds and (bounds[1] < other_bounds[0] or other_bounds[1] < bounds[0]):
            return True
        distance = self._distance(one, other)
        grain = math.gcd(*self._sum(one.statement.index).terms.values())
        return bool(distance and (grain == 0 or distance % grain))

    def _distance(self, one: Access, other: Access) -> int | None:
        """The difference of the indices within one trip, if it is a constant."""
        if one.statement.memory is not other.statement.memory:
            return None
        difference = self._sum(one.statement.index).plus(self._sum(other.statement.index), -1)
        return None if difference.terms else _WRAPPING.wrap(difference.constant)

    def _changing_terms(self, access: Access, level: Level) -> list[Value]:
        return [term for term in self._sum(access.statement.index).terms if self._changes_in(term, level)]

    def _changes_in(self, value: Value, level: Level) -> bool:
        return level in self._nest.home(value).level.path

    def _trips_differ(self, older: Access, distance: int, levels: list[Level]) -> bool:
        """Whether two different trips of `levels[0]` keep apart, whatever the trips of the loops inside it."""
        terms = self._sum(older.statement.index).terms
        unexplained = set(self._changing_terms(older, levels[0]))
        strides, reach = [], abs(distance)
        for level in levels:
            counter = level.loop.counter
            if counter is None or counter.carry.current not in unexplained:
                strides.append(0)
                continue
            unexplained.remove(counter.carry.current)
            strides.append(_WRAPPING.wrap(terms[counter.carry.current] * counter.step))
            if level is not levels[0]:
                if counter.most_trips is None or self._changes_in(counter.carry.initial, levels[0]):
                    return False
                reach += abs(strides[-1]) * max(counter.most_trips - 1, 0)
        if unexplained:
            return False
        if any(strides[1:]):
            return abs(strides[0]) > reach
        if strides[0] == 0:
            return distance != 0
        trips_apart, rest = divmod(distance, strides[0])
        counter = levels[0].loop.counter
        most_trips = counter.most_trips if counter else None
        return rest != 0 or trips_apart <= 0 or (most_trips is not None and trips_apart >= most_trips)

    def _sum(self, index: Value) -> _Sum:
        for value in reachable([index], self._sums.__contains__):
            found = self._decomposed(value)
            is_tame = all(abs(factor) < _LARGEST_FACTOR for factor in found.terms.values())
            self._sums[value] = found if is_tame else _Sum({value: 1})
        return self._sums[index]

    def _decomposed(self, value: Value) -> _Sum:
        if value.is_constant:
            return _Sum({}, value.detail)
        if all(isinstance(each.type, Int) and each.type.bits >= _WRAPPING.bits for each in (value, *value.operands)):
            parts = [self._sums[operand] for operand in value.operands]
            match value.op:
                case Op.CONVERT:
                    return parts[0]
                case Op.ADD | Op.SUBTRACT:
                    return parts[0].plus(parts[1], 1 if value.op is Op.ADD else -1)
                case Op.MULTIPLY if not parts[1].terms:
                    return _Sum({}).plus(parts[0], parts[1].constant)
                case Op.SHIFT_LEFT if not parts[1].terms and 0 <= parts[1].constant < _WRAPPING.bits:
                    return _Sum({}).plus(parts[0], 1 << parts[1].constant)
        return _Sum({value: 1})


# Narrower arithmetic, and larger factors, can wrap round to an index in range within the steps of a pipeline.
_WRAPPING = Int(32, signed=True)
_LARGEST_FACTOR = 1 << 20
