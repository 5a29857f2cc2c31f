"""Decides which memory accesses of a pipeline can touch the same element, and in steps how far apart."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stallscope.design.conditions import conjuncts
from stallscope.design.resources import Array, ArrayForm
from stallscope.design.statements import Load, LoopKind, Store
from stallscope.design.sums import Sum, is_multiple, least_solution, may_add_up
from stallscope.design.values import Value

from .indices import WRAPPING
from .nest import Level, Nest, Segment


@dataclass(frozen=True, eq=False)
class Reference:
    """An access as the user wrote it, or several that are merged, and its place in the nest."""

    statement: Load | Store
    """For a merged access, the member with the lowest index."""
    segment: Segment
    width: int = 1
    """It may touch so many elements, from the statement's on. Above 1, it may act though the statement does not."""


@dataclass(frozen=True, slots=True)
class Overlap:
    """An access may touch the same element as one in an older step. The fields narrow down which steps those are."""

    apart_within: Level | None = None
    """The two never meet within one run of this loop."""
    apart_if: Value | None = None
    """With `apart_within`: when this value of the design is true, they do not meet across runs either."""
    distance: int = 1
    """Without `apart_within`: the older step is at least so many steps before."""
    between_runs: bool = False
    """The distance spans runs of the innermost loop."""
    is_guess: bool = False
    """It is assumed only because an index is opaque to the compiler."""


def _is_carried_whole(access: Reference) -> bool:
    """Registers under a run-time index are one variable, whatever is proved or promised of that index."""
    statement, level = access.statement, access.segment.level
    is_register = isinstance(statement.memory, Array) and statement.memory.form is ArrayForm.REGISTERS
    outlives_trips = level.loop.kind is LoopKind.WRITTEN and statement.memory not in level.loop.private
    return is_register and outlives_trips and not statement.index.is_constant


