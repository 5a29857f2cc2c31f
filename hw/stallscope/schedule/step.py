"""Lowers the statements that ride on each pipeline of a compute unit to the actions of its step."""

from dataclasses import dataclass, field, replace
from functools import partial

from stallscope.design.resources import Array, Buffer, Pointer
from stallscope.design.statements import Check, Effect, Load, Store, inputs_of, outputs_of
from stallscope.design.types import BOOL, I64, U64, Int
from stallscope.design.values import Op, Value, reachable

from .actions import Get, GlobalLoad, GlobalStore, Variable
from .aliasing import Access, Aliasing
from .flatten import Flattener, Update, Variables
from .layout import BANK_NUMBER, address_type, stride_of
from .nest import Nest, Segment
from .plan import MemoryPlan, PointerPart


@dataclass(eq=False)
class Placed:
    """An action, with the statement that it came from."""

    action: Effect
    statement: Effect
    segment: Segment

    @property
    def inner(self) -> bool:
        return not self.segment.level.children

    @property
    def always(self) -> bool:
        """It acts in every trip of the innermost loop."""
        return self.inner and self.statement.predicate.equals(1)

    @property
    def access(self) -> Access:
        assert isinstance(self.statement, Load | Store)
        return Access(self.statement, self.segment)


@dataclass(eq=False)
class Step:
    flat: Flattener
    aliasing: Aliasing
    going: Variable
    placed: list[Placed] = field(default_factory=list)
    """In program order."""
    updates: list[Update] = field(default_factory=list)

    @property
    def last(self) -> Value:
        return self.flat.ends(self.flat.top)


def lower_unit(nest: Nest, memory: MemoryPlan) -> list[Step]:
    variables = Variables()
    flatteners = [Flattener(nest, number, variables) for number in range(len(nest.leaves))]
    accesses = [effect for segment in nest.segments for effect in segment.effects if isinstance(effect, Load | Store)]
    in_ram = {access.memory for access in accesses if not access.index.is_constant}
    steps = [Step(flat, Aliasing(nest, flat.top), Variable("going", BOOL, initial=1)) for flat in flatteners]
    for step in steps:
        lowering = _Lowering(step, memory, in_ram)
        for segment in nest.segments:
            if segment.leaf == step.flat.number:
                for effect in segment.effects:
                    lowering.add(effect, segment)
        goes_on = step.flat.make.invert(step.last)
        step.updates.append(step.flat.update(step.going, goes_on, step.flat.leaf.loop.where))
    return steps


def add_updates(steps: list[Step], wanted: list[list[Value]]) -> None:
    """Adds the updates of every variable that is read, by an action or for the `wanted` values of each step."""
    variables = steps[0].flat.variables
    seen: set[Value] = set()
    live: set[Variable] = set()
    pending = [
        [*values, *(value for each in [*step.placed, *step.updates] for value in inputs_of(each.action))]
        for step, values in zip(steps, wanted, strict=True)
    ]
    while any(pending):
        for step, roots in zip(steps, pending, strict=True):
            seen.update(reachable(roots, seen.__contains__))
            roots.clear()
            gets: list[Get] = [get for get in step.flat.gets.values() if get.data in seen and get.variable not in live]
            for get in gets:
                live.add(get.variable)
                for number, make_update in list(variables.updates[get.variable].items()):
                    steps[number].updates.append(make_update())
                    pending[number] += inputs_of(steps[number].updates[-1].action)


