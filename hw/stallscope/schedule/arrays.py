"""Lowers a step's accesses to on-chip arrays."""

from dataclasses import replace
from functools import partial

from stallscope.design.resources import Array, Memory
from stallscope.design.statements import Load, Store
from stallscope.design.values import Op, Value

from .actions import Variable
from .flatten import Update
from .step import Placed, Step


class ArrayLowering:
    def __init__(self, step: Step, indexed: set[Memory]) -> None:
        """`indexed` are the memories that the compute unit somewhere gives a run-time index."""
        self._step, self._indexed, self._make = step, indexed, step.flat.make
        self._stores: dict[Array | Variable, list[Placed]] = {}
        self._elements: dict[Variable, Value] = {}

    def add(self, placed: Placed, array: Array) -> tuple[Value, ...]:
        """Returns what a load gives."""
        action = placed.action
        assert isinstance(action, Load | Store)
        if array in self._indexed or array.data is not None:
            return self._in_ram(placed, action, array)
        return self._in_registers(placed, action, array)

    def _in_ram(self, placed: Placed, action: Load | Store, array: Array) -> tuple[Value, ...]:
        """A step reads the RAM before it writes, and writes all at once. So a load is forwarded what an earlier store
        would have given it, and a store cancels an earlier one to its element."""
        make, results = self._make, [action.data] if isinstance(action, Load) else []
        for earlier in self._stores.setdefault(array, []):
            store = earlier.action
            assert isinstance(store, Store)
            if not self._step.aliasing.in_one_step(earlier.access, placed.access):
                continue
            same = make.true if store.index is action.index else make.binary(Op.EQUAL, store.index, action.index)
            if results:
                results = [make.select(make.all_of(store.predicate, same), store.value, results[0])]
            else:
                cancelled = make.all_of(action.predicate, same)
                earlier.action = replace(store, predicate=make.all_of(store.predicate, make.invert(cancelled)))
        if isinstance(action, Store):
            self._stores[array].append(placed)
        self._step.placed.append(placed)
        return tuple(results)

    def _in_registers(self, placed: Placed, action: Load | Store, array: Array) -> tuple[Value, ...]:
        """An array whose indices are all constant is a variable for each element."""
        flat, position = self._step.flat, action.index.detail
        variable = flat.variables.variable((array, position), f"'{array.name}[{position}]'", array.type)
        held = self._elements.get(variable) or flat.get(variable)
        if isinstance(action, Load):
            return (held,)
        self._elements[variable] = self._make.select(action.predicate, action.value, held)
        self._stores.setdefault(variable, []).append(placed)
        flat.variables.updates[variable][flat.number] = partial(self._update, variable)
        return ()

    def _update(self, variable: Variable) -> Update:
        flat, stores = self._step.flat, self._stores[variable]
        when = (
            None
            if any(store.inner for store in stores)
            else self._make.any_of(*(flat.rides(each.segment) for each in stores))
        )
        return flat.update(variable, self._elements[variable], stores[-1].action.where, when)
