"""Recovers a loop's counter and its bounds, from which the schedule tells that accesses of different trips differ."""

from collections.abc import Iterator
from dataclasses import dataclass

from stallscope.design.expressions import Expressions
from stallscope.design.ranges import range_of
from stallscope.design.statements import Loop
from stallscope.design.types import BOOL, Int
from stallscope.design.values import Op, Value, reachable

from ..memory.bits import as_type
from .arithmetic import resized
from .items import unextended


@dataclass(frozen=True)
class Count:
    start: Value
    """In the type that the carry should have."""
    step: int
    bounds: tuple[int, int]
    stop: Value | None = None
    """The loop's test is exactly that the counter has not reached this."""
    most_trips: int | None = None

    @property
    def is_fixed(self) -> bool:
        """It starts and stops at constants."""
        return self.stop is not None and self.stop.is_constant and self.start.is_constant


@dataclass(frozen=True)
class _Comparison:
    """A test that a counter has not passed a limit."""

    conversions: list[Value]
    """From the value that is compared back to the counter itself."""
    limit: Value
    op: Op
    """For a rising counter: `LESS`, `LESS_EQUAL`, or `EQUAL` if the loop ends only on the limit itself."""


def next_serial(values: Expressions) -> int:
    """Every value that is made from now on has a serial of at least this."""
    return values.defined(BOOL).serial


def constant_range(loop: Loop) -> range | None:
    """The numbers that a loop's counter takes, if they are known."""
    counter = loop.counter
    if not (counter and counter.stop and counter.is_fixed):
        return None
    return range(counter.carry.initial.detail, counter.stop.detail, counter.step)


def is_defined_since(value: Value, serial: int) -> bool:
    """Whether it depends on a result or a carry that was made after `next_serial` gave that serial."""
    return any(each.op is Op.DEFINED for each in reachable([value], lambda each: each.serial < serial))


def unbounded_count(start: Value, step: int) -> Count:
    """For a counter that C promises never wraps."""
    assert isinstance(start.type, Int)
    least, most = range_of(start)
    return Count(start, step, (least, start.type.most) if step > 0 else (start.type.least, most))


def tested_count(values: Expressions, test: Value, probe: Value, since: int, start: Value, step: int) -> Count | None:
    """`test` lets the loop go on. It was built on placeholders for the carries, all made after the serial `since`.

    `probe` is the placeholder for this counter.
    """
    conjuncts = list(_conjuncts(test))
    found = []
    for conjunct in conjuncts:
        compared = _comparison(conjunct, probe, rises=step > 0)
        if compared and not is_defined_since(compared.limit, since):
            found.append(_count(values, compared, start, step, is_whole_test=len(conjuncts) == 1))
    return min(filter(None, found), key=lambda count: count.most_trips or 0, default=None)


def _conjuncts(test: Value) -> Iterator[Value]:
    pending = [test]
    while pending:
        if (value := pending.pop()).op is Op.AND:
            pending += value.operands
        else:
            yield value


def _comparison(test: Value, probe: Value, *, rises: bool) -> _Comparison | None:
    is_inverted = test.op is Op.NOT
    test = test.operands[0] if is_inverted else test
    if test.op not in (Op.LESS, Op.LESS_EQUAL, Op.EQUAL):
        return None
    for side, (own, limit) in enumerate((test.operands, test.operands[::-1])):
        chain = [own]
        while chain[-1].op is Op.CONVERT and isinstance(chain[-1].type, Int):
            chain.append(chain[-1].operands[0])
        if chain[-1] is not probe or any(each.type.bits < probe.type.bits for each in chain):
            continue
        if test.op is Op.EQUAL:
            return _Comparison(chain, limit, Op.EQUAL) if is_inverted else None
        if ((side == 0) != is_inverted) == rises:
            return _Comparison(chain, limit, Op.LESS_EQUAL if (test.op is Op.LESS_EQUAL) != is_inverted else Op.LESS)
    return None


def _count(values: Expressions, test: _Comparison, start: Value, step: int, *, is_whole_test: bool) -> Count | None:
    chain, limit = test.conversions, test.limit
    type = next(each.type for each in chain if each.type.bits == start.type.bits)
    assert isinstance(type, Int)
    start = as_type(values, start, type)
    (least, most), (least_limit, most_limit) = range_of(start), range_of(limit)
    is_exact = unextended(chain[0]).type.bits == type.bits
    if not is_exact and (least < 0 or step < 0):
        return None
    if test.op is Op.EQUAL and (abs(step) != 1 or (most > least_limit if step > 0 else least < most_limit)):
        return None
    # From the limit to the first number that fails the test.
    beyond = (1 if step > 0 else -1) if test.op is Op.LESS_EQUAL else 0
    last = most_limit + beyond - 1 if step > 0 else least_limit + beyond + 1
    # Only a narrow counter wraps in a program that ends: a wide one would be undefined, or would run for ever.
    may_wrap = not type.least <= last + step <= type.most
    if may_wrap and (type.bits < 32 or (step < 0 and not type.signed)):
        return None
    last = min(max(last, type.least), type.most)
    trips = max((last - (least if step > 0 else most)) // step + 1, 0)
    if start.is_constant:
        last = least + max(trips - 1, 0) * step
    stop = None
    if is_whole_test and type.least <= least_limit + beyond and most_limit + beyond <= type.most:
        stop = values.binary(Op.ADD, resized(values, limit, type), values.constant(type, beyond))
    bounds = (least, max(last, least)) if step > 0 else (min(last, most), most)
    return Count(start, step, bounds, stop, trips)
