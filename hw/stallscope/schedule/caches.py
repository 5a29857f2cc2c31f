"""Decides which loads from global memory get a cache."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from stallscope.design.editing import edited_body
from stallscope.design.network import Kernel
from stallscope.design.resources import Array, Pointer, alias_class
from stallscope.design.statements import (
    Atomic,
    Fenced,
    Load,
    Loop,
    LoopKind,
    NextGroup,
    Read,
    Statement,
    Store,
    Write,
    loops_in,
    orders,
    walk,
)
from stallscope.design.values import Op, Value, reachable

from .analysis.indices import Indices

_Body = tuple[Statement, ...]
_Strides = dict[Loop, int | None]
"""The elements by which a trip of each loop moves an index, or None if that is no constant."""


def with_caches(body: _Body, kernel: Kernel) -> _Body:
    """A load gets one if nothing changes its buffer during the launch, and it may come back to a word."""
    compiler, statements = kernel.compiler, list(walk(body))
    if not compiler.cache_bytes or kernel.autorun or _may_be_handed_buffers(statements):
        return body
    written = {alias_class(each.memory) for each in statements if isinstance(each, Store)}
    motions, sizes = _Motions(body), dict[Statement, int]()
    for load, loops in motions.loads:
        if not load.is_volatile and alias_class(load.memory) not in written and motions.may_return(load, loops):
            is_constant = isinstance(load.memory, Pointer) and load.memory.is_constant
            sizes[load] = compiler.constant_cache_bytes if is_constant else compiler.cache_bytes

    def edit(each: Statement) -> Statement:
        return replace(each, cache_bytes=sizes[each]) if isinstance(each, Load) and each in sizes else each

    return edited_body(body, edit) if sizes else body


def _may_be_handed_buffers(statements: list[Statement]) -> bool:
    """It has a global fence, and a way to hear from another kernel."""
    return any(orders(each, Fenced.GLOBAL) for each in statements) and any(
        isinstance(each, Read | Write | Atomic) or (isinstance(each, Load) and each.is_volatile) for each in statements
    )


class _Motions:
    """How the indices of a body's global loads move with its loops."""

    def __init__(self, body: _Body) -> None:
        self._indices = Indices(body)
        self.loads = list(_loads_in(body, ()))
        loops = loops_in(body)
        self._carries = {carry.current: (loop, carry) for loop in loops for carry in loop.carries}
        self._groups = {loop for loop in loops if any(isinstance(each, NextGroup) for each in loop.body)}
        accesses = (each for each in walk(body) if isinstance(each, Load | Store))
        self._strides = {each: self._strides_of(each.index) for each in accesses if not isinstance(each.memory, Array)}
        self._in_use = {loop for strides in self._strides.values() for loop in strides or ()}

    def may_return(self, load: Load, loops: tuple[Loop, ...]) -> bool:
        """False only for a sweep, in which each loop strides over all that those inside it cover. A stride that is
        known only at run time is taken to do so, like the length of a matrix's rows."""
        # An axis of the range that no access moves along is taken to have one work-item.
        loops = tuple(each for each in loops if each.kind is not LoopKind.WORK_ITEMS or each in self._in_use)
        strides = self._strides[load]
        if strides is None:
            return bool(loops)
        while loops and strides.get(loops[-1], 0) == 0:
            loops = loops[:-1]  # The coalescer's one word serves these.
        if any(strides.get(loop, 0) == 0 for loop in loops):
            return True
        steps = [(loop, strides[loop]) for loop in loops if loop not in self._groups or loop is loops[-1]]
        if steps and steps[-1][1] is None:
            return True
        return any(
            inner is None or (outer is not None and abs(outer) < abs(inner) * _least_trips(loop))
            for (_, outer), (loop, inner) in pairwise(steps)
        )

    def _strides_of(self, index: Value) -> _Strides | None:
        """None if the index depends on data."""
        strides: _Strides = {}
        pending, irregular = [(index, 1)], list[Value]()
        while pending:
            value, scale = pending.pop()
            for term, factor in self._indices.sum(value).terms.items():
                if term in self._carries and (advance := self._indices.advance(self._carries[term][1])):
                    loop, carry = self._carries[term]
                    strides[loop] = (strides.get(loop) or 0) + scale * factor * advance.step
                    pending.append((carry.initial, scale * factor))
                else:
                    irregular.append(term)
        seen = set[Value]()
        while irregular:
            seen.update(found := reachable(irregular, seen.__contains__))
            if any(each.op is Op.DEFINED and each not in self._carries for each in found):
                return None
            carried = [self._carries[each] for each in found if each in self._carries]
            strides |= {loop: None for loop, _ in carried}
            irregular = [carry.initial for _, carry in carried]
        return strides


def _loads_in(body: _Body, loops: tuple[Loop, ...]) -> Iterator[tuple[Load, tuple[Loop, ...]]]:
    """Each global load, with the loops around it that may repeat, outermost first."""
    for each in body:
        if isinstance(each, Loop):
            yield from _loads_in(each.body, loops if each.again.equals(0) else (*loops, each))
        elif isinstance(each, Load) and not isinstance(each.memory, Array):
            yield each, loops


def _least_trips(loop: Loop) -> int:
    """Its trips where they are constant, and else the fewest that make it a loop."""
    counter = loop.counter
    return counter.most_trips if counter and counter.is_fixed and counter.most_trips else 2
