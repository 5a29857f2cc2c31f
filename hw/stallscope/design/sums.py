"""Integers as sums of multiples of other values."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from .values import Value

MOST_TERMS = 12
"""A longer sum is taken as one value, which keeps the work on a long chain of additions linear."""
_MOST_TRIED = 8


@dataclass(frozen=True, slots=True)
class Sum:
    """`constant`, plus each term times its factor, plus an unknown multiple of `modulus`. A modulus of 0 is exact."""

    terms: dict[Value, int]
    constant: int = 0
    modulus: int = 0

    def plus(self, other: "Sum", factor: int = 1) -> "Sum":
        """The terms keep their order, in which a front end builds the adders."""
        terms = dict(self.terms)
        for term, size in other.terms.items():
            terms[term] = terms.get(term, 0) + factor * size
        terms = {term: size for term, size in terms.items() if size}
        return Sum(terms, self.constant + factor * other.constant, math.gcd(self.modulus, factor * other.modulus))

    def times(self, factor: int) -> "Sum":
        return Sum({}).plus(self, factor)

    def is_multiple_of(self, number: int) -> bool:
        return all(size % number == 0 for size in (self.constant, self.modulus, *self.terms.values()))

    @property
    def may_be_zero(self) -> bool:
        return bool(self.terms) or is_multiple(self.constant, self.modulus)

    def modulo(self, modulus: int) -> "Sum":
        return Sum(self.terms, self.constant, math.gcd(self.modulus, modulus))


def is_multiple(number: int, of: int) -> bool:
    """Only 0 is a multiple of 0."""
    return not (number % of if of else number)


def least_solution(factor: int, target: int, modulus: int) -> int | None:
    """The least k above 0 for which k * factor equals `target` modulo `modulus`, or exactly if that is 0."""
    divisor = math.gcd(factor, modulus)
    if divisor == 0:
        return None if target else 1
    if target % divisor:
        return None
    if modulus == 0:
        return target // factor if target // factor > 0 else None
    period = modulus // divisor
    return target // divisor * pow(factor // divisor, -1, period) % period or period


def may_add_up(terms: Iterable[tuple[int, int, int]], target: int) -> bool:
    """Whether multiples can sum to the target. Each term is a factor, with the least and the most times it is taken.

    The subscripts of an array have few solutions to try, from the largest stride down. With more it gives up: True.
    """
    ranges: dict[int, tuple[int, int]] = {}
    for factor, least, most in terms:
        low, high = ranges.get(abs(factor), (0, 0))
        ranges[abs(factor)] = (low + least, high + most) if factor > 0 else (low - most, high - least)
    ranges.pop(0, None)
    low, high = (sum(factor * ends[side] for factor, ends in ranges.items()) for side in range(2))
    rests = {target}
    for factor, (least, most) in sorted(ranges.items(), reverse=True):
        low, high = low - factor * least, high - factor * most
        times = {
            rest: range(max(least, -((high - rest) // factor)), min(most, (rest - low) // factor) + 1) for rest in rests
        }
        if sum(each.stop - each.start for each in times.values() if each) > _MOST_TRIED:
            return True
        rests = {rest - factor * count for rest, counts in times.items() for count in counts}
    return 0 in rests
