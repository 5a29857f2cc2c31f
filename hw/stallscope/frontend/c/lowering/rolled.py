"""Turns a loop of blocks into a loop of the design, with one or several copies of its body in a trip."""

from dataclasses import replace

from stallscope.design.body import Counting, OpenLoop
from stallscope.design.types import BOOL, Int
from stallscope.design.values import Op, Value

from ..llvm.model import GLOBAL, Instruction, PointerType
from .addresses import address_to_keep, pointer_from
from .arithmetic import with_sign
from .carries import Carried, Exports, carried_pointer, carried_value
from .context import Hints
from .counters import Count, next_serial, tested_count, unbounded_count
from .guards import Edge, Guard, joined, split, tests_below
from .items import Item, Reference, as_pointer, as_value, mapped
from .operations import item_of, undefined
from .shapes import LoopShape
from .stored_pointers import forget_pointers_of_loop
from .walker import Pending, Walker


class LoopEntry:
    """A loop that is about to be entered, and what is known of its counters."""

    def __init__(self, walker: Walker, shape: LoopShape, edge: Edge, only_count: Count | None = None) -> None:
        """`only_count` stands in for that of a loop with one phi, to lower only some of its trips."""
        self.walker, self.shape, self.edge, self._only_count = walker, shape, edge, only_count
        self._unit, self._values, self._header = walker.unit, walker.unit.values, shape.loop.header
        self.initials = [
            undefined(walker.unit, phi.type) if item is None else item
            for phi, item in zip(self._header.phis, edge.items, strict=True)
        ]

    def counts(self, copies: int = 1) -> dict[int, Count]:
        """By the position of the phi. The one that best tells when the loop ends comes first."""
        if self._only_count:
            return {0: self._only_count}
        values, counts = self._values, {}
        steps = {at: step for at, phi in enumerate(self._header.phis) if (step := self.shape.induction_of(phi))}
        since = next_serial(values)
        probes = [self._probe(phi, initial) for phi, initial in zip(self._header.phis, self.initials, strict=True)]
        test = self._probed_test(probes) if steps else None
        for position, step in steps.items():
            amount, start, probe = item_of(self._unit, step.amount), self.initials[position], probes[position]
            assert isinstance(amount, Value) and isinstance(start, Value) and isinstance(probe, Value)
            if not amount.is_constant or not (size := Int(start.type.bits, True).wrap(amount.detail) * step.sign):
                continue
            count = test and tested_count(values, test, probe, since, start, size * copies)
            if count is None and step.never_wraps:
                count = unbounded_count(with_sign(values, start, signed=True), size * copies)
            if count:
                counts[position] = count
        return dict(sorted(counts.items(), key=lambda each: (each[1].most_trips is None, each[1].most_trips or 0)))

    def _probe(self, phi: Instruction, initial: Item) -> Item:
        """A placeholder for what a phi holds in any trip."""
        if not isinstance(initial, Reference):
            return mapped(initial, lambda value: self._values.defined(value.type))
        return self._carried(OpenLoop(self._values, self._values.true, self._unit.body.where), phi, initial, None)[0]

    def _probed_test(self, probes: list[Item]) -> Value | None:
        test, statements = self.shape.test, self._unit.body.statements
        if test is None:
            return None
        root, size = Guard(self._values.true, self._values.true), len(statements)
        pending = self.walker.walk(test.blocks, {self._header.label: [Edge(root, tuple(probes))]})
        del statements[size:]
        return pending[test.stay][0].guard.predicate if test.stay in pending else None

    def _carried(self, loop: OpenLoop, phi: Instruction, initial: Item, count: Count | None) -> Carried:
        name = phi.name.partition(".")[0]
        if not isinstance(initial, Reference):
            return carried_value(loop, name, count.start if count else initial, count.bounds if count else None)
        if not (found := self.shape.origins(phi)) and phi.type == PointerType(GLOBAL):
            number, set_number = carried_value(loop, name, address_to_keep(self._unit, initial))
            pointer = pointer_from(self._unit, as_value(number))
            return pointer, lambda item: set_number(address_to_keep(self._unit, as_pointer(item)))
        if not found:
            raise self._unit.error(f"pointer '{name}' is read from memory in a loop: keep an index or an offset there")
        entering = {each.name: item for each, item in zip(self._header.phis, self.initials, strict=True)}
        origins = [entering[root] if root in entering else item_of(self._unit, root) for root in found[0]]
        return carried_pointer(loop, name, initial, [each for each in origins if isinstance(each, Reference)], found[1])

    def roll(self, hints: Hints, copies: int = 1) -> Pending:
        """Adds the loop to the unit, and gives the jumps that leave it."""
        walker, values, body, test = self.walker, self._values, self._unit.body, self.shape.test
        runs, skipped = values.true, None
        if test:
            pending = walker.walk(test.blocks, {self._header.label: [self.edge]})
            if test.stay not in pending:
                return pending
            (runs,) = tests_below(values, self.edge.guard, [pending[test.stay][0].guard])
            skipped = pending[test.leave][0] if test.leave in pending else None
        counts = self.counts(copies)

        body.predicate, values.where = self.edge.guard.predicate, self.shape.loop.where or values.where
        since, loop = next_serial(values), body.open_loop(runs)
        loop.reported = hints.reported
        loop.least_ii, loop.promised_ii = hints.ii or 1, hints.ii > 0
        loop.most_in_flight, loop.coalesced = hints.most_in_flight, hints.coalesced
        loop.least_latency, loop.is_pipelined = hints.least_latency, hints.is_pipelined
        loop.flushes, loop.may_flatten = hints.flushes, hints.may_flatten
        loop.speculated, loop.most_interleaved = hints.speculated, hints.most_interleaved
        # A safelen counts trips as they are written, of which a trip here makes several.
        body.statements += [
            replace(promise, distance=promise.distance and max(promise.distance // copies, 1))
            for promise in hints.promises
        ]
        self._unit.open_loops.append(since)
        again, exits = self._trip(loop, counts, copies)
        self._unit.open_loops.pop()
        leaving = self._leaving(Exports(loop, runs, since), exits, skipped)
        body.close_loop(again)
        forget_pointers_of_loop(self._unit, since)
        return leaving

    def _leaving(self, exports: Exports, exits: Pending, skipped: Edge | None) -> Pending:
        """The jumps out of the last trip, as seen after the loop. `skipped` is taken if there is no trip."""
        values, test = self._values, self.shape.test
        leaving = {label: joined(values, edges) for label, edges in exits.items()}
        if test and skipped and test.leave not in leaving:
            leaving[test.leave] = Edge(Guard(values.false, values.false), (None,) * len(skipped.items))
        tests, items = [], []
        for label, edge in leaving.items():
            if_skipped = skipped if test and label == test.leave else None
            taken = values.true
            if len(leaving) > 1:
                flag = exports.item(edge.guard.predicate, values.constant(BOOL, if_skipped is not None))
                taken = taken if flag is None else as_value(flag)
            tests.append(taken)
            before = if_skipped.items if if_skipped else (None,) * len(edge.items)
            items.append(tuple(map(exports.item, edge.items, before)))
        ways = zip(leaving, split(values, self.edge.guard, tests), items, strict=True)
        return {label: [Edge(guard, given)] for label, guard, given in ways if guard}

    def _trip(self, loop: OpenLoop, counts: dict[int, Count], copies: int) -> tuple[Value, Pending]:
        """Gives whether another trip follows, and the jumps that leave the loop."""
        walker, values, test, label = self.walker, self._values, self.shape.test, self._header.label
        carried, counter = [], next(iter(counts), None)
        for position, (phi, initial) in enumerate(zip(self._header.phis, self.initials, strict=True)):
            carried.append(self._carried(loop, phi, initial, counts.get(position)))
            if position == counter:
                count = counts[position]
                stop = count.stop if len(self.shape.exits) == 1 else None
                loop.counting = Counting(loop.carries[-1], count.step, stop, count.most_trips)
        root, nodes = Guard(values.true, values.true), self.shape.loop.nodes
        pending = {label: [Edge(root, tuple(current for current, _ in carried))]}
        if test:
            # The test has passed already, and is run again only for the values that it gives the body.
            passed = walker.walk(test.blocks, pending).get(test.stay)
            pending = {test.stay: [Edge(root, passed[0].items)]} if passed else {}
        walker.walk(nodes[len(test.blocks) if test else 0 :], pending)
        for _ in range(copies - 1):
            walker.walk(nodes, pending)

        again = values.false
        if label in pending:
            back = joined(values, pending.pop(label))
            for (_, set_next), item in zip(carried, back.items, strict=True):
                if item is not None:
                    set_next(item)
            going_on = walker.walk(test.blocks, pending | {label: [back]}) if test else {label: [back]}
            again = next((edge.guard.predicate for edge in going_on.pop(test.stay if test else label, [])), again)
            pending |= going_on
        if counting := loop.counting:
            step = values.constant(counting.carry.current.type, counting.step)
            counting.carry.next = values.binary(Op.ADD, counting.carry.current, step)
        return again, pending
