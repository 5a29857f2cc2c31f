"""The values of a function's locals: merged where branches join, and carried from one trip of a loop to the next."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from stallscope.design.body import Body, OpenCarry, OpenLoop
from stallscope.design.errors import StallscopeError
from stallscope.design.expressions import Expressions
from stallscope.design.types import Int, Type
from stallscope.design.values import Value

from .choosing import chosen, selected
from .conversion import common_type, converted, type_of, typed
from .items import ENUM_REMEDY, Item, Unusable, is_data


@dataclass(frozen=True, eq=False)
class Binding:
    item: Item
    assigned: Value
    """Whether the local has been given a value yet."""


Bindings: TypeAlias = dict[str, Binding]


@dataclass(eq=False)
class _AtTripStart:
    """What a local held when a trip began.

    It becomes a carry only once a type is asked of it: a local that the loop itself first assigns has none yet.
    """

    name: str
    loop: OpenLoop
    before: Binding | None
    flag: OpenCarry | None = None
    """Carries `assigned`, unless that was true before the loop."""
    carries: dict[Type, OpenCarry] = field(default_factory=dict)

    @property
    def origin(self) -> Binding | None:
        """The local before the outermost loop that changes it."""
        return self.before.item.origin if self.before and isinstance(self.before.item, _AtTripStart) else self.before

    @property
    def obstacle(self) -> Unusable | None:
        """Why the local cannot be carried, if it held something other than data."""
        if self.origin is None or is_data(self.origin.item):
            return None
        return self.origin.item if isinstance(self.origin.item, Unusable) else _changed_by_loop(self)

    def carry(self, type: Type) -> OpenCarry:
        if type not in self.carries:
            values, item = self.loop.values, self.before.item if self.before else None
            if isinstance(item, _AtTripStart) and not item.obstacle:
                initial = item.carry(type).current
            else:
                initial = converted(values, item, type) if is_data(item) else values.constant(type, 0)
            self.carries[type] = self.loop.carry(self.name, initial)
        return self.carries[type]


def _changed_by_loop(earlier: _AtTripStart) -> Unusable:
    is_enum = earlier.origin is not None and isinstance(earlier.origin.item, enum.Enum)
    return Unusable(
        f"the loop at line {earlier.loop.where.line} assigns '{earlier.name}', and only a number, vector or struct can "
        f"be kept from trip to trip: {ENUM_REMEDY if is_enum else 'keep an index or separate locals instead'}"
    )


def read(body: Body, name: str, binding: Binding, type: Type | None) -> Item:
    """What a local holds. `type` is that of its first value, if it has had one."""
    item = binding.item
    if isinstance(item, _AtTripStart):
        if item.obstacle:
            return item.obstacle
        type = type_of(item.origin.item) if item.origin else type
        if type is None:
            raise StallscopeError(f"'{name}' is read before it is assigned: give it a value before the loop")
        item = item.carry(type).current
    if not binding.assigned.equals(1) and not body.implies(binding.assigned):
        message = f"'{name}' is read before it is assigned: give it a value on every path that leads here"
        if binding.assigned.equals(0) and body.is_unconditional:
            raise StallscopeError(message)
        body.check(body.values.invert(binding.assigned), message)
    return item


def merged(values: Expressions, paths: Sequence[tuple[Value, Bindings]]) -> Bindings:
    """The locals after paths join, given for each the condition that it was the one taken."""
    result: Bindings = {}
    for name in {name: None for _, bindings in paths for name in bindings}:
        found = [(when, bindings.get(name)) for when, bindings in paths]
        first = found[0][1]
        if first and all(binding is first for _, binding in found):
            result[name] = first
            continue
        flags = [(when, binding.assigned if binding else values.false) for when, binding in found]
        items = [(when, binding.item) for when, binding in found if binding]
        result[name] = Binding(_merged_item(values, items), selected(values, flags))
    return result


def _merged_item(values: Expressions, options: list[tuple[Value, Item]]) -> Item:
    earlier = next((item for _, item in options if isinstance(item, _AtTripStart)), None)
    assigned = [(when, item) for when, item in options if not isinstance(item, _AtTripStart)]
    if earlier is None or not assigned:
        return chosen(values, options)
    if earlier.obstacle or not all(is_data(item) for _, item in assigned):
        return earlier.obstacle or _changed_by_loop(earlier)
    type = common_type([item for _, item in assigned])
    return chosen(values, [(when, item.carry(type).current if item is earlier else item) for when, item in options])


class Carried:
    """The locals that one loop assigns."""

    def __init__(self, loop: OpenLoop, before: Bindings, assigned: Sequence[str], altered: Sequence[str]) -> None:
        """`altered` are those of which a part is assigned, which leaves the name of a memory as it is."""
        self._loop, self._before = loop, before
        self._earlier: list[_AtTripStart] = []
        self.at_start = dict(before)
        holds_data = [name for name in altered if name in before and _is_or_was_data(before[name].item)]
        for name in dict.fromkeys([*assigned, *holds_data]):
            earlier = _AtTripStart(name, loop, before.get(name))
            was_assigned = earlier.before.assigned if earlier.before else loop.values.false
            if not was_assigned.equals(1):
                earlier.flag = loop.carry(f"{name}_assigned", was_assigned)
            self._earlier.append(earlier)
            self.at_start[name] = Binding(earlier, earlier.flag.current if earlier.flag else was_assigned)

    def after(self, at_end: Bindings, runs: Value) -> Bindings:
        """Closes the carries, given the locals at the end of a trip and whether there is a first one."""
        values, result = self._loop.values, dict(self._before)
        for earlier in self._earlier:
            end = at_end[earlier.name]
            if end.item is earlier:
                continue
            assigned = values.true
            if flag := earlier.flag:
                flag.next = end.assigned
                assigned = values.any_of(flag.initial, runs) if end.assigned.equals(1) else flag.result
            result[earlier.name] = Binding(self._closed(earlier, end.item, runs), assigned)
        return result

    def _closed(self, earlier: _AtTripStart, item: Item, runs: Value) -> Item:
        """The local after the loop, given that it holds `item` at the end of a trip."""
        type = type_of(item) if is_data(item) else None
        for other in earlier.carries.keys() - {type}:
            if type is None or not isinstance(other, Int) or other.bits < type.bits:
                raise StallscopeError(
                    f"'{earlier.name}' holds {other} when a trip of this loop starts, and something else when it "
                    "ends: use two names",
                    self._loop.where,
                )
            earlier.carries[other].next = converted(self._loop.values, item, other)
        if type is None or (earlier.obstacle and not runs.equals(1)):
            return _changed_by_loop(earlier)
        carry = earlier.carry(type)
        carry.next = typed(self._loop.values, item)
        return carry.result


def _is_or_was_data(item: Item) -> bool:
    return is_data(item) or isinstance(item, _AtTripStart)
