"""What Vitis's optimiser makes of integer arithmetic, as far as that decides an II or a latency."""

import math
from collections import Counter
from dataclasses import replace

from stallscope.design.expressions import Expressions
from stallscope.design.statements import Carry, Load, Loop, Store, uses_of, walk
from stallscope.design.statements import Counter as LoopCounter
from stallscope.design.substitution import Substitution
from stallscope.design.types import I32, Int
from stallscope.design.values import Op, Value, reachable
from stallscope.frontend.c.lowering.counters import constant_range
from stallscope.frontend.c.memory.linear import Sums
from stallscope.frontend.c.memory.rewriting import Rewriter, Statements, needed_by

_FEWEST_BALANCED = 4


def with_strides_known(values: Expressions, body: Statements) -> Statements:
    """Unrolled code indexes by `15 * i + 3`, or by a counter that steps by 15. Its copies then reach different
    elements, and a test such as `15 * i + 3 == 389` is false."""
    body, sums, folding = _Counting(values).block(body), Sums(), Rewriter(values)
    for value in reachable(needed_by(body)):
        if value.op is Op.EQUAL and _never_equal(sums, *value.operands):
            folding.new[value] = values.false
    return folding.block(body)


class _Counting(Rewriter):
    """Gives a loop whose counter takes long steps one that counts its trips."""

    def loop(self, loop: Loop) -> None:
        values, numbers = self.values, constant_range(loop)
        if not (
            numbers
            and loop.counter
            and abs(numbers.step) > 1
            and max(abs(numbers.start), abs(numbers.stop)) <= I32.most // 2
        ):
            return super().loop(loop)
        old, trips = loop.counter.carry, len(numbers)
        trip = values.defined(I32, (0, trips - 1))
        scaled = values.binary(Op.MULTIPLY, trip, values.constant(I32, numbers.step))
        self.new[old.current] = values.convert(
            values.binary(Op.ADD, scaled, values.constant(I32, numbers.start)), old.current.type
        )
        self.new[old.result] = values.select(
            self.new(loop.enter), values.constant(old.result.type, numbers[-1] + numbers.step), old.initial
        )
        following, stop = values.binary(Op.ADD, trip, values.constant(I32, 1)), values.constant(I32, trips)
        counted = Carry(old.name, values.constant(I32, 0), trip, following, values.defined(I32))
        carries = (counted, *(each for each in loop.carries if each is not old))
        again = values.binary(Op.LESS, following, stop)
        return super().loop(replace(loop, carries=carries, counter=LoopCounter(counted, 1, stop, trips), again=again))


def _never_equal(sums: Sums, left: Value, right: Value) -> bool:
    """A sum is exact only modulo 2**32, so it must also stay below that."""
    if not isinstance(left.type, Int) or left.type.bits < I32.bits:
        return False
    difference = sums.of(left).plus(sums.of(right), -1)
    grain = math.gcd(*difference.terms.values())
    sizes = (max(map(abs, term.bounds or (1 << 32,))) * abs(factor) for term, factor in difference.terms.items())
    return grain > 1 and difference.constant % grain != 0 and sum(sizes) + abs(difference.constant) < 1 << 32


def with_sums_balanced(values: Expressions, body: Statements) -> Statements:
    """A chain of additions becomes a tree, through any conversions that keep its low bits. Indices stay as they are."""
    statements = list(walk(body))
    roots = [value for each in statements for value in uses_of(each)]
    used = reachable(roots)
    users = Counter([*roots, *(operand for value in used for operand in value.operands)])
    indexing = set(reachable(each.index for each in statements if isinstance(each, Load | Store)))
    inner, chains = set[Value](), list[tuple[Value, list[Value]]]()
    for root in reversed(used):
        if root not in inner and root not in indexing and _adds(root, root):
            terms, passed = _terms(root, users, indexing)
            if sum(not term.is_constant for term in terms) >= _FEWEST_BALANCED:
                inner |= passed
                chains.append((root, terms))
    new = Substitution(values)
    for root, terms in reversed(chains):
        row = [values.convert(new(term), root.type) for term in terms]
        values.where = root.where
        while len(row) > 1:
            row = [
                values.binary(Op.ADD, *row[at : at + 2]) if at + 1 < len(row) else row[at]
                for at in range(0, len(row), 2)
            ]
        new[root] = row[0]
    return new.block(body) if chains else body


def _adds(value: Value, root: Value) -> bool:
    """It is an addition, or a conversion, of integers that are at least as wide as the root."""
    types = (each.type for each in (value, *value.operands[:1]))
    return value.op in (Op.ADD, Op.CONVERT) and all(
        isinstance(each, Int) and each.bits >= root.type.bits for each in types
    )


def _terms(root: Value, users: Counter[Value], indexing: set[Value]) -> tuple[list[Value], set[Value]]:
    terms, passed, pending = [], set(), [root]
    while pending:
        value = pending.pop()
        if value is root or (users[value] == 1 and value not in indexing and _adds(value, root)):
            passed.add(value)
            pending += reversed(value.operands)
        else:
            terms.append(value)
    return terms, passed
