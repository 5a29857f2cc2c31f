"""Computes a pipeline's values in the generated code.

A whole stretch is computed at once as a step leaves its station, which the interlocks make the same as computing each
operation at its own offset. What a later station needs waits in a ring, at the step's number.
"""

from itertools import pairwise
from typing import Any

from stallscope.design.network import Implicit
from stallscope.design.resources import Array
from stallscope.design.statements import Load, Store
from stallscope.design.types import byte_size
from stallscope.design.values import Op, Value, reachable
from stallscope.schedule.actions import Get, Set
from stallscope.schedule.pipeline import Pipeline
from stallscope.schedule.plan import UnitPlan

from ..emit.code import Code
from ..emit.heap import Ring
from ..emit.layout import leaves_of
from ..emit.numbers import Number
from ..emit.places import Frame, Place
from ..emit.values import Held, Values
from .arrays import SharedArrays, place_array
from .steering import Wanted


class Storage:
    """The arguments, constants, variables and arrays of a compute unit, which its pipelines share."""

    def __init__(
        self,
        code: Code,
        frame: Frame,
        plan: UnitPlan,
        arguments: dict[Any, Place],
        constants: list[Value],
        wanted: Wanted,
        shared: SharedArrays,
    ) -> None:
        """`constants` are those that other units with the same code may have other numbers for."""
        self.code, self.arguments, self.wanted, self.values = code, arguments, wanted, Values(code)
        self.frame = frame
        self.constants = {each: code.constant(each.detail % (1 << each.type.bits)) for each in constants}
        self.variables = {
            each: code.value_cell(each.type, each.initial, steers=each in wanted.steering) for each in plan.variables
        }
        self._arrays = dict(shared.places) if plan.shared_accesses else {}
        for action in (action for each in plan.pipelines for station in each.stations for action in station.actions):
            if isinstance(action, Load | Store) and action.memory in wanted and action.memory not in self._arrays:
                array = action.memory
                assert isinstance(array, Array)
                self._arrays[array] = place_array(
                    code, array, byte_size(array.type), wanted, changes=array.data is None
                )

    def element_address(self, access: Load | Store, index: Held) -> Any:
        start, stride = self._arrays[access.memory]
        return start.address(Number(self.code, index).resized() * stride)


class Datapath:
    """The rings that carry values from the station that computes them to later ones.

    A ring is made when a station first needs it, so the stations must be emitted from the last to the first.
    """

    def __init__(self, storage: Storage, pipeline: Pipeline) -> None:
        self.storage, self.pipeline = storage, pipeline
        self.departed = [storage.code.cell() for _ in pipeline.stations]
        """How many steps have left each station."""
        storage.code.control.differences += pairwise(self.departed)
        self.rings: list[dict[Value, Ring]] = [{} for _ in pipeline.stations]

    def ring(self, value: Value, station: int) -> Ring:
        if value not in self.rings[station]:
            steps = self.pipeline.steps_between(station, len(self.departed) - 1)
            code, steers = self.storage.code, value in self.storage.wanted.steering
            for counts in code.in_each_instance(self.departed[station], self.departed[-1]):
                ring = Ring(code, steps, byte_size(value.type), leaves_of(value.type), *counts)
                self.rings[station].setdefault(value, ring)
                if steers:
                    code.control.contents.append(ring.contents)
        return self.rings[station][value]


class Step:
    """The values of the step at a station. Each is emitted when it is first asked for, and then kept in `held`."""

    def __init__(self, datapath: Datapath, station: int) -> None:
        self._datapath, self._station = datapath, station
        self._pipeline, self._storage, self._values = datapath.pipeline, datapath.storage, datapath.storage.values
        self.held: dict[Value, Held] = {}

    def branch(self) -> "Step":
        """A copy for use inside `Code.when`, since what is computed there does not exist after it."""
        twin = Step(self._datapath, self._station)
        twin.held = dict(self.held)
        return twin

    def number(self, value: Value) -> Number:
        return Number(self._storage.code, self.value(value))

    def value(self, wanted: Value) -> Held:
        pending = [wanted]
        while pending:
            missing = [value for value in reachable(pending[-1:], self._is_at_hand) if value not in self.held]
            indices = [
                load.index
                for value in missing
                if (load := self._array_read(value)) and not self._is_at_hand(load.index)
            ]
            if indices:
                pending += indices
                continue
            pending.pop()
            for value in missing:
                self._storage.code.end_long_block()
                self.held[value] = self._compute(value)
        return self._fetch(wanted)

    def leave(self) -> None:
        """Computes the stretch: its accesses to arrays in their order, then what it keeps, and last its variables."""
        storage, values, step = self._storage, self._values, self._datapath.departed[self._station].get()
        actions = self._pipeline.stations[self._station].actions
        for action in actions:
            if isinstance(action, Load) and action.data in storage.wanted:
                self.value(action.data)
            elif isinstance(action, Store) and action.memory in storage.wanted:
                address, held = self._address(action), self.value(action.value)
                with storage.code.when(self.number(action.predicate)):
                    values.store(action.value.type, address, held)
        writes = [action for action in actions if isinstance(action, Set) and action.variable in storage.wanted]
        for value, ring in self._datapath.rings[self._station].items():
            values.store(value.type, ring.address(step), self.value(value))
        prepared = [(self.number(each.predicate), self._address(each), self.value(each.value)) for each in writes]
        for action, (happens, address, held) in zip(writes, prepared, strict=True):
            with storage.code.when(happens):
                values.store(action.value.type, address, held)

    def _address(self, action: Get | Set | Load | Store) -> Any:
        if isinstance(action, Get | Set):
            return self._storage.variables[action.variable].address()
        return self._storage.element_address(action, self.value(action.index))

    def _array_read(self, value: Value) -> Load | None:
        definer = self._pipeline.definers.get(value)
        return definer if isinstance(definer, Load) else None

    def _made_at(self, value: Value) -> int:
        start = self._pipeline.start_of(value)
        is_broadcast = value.op is Op.PACK and len(set(value.operands)) == 1
        return self._station if start is None or is_broadcast else self._pipeline.stretch_at(start)

    def _is_at_hand(self, value: Value) -> bool:
        """It has been emitted already, comes from an earlier station's ring, or need not be computed."""
        return value in self.held or self._made_at(value) < self._station or self._is_left_out(value)

    def _is_left_out(self, value: Value) -> bool:
        """One with no start is computed anyway: units of one kind need not agree on whether it is wanted."""
        return value in self._storage.wanted.left_out and self._pipeline.start_of(value) is not None

    def _fetch(self, value: Value) -> Held:
        if self._is_left_out(value):
            return self._values.zero(value.type)
        if value not in self.held:
            ring = self._datapath.ring(value, self._made_at(value))
            self.held[value] = self._values.load(value.type, ring.address(self._datapath.departed[self._station].get()))
        return self.held[value]

    def _compute(self, value: Value) -> Held:
        if (constant := self._storage.constants.get(value)) and constant.varies:
            return self._values.from_bits(value.type, constant.get(value.type.bits))
        if value.op is Op.ARGUMENT:
            argument = self._values.load(value.type, self._storage.arguments[value.detail].address())
            if value.detail is not Implicit.FIRST_GROUP and not isinstance(argument, list):
                self._storage.code.repeating.add(argument)
            return argument
        if value.op is Op.DEFINED:
            definer = self._pipeline.definers[value]
            assert isinstance(definer, Get | Load), "a site's result is given when the step leaves"
            return self._values.load(value.type, self._address(definer))
        return self._values.compute(value, [self._fetch(operand) for operand in value.operands])