class _Lowering:
    def __init__(self, step: Step, memory: MemoryPlan, in_ram: set[Buffer | Pointer | Array]) -> None:
        self._step, self._memory, self._in_ram = step, memory, in_ram
        self._flat, self._make = step.flat, step.flat.make
        self._elements: dict[Variable, Value] = {}
        self._element_writes: dict[Variable, list[Placed]] = {}
        self._stores: dict[Array, list[Placed]] = {}

    def add(self, effect: Effect, segment: Segment) -> None:
        flat, make = self._flat, self._make
        predicate = make.all_of(flat.rides(segment), flat.active(segment.level), flat.value(effect.predicate))
        if isinstance(effect, Load | Store):
            data = self._access(effect, segment, predicate)
            results = [data] if data else []
        else:
            changes = {name: flat.value(value) for name in ["value"] if (value := getattr(effect, name, None))}
            make.where = effect.where
            changes |= {name: make.defined(value.type) for name in _RESULTS if (value := getattr(effect, name, None))}
            action = replace(effect, predicate=predicate, **changes)
            self._step.placed.append(Placed(action, effect, segment))
            results = list(outputs_of(action))
        for original, result in zip(outputs_of(effect), results, strict=True):
            if original is getattr(effect, "data", None) and getattr(effect, "ok", None) is None:
                result = make.select(flat.value(effect.predicate), result, make.constant(result.type, 0))
            flat.define(original, result, segment)

    def _access(self, effect: Load | Store, segment: Segment, predicate: Value) -> Value | None:
        make, memory = self._make, effect.memory
        index = self._flat.value(effect.index)
        value = self._flat.value(effect.value) if isinstance(effect, Store) else None
        make.where = effect.where
        predicate = self._checked(effect, segment, predicate, index)
        if isinstance(memory, Array):
            index = make.convert(index, Int(max(1, (memory.count - 1).bit_length()), signed=False))
            action = replace(effect, predicate=predicate, index=index, **({"value": value} if value else {}))
            placed = Placed(action, effect, segment)
            in_ram = memory in self._in_ram or memory.data is not None
            return self._ram_access(placed, memory) if in_ram else self._register_access(placed, memory)

        address, stride = address_type(self._memory), stride_of(memory.type)
        if isinstance(memory, Buffer):
            bank = make.constant(BANK_NUMBER, memory.bank)
            first = make.constant(address, self._memory.placements[memory].address // stride)
        else:
            bank = make.argument(BANK_NUMBER, (memory.name, PointerPart.BANK))
            first = make.argument(address, (memory.name, PointerPart.FIRST))
        index = make.binary(Op.ADD, first, make.convert(index, address))
        site = {"predicate": predicate, "where": effect.where, "bank": bank, "index": index}
        data = None if value else make.defined(memory.type)
        kind, operand = (GlobalStore, {"value": value}) if value else (GlobalLoad, {"data": data})
        self._step.placed.append(Placed(kind(memory=memory, stride=stride, **site, **operand), effect, segment))
        return data

    def _checked(self, effect: Load | Store, segment: Segment, predicate: Value, index: Value) -> Value:
        """Adds a check of the index, unless it is plainly in range. Returns the predicate of an access that is."""
        make, memory, bounds = self._make, effect.memory, effect.index.bounds
        assert isinstance(index.type, Int)
        if isinstance(memory, Pointer):
            count = make.argument(address_type(self._memory), (memory.name, PointerPart.COUNT))
            message = f"the buffer given for `{memory.name}`. Pass a larger buffer, or keep the index within this one"
        elif bounds and bounds[0] >= 0 and bounds[1] < memory.count:
            return predicate
        else:
            count = make.constant(U64, memory.count)
            message = f"`{memory.name}`. Keep it from 0 to {memory.count - 1}, or make `{memory.name}` larger"
        # Read as unsigned, with a bit to spare, a negative index lies beyond every count.
        count_bits = memory.count.bit_length() if count.is_constant else count.type.bits  # type: ignore[union-attr]
        wide = Int(max(index.type.bits, count_bits + 1), signed=False)
        inside = make.binary(Op.LESS, make.convert(index, wide), make.convert(count, wide))
        check = Check(
            predicate=make.all_of(predicate, make.invert(inside)),
            where=effect.where,
            message=f"index {{value}} is out of bounds for {message}",
            value=make.convert(index, I64) if index.type.bits > 64 else index,
        )
        self._step.placed.append(Placed(check, effect, segment))
        return make.all_of(predicate, inside)

    def _ram_access(self, placed: Placed, array: Array) -> Value | None:
        """The RAM is read before the step's writes and takes those all at once, so what they would change is forwarded."""
        make, action = self._make, placed.action
        assert isinstance(action, Load | Store)
        data = None
        if isinstance(action, Load):
            data = make.defined(array.type)
            placed.action = replace(action, data=data)
        for earlier in self._stores.setdefault(array, []):
            store = earlier.action
            assert isinstance(store, Store)
            if self._step.aliasing.in_one_step(earlier.access, placed.access):
                same = (
                    make.binary(Op.EQUAL, store.index, action.index) if store.index is not action.index else make.true
                )
                if data:
                    data = make.select(make.all_of(store.predicate, same), store.value, data)
                else:
                    overwritten = make.all_of(action.predicate, same)
                    earlier.action = replace(store, predicate=make.all_of(store.predicate, make.invert(overwritten)))
        if isinstance(action, Store):
            self._stores[array].append(placed)
        self._step.placed.append(placed)
        return data

    def _register_access(self, placed: Placed, array: Array) -> Value | None:
        """An array whose indices are all constant is a variable for each element."""
        flat, action = self._flat, placed.action
        assert isinstance(action, Load | Store)
        position = action.index.detail
        variable = flat.variables.variable((array, position), f"`{array.name}[{position}]`", array.type)
        held = self._elements.get(variable) or flat.get(variable)
        if isinstance(action, Load):
            return held
        self._elements[variable] = self._make.select(action.predicate, action.value, held)
        self._element_writes.setdefault(variable, []).append(placed)
        flat.variables.updates[variable][flat.number] = partial(self._element_update, variable)
        return None

    def _element_update(self, variable: Variable) -> Update:
        writes = self._element_writes[variable]
        when = self._make.any_of(*(self._flat.rides(write.segment) for write in writes))
        inner = any(write.inner for write in writes)
        return self._flat.update(variable, self._elements[variable], writes[-1].action.where, None if inner else when)


_RESULTS = ("data", "group", "ok")
