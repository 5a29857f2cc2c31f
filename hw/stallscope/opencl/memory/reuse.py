"""Adds loads and stores as an optimising compiler would: none that repeats a load, and none that is overwritten."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from stallscope.design.expressions import Expressions
from stallscope.design.resources import Memory, alias_class
from stallscope.design.statements import Load, Statement, Store
from stallscope.design.values import Value

from .linear import Sums
from .rewriting import implies


@dataclass(slots=True)
class _Known:
    predicate: Value
    value: Value
    store: Store | None = None
    """The one that wrote it, as long as nothing can have read it from memory."""


_Row = dict[int, _Known]
"""By the constant part of an index. Indices that differ in nothing else are different elements."""


class Reuse:
    def __init__(self, values: Expressions) -> None:
        self._values, self._sums = values, Sums()
        self._known: dict[Hashable, dict[Hashable, _Row]] = {}
        """By alias class, and then by memory and the run-time part of an index."""
        self._unread: dict[Hashable, tuple[Hashable, _Row]] = {}
        """By alias class: the key and the row of the latest store. Only that row can hold stores that are unread."""
        self.overwritten: set[Statement] = set()

    def _find(self, memory: Memory, index: Value) -> tuple[Hashable, _Row, int]:
        total = self._sums.of(index)
        key = (memory, frozenset(total.terms.items()))
        return key, self._known.setdefault(alias_class(memory), {}).setdefault(key, {}), total.constant

    def load(self, load: Load, written: list[Statement], *, is_volatile: bool = False) -> Value:
        key, row, position = self._find(load.memory, load.index)
        known = row.get(position)
        if known and not is_volatile and implies(load.predicate, known.predicate):
            return known.value
        group = alias_class(load.memory)
        if group in self._unread and self._unread[group][0] != key:
            self._settle(group)
        row[position] = _Known(load.predicate, load.data)
        written.append(load)
        return load.data

    def store(self, store: Store, written: list[Statement], *, is_volatile: bool = False) -> None:
        key, row, position = self._find(store.memory, store.index)
        known = row.get(position)
        if known and known.store and implies(known.predicate, store.predicate):
            self.overwritten.add(known.store)
        group = alias_class(store.memory)
        self._known[group], self._unread[group] = {key: row}, (key, row)
        row[position] = _Known(store.predicate, store.value, None if is_volatile else store)
        if known and not implies(known.predicate, store.predicate) and implies(store.predicate, known.predicate):
            row[position] = _Known(known.predicate, self._values.select(store.predicate, store.value, known.value))
        written.append(store)

    def _settle(self, group: Hashable) -> None:
        """Its stores may have been read, so no later one can replace them."""
        for known in self._unread.pop(group)[1].values():
            known.store = None

    def forget(self, memories: Iterable[Memory] | None = None) -> None:
        """Forgets what these memories hold, by default all. No store so far can be replaced after this."""
        for group in list(self._unread):
            self._settle(group)
        for group in list(self._known) if memories is None else map(alias_class, memories):
            self._known.pop(group, None)

    @contextmanager
    def inside(self, enter: Value) -> Iterator[None]:
        """For the body of a loop, once what it may change has been forgotten."""

        def seen_inside(row: _Row) -> _Row:
            return {at: _Known(self._values.true, k.value) for at, k in row.items() if implies(enter, k.predicate)}

        outer = self._known
        self._known = {group: {key: seen_inside(row) for key, row in rows.items()} for group, rows in outer.items()}
        yield
        self.forget()
        self._known = outer
