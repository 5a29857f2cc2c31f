"""Puts a kernel's code into loops over work-items. A barrier ends one such loop, and starts the next."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from stallscope.design.errors import Source
from stallscope.design.expressions import Expressions
from stallscope.design.launches import ItemLoops, WorkItems
from stallscope.design.ranges import is_equal
from stallscope.design.statements import Check, Effect, Loop, Statement, walk
from stallscope.design.substitution import with_carries
from stallscope.design.types import BOOL, Type, byte_size
from stallscope.design.values import Op, Value, reachable
from stallscope.frontend.c.memory.bits import raw
from stallscope.frontend.c.memory.fills import puts_of
from stallscope.frontend.c.memory.rewriting import Rewriter, Statements, defined_by, needed_by
from stallscope.frontend.c.memory.storage import (
    Address,
    Barrier,
    Declare,
    Fetch,
    Fill,
    Promise,
    Put,
    Space,
    Storage,
    Touch,
    Turn,
)

_DIVERGED = (
    "only some work-items of a group make a trip of this loop, which has a barrier: "
    "let all of them make every trip, and put the condition or the return after the barrier"
)


def has_barrier(body: Statements) -> bool:
    return any(isinstance(statement, Barrier) for statement in walk(body))


def over_work_items(items: WorkItems, body: Statements, most_items: int) -> tuple[Loop, bool]:
    """Also tells whether it keeps anything for each work-item, so that a group can have no more than `most_items`."""
    splitter = _Splitter(items, body, most_items // items.lanes) if has_barrier(body) else None
    if splitter:
        passes = splitter.statements()
    else:
        passes = (items.loops.around(body, _promises(items, body, Space.GLOBAL, Space.LOCAL)),)
    loop = items.over_groups((*_promises(items, body, Space.GLOBAL), *passes))
    return loop, bool(splitter and splitter.keeps_values)


def _promises(items: WorkItems, body: Statements, *spaces: Space) -> Statements:
    """OpenCL orders no access of one work-item after another's, except for atomics, which are volatile."""
    accesses = [each for each in walk(body) if isinstance(each, Fetch | Put) and each.address.storage.space in spaces]
    ordered = {access.address.storage for access in accesses if access.is_volatile}
    return tuple(
        Promise(predicate=items.values.true, where=items.where, storage=storage, distance=None)
        for storage in dict.fromkeys(access.address.storage for access in accesses)
        if storage not in ordered
    )


@dataclass(eq=False)
class _Pass:
    """The code between two barriers, which becomes one loop over the work-items."""

    where: Source
    body: list[Statement] = field(default_factory=list)
    saved: list[tuple[Storage, Value]] = field(default_factory=list)
    """Values that later passes need, each with the array in which every work-item saves its own."""
    decided: list[tuple[Storage, Value]] = field(default_factory=list)
    """Conditions of a loop around barriers."""


@dataclass(eq=False)
class _Repeat:
    """A loop with a barrier in it. It stays outside the loops over work-items."""

    loop: Loop
    parts: list["_Pass | _Repeat"]
    enter: Storage | None = None
    again: Storage | None = None
    """Where the work-items leave each of the loop's conditions, unless it is computed outside their loops."""


