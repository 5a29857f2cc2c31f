"""Keeps an element that a loop updates at a fixed address in a variable, which is loaded before and stored after.

So `sums[row] += x` in an inner loop is a sum like any other, and can take an accumulator.
"""

from collections.abc import Hashable
from dataclasses import replace
from itertools import pairwise

from stallscope.design.expressions import Expressions
from stallscope.design.statements import Carry, Fence, Loop, Read, Statement, Write, outputs_of
from stallscope.design.values import Value, reachable

from .linear import Sums
from .rewriting import AddressSubstitution, Statements
from .storage import Barrier, Exchange, Fetch, Put, Storage, Touch

_Cell = list[Fetch | Put]
"""A loop's accesses to one address, in their order."""


def keep_cells(values: Expressions, body: Statements) -> Statements:
    return _Keeping(values).block(body)


class _Keeping:
    def __init__(self, values: Expressions) -> None:
        self._values, self._sums = values, Sums()

    def block(self, statements: Statements) -> Statements:
        written: list[Statement] = []
        for statement in statements:
            if isinstance(statement, Loop):
                written += self._around(replace(statement, body=self.block(statement.body)))
            else:
                written.append(statement)
        return tuple(written)

    def _around(self, loop: Loop) -> list[Statement]:
        """The loop, between the loads and the stores of its cells. Only one with no loop inside has any."""
        if not (cells := self._cells_of(loop)):
            return [loop]
        values, new = self._values, AddressSubstitution(self._values)
        numbers = {access: number for number, cell in enumerate(cells) for access in cell}
        stores = [next(each for each in reversed(cell) if isinstance(each, Put)) for cell in cells]
        currents = [values.defined(store.value.type) for store in stores]
        held, body = list(currents), []
        for statement in loop.body:
            assert not isinstance(statement, Loop)
            values.where = statement.where
            if not isinstance(statement, Fetch | Put) or (number := numbers.get(statement)) is None:
                body.append(new.effect(statement))
            elif isinstance(statement, Fetch):
                new[statement.data] = held[number]
            else:
                held[number] = values.select(new(statement.predicate), new(statement.value), held[number])
        before, carries, after = list[Statement](), [], list[Statement]()
        for store, current, last in zip(stores, currents, held, strict=True):
            initial, result = values.defined(current.type), values.defined(current.type)
            before.append(Fetch(predicate=loop.enter, where=store.where, address=store.address, data=initial))
            carries.append(Carry(f"{store.address.storage.name}[...]", initial, current, last, result))
            after.append(replace(store, predicate=loop.enter, value=result))
        return [*before, new.loop(loop, tuple(body), carries), *after]

    def _cells_of(self, loop: Loop) -> list[_Cell]:
        """Nothing else may see a cell while the loop runs, and the loop must come to an end."""
        if loop.counter is None or any(isinstance(each, Loop | Fence | Barrier) for each in loop.body):
            return []
        talks = any(isinstance(each, Read | Write) for each in loop.body)
        groups: dict[Hashable, list[Touch]] = {}
        for each in loop.body:
            if isinstance(each, Touch) and not (talks and _is_off_chip(each.address.storage)):
                groups.setdefault(each.address.storage.alias_class, []).append(each)
        changing = {carry.current for carry in loop.carries}
        changing.update(value for each in loop.body if not isinstance(each, Loop) for value in outputs_of(each))
        return [cell for touches in groups.values() for cell in self._cells_among(touches, changing)]

    def _cells_among(self, touches: list[Touch], changing: set[Value]) -> list[_Cell]:
        """None, unless any two of these accesses either are to one cell or never meet."""
        first = touches[0].address
        terms, cells = self._sums.of_address(first).terms, dict[tuple[int, object], _Cell]()
        if first.storage.is_ring or not changing.isdisjoint(reachable(terms)):
            return []
        for each in touches:
            if not isinstance(each, Fetch | Put) or isinstance(each, Exchange) or each.is_volatile:
                return []
            place = self._sums.of_address(each.address)
            if each.address.storage is not first.storage or place.terms != terms:
                return []
            type = each.data.type if isinstance(each, Fetch) else each.value.type
            cells.setdefault((place.constant, type), []).append(each)
        spans = sorted((start, start + cell[0].size) for (start, _), cell in cells.items())
        if any(end > start for (_, end), (start, _) in pairwise(spans)):
            return []
        return [
            cell
            for cell in cells.values()
            if any(isinstance(each, Fetch) for each in cell)
            and any(isinstance(each, Put) and each.predicate.equals(1) for each in cell)
            and all(changing.isdisjoint(reachable(term for term, _ in each.address.terms)) for each in cell)
        ]


def _is_off_chip(storage: Storage) -> bool:
    return storage.pointer is not None and not storage.pointer.is_on_chip