class Aliasing:
    """For one pipeline, whose outermost loop is `top`. Accesses that are compared must be of one alias class."""

    def __init__(self, nest: Nest, top: Level) -> None:
        self._nest, self._top, self._indices = nest, top, nest.indices
        self._changes: dict[tuple[Value, Level], dict[Value, int]] = {}

    def independent_groups(self, accesses: Sequence[Reference]) -> list[list[int]]:
        """Splits the accesses, by position, into groups between which nothing aliases. In unrolled code, that leaves
        few pairs to compare."""
        if len({access.statement.memory for access in accesses}) > 1 or any(each.width > 1 for each in accesses):
            return [list(range(len(accesses)))]
        sums = [self._sum(access) for access in accesses]
        fixed = {item for item in sums[0].terms.items() if not self._changes_in(item[0], self._top)}
        fixed = fixed.intersection(*(sum.terms.items() for sum in sums))
        varying = [{term: size for term, size in sum.terms.items() if (term, size) not in fixed} for sum in sums]
        grain = math.gcd(*map(self._indices.grain, varying))
        places = []
        for position, (sum, terms) in enumerate(zip(sums, varying, strict=True)):
            constant, (least, most) = WRAPPING.wrap(sum.constant), self._indices.span(terms)
            if least + constant < WRAPPING.least or most + constant > WRAPPING.most:
                least, most = -1 << 64, 1 << 64
            places.append((constant % grain if grain else constant, least + constant, most + constant, position))
        parts, latest = list[list[int]](), None
        for residue, least, most, position in sorted(places):
            if latest is None or (residue, least) > latest:
                parts.append([])
            parts[-1].append(position)
            latest = max(latest or (residue, most), (residue, most))
        return [sorted(part) for part in parts]

    def in_one_step(self, one: Reference, other: Reference) -> bool:
        """Whether the two may touch the same element within a step."""
        if self._opposed(one, other):
            return False
        if one.statement.memory is not other.statement.memory:
            return True
        difference = self._sum(one).plus(self._sum(other), -1)
        return any(
            self._may_be_zero([difference.terms], constant) and self._expansion_may_be_zero(difference.terms, constant)
            for constant in self._constants(one, other)
        )

    def across_steps(self, older: Reference, younger: Reference) -> list[Overlap]:
        """The ways in which the two may touch the same element in different steps; none if they cannot."""
        if not all(self._changes_in(value, self._top) for value in self._opposed(older, younger)):
            return []
        if older.statement.memory is not younger.statement.memory:
            return self.whatever_the_indices(older, younger)
        if _is_carried_whole(older) or _is_carried_whole(younger):
            return [Overlap()]
        constants = [n for n in self._constants(older, younger) if self._may_meet_in(self._top, older, younger, n)]
        found = [overlap for constant in constants for overlap in self._overlaps(older, younger, constant)]
        if constants and (older.statement.is_opaque or younger.statement.is_opaque) and Overlap() not in found:
            return [replace(each, is_guess=each == Overlap()) for each in self.whatever_the_indices(older, younger)]
        near = min((each for each in found if each.apart_within is None), key=lambda each: each.distance, default=None)
        if near and near.distance == 1:
            return [near]
        return [each for each in dict.fromkeys(found) if each.apart_within or each == near or each.between_runs]

    def whatever_the_indices(self, older: Reference, younger: Reference) -> list[Overlap]:
        """Like `across_steps`, but takes any two indices to be possibly equal."""
        return list(self._overlaps(older, younger, None))

    def _overlaps(self, older: Reference, younger: Reference, constant: int | None) -> Iterator[Overlap]:
        """`constant` is by how much the older index's constant exceeds the younger's, or None to ignore indices.

        It goes through the loops around both accesses from the inside out, for as long as each loop's trips are apart
        or a known distance covers them. `safe` is the outermost loop so dealt with.
        """
        is_alike = constant is not None and self._sum(older).terms == self._sum(younger).terms
        offset = constant if is_alike else None
        if offset in (None, 0) and self._nest.position(older.segment) < self._nest.position(younger.segment):
            yield Overlap()
            return
        shared = [level for level in older.segment.level.path if level in younger.segment.level.path]
        is_inner = older.segment is younger.segment and not older.segment.level.children
        memories = (older.statement.memory, younger.statement.memory)
        is_on_chip = isinstance(memories[0], Array)
        safe = None
        is_injective = offset == 0 and is_inner and is_on_chip  # Each step of a run of `safe` has its own element.
        for depth in reversed(range(len(shared))):
            level = shared[depth]
            if safe in self._top.path:
                return
            differ = offset is not None and self._trips_differ(older, offset, shared[depth:])
            differ |= constant is not None and not self._may_meet_in(level, older, younger, constant)
            if not differ and not level.loop.independent.issuperset(memories):
                promised = min(level.loop.safe_distances.get(memory, 1) for memory in memories) if is_inner else 1
                if safe is None:
                    proved = self._trips_apart(older, younger, constant) if is_inner and constant is not None else 1
                    if proved and max(proved, promised) == 1:
                        break
                    if proved:
                        yield Overlap(distance=max(proved, promised))
                elif is_injective and (steps := self._period(older, shared[depth:])):
                    yield Overlap(distance=steps, between_runs=True)
                elif promised >= self._nest.compiler.far_distance and is_on_chip:
                    yield Overlap(distance=promised, between_runs=True)
                else:
                    break
            safe, is_injective = level, is_injective and differ
        if safe is None:
            if shared:
                yield Overlap()
        elif safe not in self._top.path:
            counter = safe.loop.counter
            rises = offset == 0 and counter and list(self._changing(older, self._top)) == [counter.carry.current]
            yield Overlap(safe, counter.keeps_rising if rises and counter else None)

    def _opposed(self, one: Reference, other: Reference) -> list[Value]:
        """The values on which the two predicates disagree, so that both accesses cannot act while one is unchanged."""
        if one.statement.predicate is other.statement.predicate or max(one.width, other.width) > 1:
            return []
        own, others = (self._indices.cases(each.statement.predicate) for each in (one, other))
        return [value for value, number in own.items() if others.get(value, number) != number]

    def _sum(self, access: Reference) -> Sum:
        return self._indices.sum(access.statement.index)

    def _constants(self, one: Reference, other: Reference) -> range:
        """By how much the constant in the index of a lane of the one may exceed that of a lane of the other."""
        difference = WRAPPING.wrap(self._sum(one).constant - self._sum(other).constant)
        least, grain = difference - other.width + 1, 1
        if max(one.width, other.width) > 1:
            grain = math.gcd(*(self._indices.grain(self._sum(each).terms) for each in (one, other))) or 1
        return range(least + -least % grain, difference + one.width, grain)

    def _changing(self, access: Reference, level: Level) -> dict[Value, int]:
        """The terms of the index that change within a run of the loop."""
        key = access.statement.index, level
        if key not in self._changes:
            terms = self._sum(access).terms
            self._changes[key] = {term: size for term, size in terms.items() if self._changes_in(term, level)}
        return self._changes[key]

    def _changes_in(self, value: Value, level: Level) -> bool:
        return level in self._nest.home(value).level.path

    def _may_meet_in(self, level: Level, one: Reference, other: Reference, constant: int) -> bool:
        """Whether the indices may be equal in any two steps of one run of the loop."""
        own, others = self._changing(one, level), self._changing(other, level)
        difference = self._sum(one).plus(self._sum(other), -1).terms
        fixed = {term: size for term, size in difference.items() if term not in own and term not in others}
        return self._may_be_zero([fixed, own, {term: -size for term, size in others.items()}], constant)

    def _may_be_zero(self, parts: list[dict[Value, int]], constant: int) -> bool:
        """Whether sums that vary independently, and the constant, may add up to 0 in their low 32 bits."""
        if not is_multiple(constant, math.gcd(*map(self._indices.grain, parts))):
            return False
        least, most = (constant + sum(ends) for ends in zip(*map(self._indices.span, parts), strict=True))
        if WRAPPING.least <= least <= 0 <= most <= WRAPPING.most:
            facts = self._indices.integers
            terms = (
                (WRAPPING.wrap(size), facts[term].least, facts[term].most)
                for part in parts
                for term, size in part.items()
            )
            return may_add_up(terms, -constant)
        return most >> WRAPPING.bits > least - 1 >> WRAPPING.bits

    def _expansion_may_be_zero(self, terms: dict[Value, int], constant: int) -> bool:
        """Whether the sum may be 0, once remainders and positions that wrap, as in a ring buffer, are expanded."""
        total = self._expanded(terms, constant)
        return total is None or total.may_be_zero

    def _expanded(self, terms: dict[Value, int], constant: int) -> Sum | None:
        """The sum with each term expanded into its own sum, which may have a modulus.

        None if it could reach a multiple of 2 ** 32 other than 0 that the modulus does not account for.
        """
        total = Sum({}, constant)
        for term, size in terms.items():
            total = total.plus(self._indices.integers[term].sum, size)
        least, most = self._indices.span(terms)
        is_safe = total.modulus & total.modulus - 1 == 0 or max(-least, most) + abs(constant) < 1 << WRAPPING.bits
        return total if is_safe else None

    def _trips_apart(self, older: Reference, younger: Reference, constant: int) -> int | None:
        """The fewest trips of one run of the innermost loop after which the younger index can equal the older.

        It is 1 if nothing is known, and None if they are never equal.
        """
        level = older.segment.level
        difference = self._sum(older).plus(self._sum(younger), -1).terms
        total, moving = self._expanded(difference, constant), self._expanded(self._changing(younger, level), 0)
        if total is None or moving is None or total.terms:
            return 1
        changing = [term for term in moving.terms if self._changes_in(term, level)]
        owner, carry = self._nest.carries.get(changing[0], (None, None)) if len(changing) == 1 else (None, None)
        if carry is None or owner is not level or (advance := self._indices.advance(carry)) is None:
            return 1
        factor = moving.terms[carry.current]
        modulus = math.gcd(total.modulus, moving.modulus, factor * advance.modulus)
        may_stand_still = not advance.conditions <= conjuncts(older.statement.predicate) or older.width > 1
        if advance.conditions and may_stand_still and is_multiple(total.constant, modulus):
            return 1
        return least_solution(factor * advance.step, total.constant, modulus)

    def _period(self, access: Reference, levels: list[Level]) -> int | None:
        """The steps in a trip of `levels[0]`, if every trip takes the index through the same values."""
        counters = {level.loop.counter.carry.current for level in levels[1:] if level.loop.counter}
        trips = [level.exact_trips for level in levels[1:]]
        is_regular = all(level.loop.enter.equals(1) for level in levels[2:])
        if not is_regular or not counters.issuperset(self._changing(access, levels[0])):
            return None
        steps = math.prod(each or 0 for each in trips)
        return steps if steps > 1 else None

    def _trips_differ(self, older: Reference, distance: int, levels: list[Level]) -> bool:
        """Whether two different trips of `levels[0]` keep apart, whatever the trips of the loops inside it."""
        terms = self._sum(older).terms
        unexplained = set(self._changing(older, levels[0]))
        strides, reach, spans = [], abs(distance), []
        for level in levels:
            counter = level.loop.counter
            if counter is None or counter.carry.current not in unexplained:
                strides.append(0)
                continue
            unexplained.remove(counter.carry.current)
            strides.append(WRAPPING.wrap(terms[counter.carry.current] * counter.step))
            if level is not levels[0]:
                if counter.most_trips is None or self._changes_in(counter.carry.initial, levels[0]):
                    return False
                reach += abs(strides[-1]) * max(counter.most_trips - 1, 0)
                spans.append((strides[-1], 1 - counter.most_trips, counter.most_trips - 1))
        if unexplained:
            return False
        counter = levels[0].loop.counter
        most_trips = counter.most_trips if counter else None
        if any(strides[1:]):
            if abs(strides[0]) > reach or not most_trips or abs(strides[0]) * most_trips + reach > WRAPPING.most:
                return abs(strides[0]) > reach
            # An inner loop takes the longer steps, as down the columns of a matrix.
            return not any(
                may_add_up([(strides[0], 1, most_trips - 1), *spans], each) for each in (distance, -distance)
            )
        if strides[0] == 0:
            return distance != 0
        trips_apart, rest = divmod(distance, strides[0])
        return rest != 0 or trips_apart <= 0 or (most_trips is not None and trips_apart >= most_trips)
