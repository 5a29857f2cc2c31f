"""Marks the accesses whose indices a vendor's dependence analysis cannot follow.

It follows an index that is *affine* in all the loops around it: sums and products of counters, and of values that are
fixed before the outermost loop starts. What is computed from outer counters alone counts as fixed.
"""

from dataclasses import replace

from stallscope.design.resources import Array
from stallscope.design.statements import Carry, Load, Loop, Statement, Store, definitions_of, outputs_of
from stallscope.design.sums import Sum
from stallscope.design.values import Op, Value, reachable

from .linear import Sums
from .rewriting import Statements

_AFFINE = (Op.CONVERT, Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.SHIFT_LEFT)


def mark_opaque_indices(body: Statements) -> Statements:
    return tuple(_Nest().marked(each) if isinstance(each, Loop) else each for each in body)


class _Nest:
    """An outermost loop."""

    def __init__(self) -> None:
        self._sums = Sums()
        self._counters: dict[Value, Carry] = {}
        self._is_affine: dict[Value, bool] = {}
        self._changing: set[Value] = set()
        """The values so far that depend on something that the nest defines."""
        self._innermost: set[Value] = set()
        """Those of them that depend on a variable of an innermost loop."""

    def marked(self, loop: Loop) -> Loop:
        for carry in loop.carries:
            self._define(carry.current)
        if not any(isinstance(each, Loop) for each in loop.body):
            self._innermost.update(carry.current for carry in loop.carries)
        for carry in loop.carries:
            if self._counts(carry, loop):
                self._counters[carry.current] = carry
                self._is_affine[carry.current] = self._affine(carry.initial)
        marked = replace(loop, body=tuple(map(self._statement, loop.body)))
        for carry in loop.carries:
            self._define(carry.result)
        return marked

    def _statement(self, statement: Statement) -> Statement:
        if isinstance(statement, Loop):
            return self.marked(statement)
        for value in outputs_of(statement):
            self._define(value)
        if not isinstance(statement, Load | Store):
            return statement
        if isinstance(statement.memory, Array) and not statement.memory.is_ram:
            return statement
        is_affine = all(map(self._affine, self._from_zero(self._sums.of(statement.index))))
        return statement if is_affine else replace(statement, is_opaque=True)

    def _define(self, value: Value) -> None:
        self._changing.add(value)
        self._is_affine[value] = False

    def _counts(self, carry: Carry, loop: Loop) -> bool:
        """Every trip adds the same to it."""
        step = self._sums.of(carry.next).plus(Sum({carry.current: 1}), -1)
        own = {value for each in loop.body for value in definitions_of(each)} | {each.current for each in loop.carries}
        return own.isdisjoint(reachable(step.terms)) and all(map(self._affine, step.terms))

    def _from_zero(self, index: Sum) -> list[Value]:
        """The index's terms once each counter is its start plus a count, since a start may cancel another term."""
        while counters := [term for term in index.terms if term in self._counters]:
            factor, initial = index.terms[counters[0]], self._counters[counters[0]].initial
            index = index.plus(Sum({counters[0]: 1}), -factor).plus(self._sums.of(initial), factor)
        return list(index.terms)

    def _affine(self, root: Value) -> bool:
        for value in reachable([root], self._is_affine.__contains__):
            if self._changing.isdisjoint(value.operands):
                self._is_affine[value] = True
                continue
            self._changing.add(value)
            is_sum = value.op in _AFFINE or (value.op is Op.OR and value not in self._sums.of(value).terms)
            if not self._innermost.isdisjoint(value.operands):
                self._innermost.add(value)
            is_followed = is_sum or value not in self._innermost
            self._is_affine[value] = is_followed and all(self._is_affine[operand] for operand in value.operands)
        return self._is_affine[root]