class _Splitter:
    """Splits a kernel at its barriers."""

    def __init__(self, items: WorkItems, body: Statements, most_items: int) -> None:
        self._items, self._values, self._most_items = items, items.values, most_items
        self._ids = items.loops.ids
        self._slots: dict[Value, Storage] = {}
        self._for_any: set[Storage] = set()
        """The slots of the conditions that hold if any work-item's does. On the others, OpenCL has them all agree."""
        self._varying = varying_values(body, self._ids)
        self._parts = self._cut(body, items.where)
        passes = list(_passes(self._parts))
        self._defined_in = {value: each for each in passes for value in defined_by(each.body)}
        for each in passes:
            for value in self._taken_by(each):
                if value not in self._slots:
                    self._slots[value] = self._slot("kept value", value.type, self._defined_in[value].where)
                    self._defined_in[value].saved.append((self._slots[value], value))
        self._copies = {
            storage: replace(storage, space=Space.LOCAL, size=storage.size * most_items)
            for storage in _outliving_a_pass(passes)
        }

    @property
    def keeps_values(self) -> bool:
        return bool(self._slots or self._copies)

    def _slot(self, name: str, type: Type, where: Source, count: int | None = None) -> Storage:
        element = raw(byte_size(type)) if type.bits % 8 else type
        return Storage(name, Space.LOCAL, element, byte_size(type) * (count or self._most_items), where)

    def _varies(self, value: Value) -> bool:
        return any(each in self._varying for each in reachable([value]))

    def _cut(self, body: Statements, where: Source) -> list[_Pass | _Repeat]:
        parts: list[_Pass | _Repeat] = []
        current = _Pass(where)
        for statement in body:
            if isinstance(statement, Barrier) or (isinstance(statement, Loop) and has_barrier(statement.body)):
                parts += [current] * bool(current.body and not all(isinstance(s, Declare) for s in current.body))
                if isinstance(statement, Loop):
                    parts.append(self._repeat(statement, parts))
                current = _Pass(statement.where)
            elif not isinstance(statement, Promise):
                current.body.append(statement)
        return parts + [current] * bool(current.body)

    def _repeat(self, loop: Loop, before: list[_Pass | _Repeat]) -> _Repeat:
        repeat = _Repeat(loop, self._cut(loop.body, loop.where))
        for carry in loop.carries:
            if carry.current in self._varying:
                slot = self._slot(carry.name, carry.current.type, loop.where)
                self._slots |= {carry.current: slot, carry.result: slot}
                _last_pass(before, loop.where).saved.append((slot, carry.initial))
                _last_pass(repeat.parts, loop.where).saved.append((slot, carry.next))
        repeat.enter = self._decided(loop.enter, before, loop.where)
        repeat.again = self._decided(loop.again, repeat.parts, loop.where)
        if isinstance(loop.body[0], Turn):
            self._for_any.update(filter(None, (repeat.enter, repeat.again)))
        return repeat

    def _decided(self, condition: Value, parts: list[_Pass | _Repeat], where: Source) -> Storage | None:
        if not self._varies(condition):
            return None
        slot = self._slot("loop condition", condition.type, where, count=1)
        _last_pass(parts, where).decided.append((slot, condition))
        return slot

    def _taken_by(self, part: _Pass) -> list[Value]:
        """The values that it needs from other passes."""
        roots = [*needed_by(part.body), *(value for _, value in (*part.saved, *part.decided))]
        return [
            value
            for value in reachable(roots)
            if self._defined_in.get(value) is not part and (value in self._defined_in or value in self._slots)
        ]

    def statements(self) -> Statements:
        return self._written(self._parts)

    def _written(self, parts: list[_Pass | _Repeat]) -> Statements:
        written: list[Statement] = []
        for part in parts:
            if isinstance(part, _Pass):
                written.append(self._pass(part))
                continue
            loop, body = part.loop, list(self._written(part.parts))
            enter = self._fetched(written, Address(part.enter), BOOL, loop.where) if part.enter else loop.enter
            again = self._fetched(body, Address(part.again), BOOL, loop.where) if part.again else loop.again
            shared = (carry for carry in loop.carries if carry.current not in self._varying)
            counter = None if part.enter or part.again else loop.counter
            written.append(with_carries(loop, shared, body=tuple(body), counter=counter, enter=enter, again=again))
        return tuple(written)

    def _pass(self, part: _Pass) -> Loop:
        values, items, loops = self._values, self._items, ItemLoops(self._items, part.where)
        row = values.binary(Op.MULTIPLY, loops.local[2].current, items.local_size(1))
        row = values.binary(Op.MULTIPLY, values.binary(Op.ADD, row, loops.local[1].current), items.trips(0))
        number = loops.counter("work-item", row, (0, self._most_items - 1)).current
        copier, head = _Copier(values, self._copies, number), list[Statement]()
        for old, new in zip(self._ids, loops.ids, strict=True):
            copier.new[old] = new

        def own(slot: Storage) -> Address:
            return Address(slot, 0, ((number, byte_size(slot.element)),))

        for value in self._taken_by(part):
            copier.new[value] = self._fetched(head, own(self._slots[value]), value.type, part.where)
        body = [*head, *copier.block(tuple(part.body))]
        kept = [(own(slot), copier.new(value)) for slot, value in part.saved]
        kept += [(Address(slot), self._vote(body, slot, copier.new(each), number)) for slot, each in part.decided]
        for address, value in kept:
            word = values.convert(value, address.storage.element)
            body.append(Put(predicate=values.true, where=part.where, address=address, value=word))
        return loops.around(tuple(body), _promises(items, tuple(body), Space.GLOBAL, Space.LOCAL))

    def _vote(self, written: list[Statement], slot: Storage, condition: Value, number: Value) -> Value:
        """The condition of the group so far. Where all must agree, one that differs must not go unnoticed."""
        values, word = self._values, self._values.defined(slot.element)
        earlier, is_later = values.convert(word, BOOL), values.invert(is_equal(values, number, 0))
        # Volatile, since it must follow another work-item's store.
        written.append(
            Fetch(predicate=values.true, where=slot.where, address=Address(slot), data=word, is_volatile=True)
        )
        if slot in self._for_any:
            return values.any_of(condition, values.all_of(is_later, earlier))
        fails = values.all_of(is_later, values.binary(Op.XOR, earlier, condition))
        written.append(Check(predicate=fails, where=slot.where, message=_DIVERGED))
        return condition

    def _fetched(self, written: list[Statement], address: Address, type: Type, where: Source) -> Value:
        data = self._values.defined(address.storage.element)
        written.append(Fetch(predicate=self._values.true, where=where, address=address, data=data))
        return self._values.convert(data, type)


