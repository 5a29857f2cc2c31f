"""Lowers a step's accesses to on-chip arrays that are held in registers."""

from collections import Counter
from functools import partial

from stallscope.design.resources import Array, ArrayForm
from stallscope.design.statements import Load, Store
from stallscope.design.types import BOOL
from stallscope.design.values import Op, Value
from stallscope.schedule.actions import Variable
from stallscope.schedule.analysis.nest import Nest

from .flatten import Update
from .step import Placed, Step


def arrays_in_registers(nest: Nest) -> set[Array]:
    """Those whose indices are all constant, and shift registers: one step stores to most of their elements.

    An array that states its form has it, as far as `Compiler.most_selections` allows.
    """
    run_time, most_stored = Counter[Array](), Counter[Array]()
    for segment in nest.segments:
        stored: set[tuple[Array, int]] = set()
        loads = (each for each in segment.effects if isinstance(each, Load) and nest.compiler.shifts_in_outer_loops)
        moved = {(each.memory, each.data) for each in loads if each.index.is_constant}
        for access in segment.effects:
            if isinstance(access, Load | Store) and isinstance(access.memory, Array) and access.memory.data is None:
                run_time[access.memory] += not access.index.is_constant
                if not isinstance(access, Store) or not access.index.is_constant:
                    continue
                if not segment.level.children or (access.memory, access.value) in moved:
                    stored.add((access.memory, access.index.detail))
        most_stored |= Counter(array for array, _ in stored)
    fewest, most = nest.compiler.fewest_shifted, nest.compiler.most_selections

    def wants_registers(array: Array) -> bool:
        if array in nest.shared or array.buffer or array.form is ArrayForm.RAM:
            return False
        is_shifted = most_stored[array] >= max(array.count / 2, fewest)
        return array.form is ArrayForm.REGISTERS or is_shifted or not run_time[array]

    return {array for array, accesses in run_time.items() if wants_registers(array) and accesses * array.count <= most}


class Registers:
    """A variable for each element."""

    def __init__(self, step: Step) -> None:
        self._flat, self._make = step.flat, step.flat.make
        self._stores: dict[Variable, list[Placed]] = {}
        self._elements: dict[Variable, Value] = {}

    def load(self, array: Array, index: Value) -> Value:
        if index.is_constant:
            return self._held(self._variable(array, index.detail))
        make = self._make
        choices = [self._held(self._variable(array, position)) for position in range(array.count)]
        for bit in range((array.count - 1).bit_length()):
            is_odd = make.convert(make.binary(Op.SHIFT_RIGHT, index, make.constant(index.type, bit)), BOOL)
            pairs = (choices[start : start + 2] for start in range(0, len(choices), 2))
            choices = [make.select(is_odd, pair[-1], pair[0]) for pair in pairs]
        return choices[0]

    def store(self, array: Array, placed: Placed, action: Store) -> None:
        make, index = self._make, action.index
        for position in [index.detail] if index.is_constant else range(array.count):
            variable = self._variable(array, position)
            happens = make.all_of(action.predicate, make.binary(Op.EQUAL, index, make.constant(index.type, position)))
            self._elements[variable] = make.select(happens, action.value, self._held(variable))
            self._stores.setdefault(variable, []).append(placed)
            self._flat.variables.updates[variable][self._flat.number] = partial(self._update, variable)

    def _variable(self, array: Array, position: int) -> Variable:
        initial = (
            0 if array.initial is None else int.from_bytes(array.initial[position : position + 1].tobytes(), "little")
        )
        return self._flat.variables.variable((array, position), f"'{array.name}[{position}]'", array.type, initial)

    def _held(self, variable: Variable) -> Value:
        return self._elements.get(variable) or self._flat.get(variable)

    def _update(self, variable: Variable) -> Update:
        flat, stores = self._flat, self._stores[variable]
        included = (flat.includes(each.segment) for each in stores)
        when = None if any(store.inner for store in stores) else self._make.any_of(*dict.fromkeys(included))
        return flat.update(variable, self._elements[variable], stores[-1].action.where, when)
