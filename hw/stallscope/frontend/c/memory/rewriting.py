"""What the passes over a kernel's statements share."""

import bisect
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from stallscope.design.expressions import Expressions
from stallscope.design.statements import RESULTS, Carry, Effect, Loop, Statement, outputs_of, uses_of, walk
from stallscope.design.substitution import E, Substitution, with_carries
from stallscope.design.types import BOOL, I64
from stallscope.design.values import Op, Value

from .storage import Address, Extent, Fetch, Put, Storage, Touch

Statements = tuple[Statement, ...]
_DEEPEST_CONDITION = 64


def needs_of(statement: Statement) -> tuple[Value, ...]:
    """`uses_of`, and the indices in an address."""
    indices = (term for term, _ in statement.address.terms) if isinstance(statement, Touch) else ()
    return (*uses_of(statement), *indices)


def needed_by(body: Iterable[Statement]) -> Iterator[Value]:
    return (value for statement in walk(tuple(body)) for value in needs_of(statement))


def defined_by(body: Iterable[Statement]) -> Iterator[Value]:
    for statement in walk(tuple(body)):
        if isinstance(statement, Loop):
            yield from (value for carry in statement.carries for value in (carry.current, carry.result))
        else:
            yield from outputs_of(statement)


def implies(fact: Value, condition: Value) -> bool:
    """Whether `fact` is known to imply `condition`. A predicate is built as its enclosing one AND a further test."""
    for _ in range(_DEEPEST_CONDITION):
        if fact is condition or (fact.op is Op.AND and fact.operands[1] is condition):
            return True
        if fact.op is not Op.AND:
            break
        fact = fact.operands[0]
    return condition.equals(1)


def idling(values: Expressions, loop: Loop, name: str) -> Loop:
    """The loop, such that a trip changes nothing if it was not entered or has ended. A new carry of that name tells."""
    values.where = loop.where
    active = values.defined(BOOL)
    again = values.all_of(active, loop.again)

    def guarded(each: Statement) -> Statement:
        if not isinstance(each, Loop):
            return replace(each, predicate=values.all_of(active, each.predicate))
        # An inner loop may idle already, by a carry that starts as its `enter`.
        enter = values.all_of(active, each.enter)
        carries = (replace(carry, initial=enter) if carry.initial is each.enter else carry for carry in each.carries)
        return with_carries(each, carries, enter=enter)

    body = tuple(map(guarded, loop.body))
    carries = [replace(carry, next=values.select(active, carry.next, carry.current)) for carry in loop.carries]
    carries.append(Carry(name, loop.enter, active, again, values.defined(BOOL)))
    return replace(loop, carries=tuple(carries), body=body, again=again, counter=None)


class AddressSubstitution(Substitution):
    """It also reaches the values in an `Address`."""

    def effect(self, effect: E) -> E:
        addresses: dict[str, Any] = {
            name: self._address(old)
            for name, old in vars(effect).items()
            if isinstance(old, Address) and any(self(term) is not term for term, _ in old.terms)
        }
        return super().effect(replace(effect, **addresses) if addresses else effect)

    def _address(self, address: Address) -> Address:
        terms = [(self(term), scale) for term, scale in address.terms]
        offset = address.offset + sum(I64.wrap(term.detail) * scale for term, scale in terms if term.is_constant)
        return Address(
            address.storage, offset, tuple(each for each in terms if not each[0].is_constant), address.extent
        )


class Rewriter:
    """A pass that copies statements to `written`. One that can no longer act is left out."""

    def __init__(self, values: Expressions) -> None:
        self.values = values
        self.new = AddressSubstitution(values)
        self.written: list[Statement] = []

    def block(self, statements: Statements) -> Statements:
        outer, self.written = self.written, []
        for statement in statements:
            self.values.where = statement.where
            if isinstance(statement, Loop):
                self._loop_if_entered(statement)
            elif self.new(statement.predicate).equals(0):
                for name in RESULTS:
                    if result := getattr(statement, name, None):
                        self.new[result] = self.values.constant(result.type, 0)
            else:
                self.effect(self.new.effect(statement), statement)
        inner, self.written = self.written, outer
        return tuple(inner)

    def _loop_if_entered(self, loop: Loop) -> None:
        if not self.new(loop.enter).equals(0):
            self.loop(loop)
            return
        for carry in loop.carries:
            self.new[carry.result] = self.new(carry.initial)

    def effect(self, effect: Effect, original: Effect) -> None:
        """`effect` is `original` with the new operands."""
        self.written.append(effect)

    def loop(self, loop: Loop) -> None:
        body = self.block(loop.body)
        self.written.append(self.new.loop(loop, body))


class Indexed:
    """Which parts of a variable are indexed at run time. Each becomes RAM of its own, and the rest needs none."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        reaches: dict[Storage, dict[Extent, bool]] = {}
        for access in statements:
            if isinstance(access, Fetch | Put):
                found, reach = reaches.setdefault(access.address.storage, {}), access.address.reach(access.size)
                found[reach] = found.get(reach, False) or bool(access.address.terms)
        self._extents = {storage: _merged(found) for storage, found in reaches.items() if any(found.values())}

    def __contains__(self, storage: Storage) -> bool:
        return storage in self._extents

    def around(self, access: Fetch | Put) -> Extent | None:
        """The indexed part in which an access lies."""
        extents = self._extents.get(access.address.storage)
        if not extents:
            return None
        first = access.address.reach(access.size)[0]
        position = bisect.bisect_right(extents, first, key=lambda extent: extent[0]) - 1
        return (
            extents[position] if position >= 0 and first < max(extents[position][1], extents[position][0] + 1) else None
        )


def _merged(reaches: dict[Extent, bool]) -> list[Extent]:
    """Joins the ranges that overlap, and keeps those of which some part is indexed."""
    runs: list[tuple[int, int, bool]] = []
    for (first, end), is_indexed in sorted(reaches.items()):
        if runs and first < runs[-1][1]:
            runs[-1] = runs[-1][0], max(end, runs[-1][1]), is_indexed or runs[-1][2]
        else:
            runs.append((first, end, is_indexed))
    return [(first, end) for first, end, is_indexed in runs if is_indexed]