class _Copier(Rewriter):
    """Moves accesses to a private array into the work-item's own copy of it."""

    def __init__(self, values: Expressions, copies: dict[Storage, Storage], number: Value) -> None:
        super().__init__(values)
        self._copies, self._number = copies, number

    def effect(self, effect: Effect, original: Effect) -> None:
        if not isinstance(effect, Touch) or (storage := effect.address.storage) not in self._copies:
            self.written.append(effect)
        elif isinstance(effect, Fill):
            for put in puts_of(self.values, effect, effect.address.offset, effect.size):
                self.effect(put, put)
        elif not isinstance(effect, Declare):
            terms = (*effect.address.terms, (self._number, storage.size))
            self.written.append(replace(effect, address=Address(self._copies[storage], effect.address.offset, terms)))


def _last_pass(parts: list[_Pass | _Repeat], where: Source) -> _Pass:
    last = parts[-1] if parts else None
    if not isinstance(last, _Pass):
        parts.append(last := _Pass(where))
    return last


def _passes(parts: list[_Pass | _Repeat]) -> Iterator[_Pass]:
    for part in parts:
        yield from [part] if isinstance(part, _Pass) else _passes(part.parts)


def varying_values(body: Statements, ids: list[Value]) -> set[Value]:
    """The defined values that may differ between the work-items of a group."""
    loops = [each for each in walk(body) if isinstance(each, Loop) and has_barrier(each.body)]
    shared = [carry for loop in loops for carry in loop.carries]
    while True:
        varying = {*ids, *defined_by(body)} - {value for carry in shared for value in (carry.current, carry.result)}
        still = [carry for carry in shared if varying.isdisjoint(reachable([carry.initial, carry.next]))]
        if len(still) == len(shared):
            return varying
        shared = still


def _outliving_a_pass(passes: list[_Pass]) -> list[Storage]:
    """The private arrays that do not begin and end their life within one pass."""
    users: dict[Storage, set[_Pass]] = {}
    declared: set[Storage] = set()
    for each in passes:
        for touch in walk(tuple(each.body)):
            if isinstance(touch, Touch) and touch.address.storage.space is Space.PRIVATE:
                users.setdefault(touch.address.storage, set()).add(each)
                declared |= {touch.address.storage} if isinstance(touch, Declare) else set()
    return [storage for storage, found in users.items() if len(found) > 1 or storage not in declared]
