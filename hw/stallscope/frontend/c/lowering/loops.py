"""Decides what becomes of each loop: one of the design, copies of its body, or a shift or fill of whole arrays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from stallscope.design import limits
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.reported import ReportedLoop
from stallscope.design.statements import Loop
from stallscope.design.values import Value

from ..llvm.loops import Region
from ..llvm.model import Function
from ..memory.storage import Storage
from .context import Hints, UnitContext
from .counters import Count, next_serial
from .guards import Edge, joined
from .items import Reference
from .moves import moves_of
from .rolled import LoopEntry
from .shapes import LoopShape
from .small_loops import trips_to_unroll
from .walker import Pending, Walker

_TOO_MANY = (
    f"#pragma unroll makes at most {limits.UNROLLED_COPIES:,} copies, counting those of the loops around it: "
    "give it a smaller factor, or remove it"
)


class Loops:
    def __init__(self, function: Function, reported: Mapping[Region, ReportedLoop]) -> None:
        self._reported = reported
        self._definitions = {instruction.name: instruction for instruction in function.instructions()}
        self._shapes: dict[Region, LoopShape] = {}
        self._unbounded: set[Region] = set()
        self._copies = 1
        self._trial: list[Hints] | None = None
        """While a nest is lowered only to see whether it moves arrays: the pragmas of its inner loops."""

    def run(self, walker: Walker, loop: Region, edge: Edge) -> Pending:
        unit = walker.unit
        where = unit.values.where = loop.where or unit.body.where
        hints, entry = unit.hints.pop(where, Hints()), self._entry(walker, loop, edge)
        if reported := self._reported.get(loop):
            # A factor that covers all the trips may be the only bound on them, so it stays.
            factor = hints.unroll if hints.unroll and hints.unroll > 1 else 0
            hints = replace(hints, unroll=reported.copies or factor, reported=reported.figures)
        if self._trial is not None:
            self._trial.append(hints)
            return entry.roll(hints)
        if hints.unroll is None or hints.unroll == 1:
            return self._as_the_compiler_likes(entry, hints, where)
        count = next(iter(entry.counts().values()), None)
        if hints.unroll and not (count and count.most_trips is not None and count.most_trips <= hints.unroll):
            with self._copying(hints.unroll, where):
                return entry.roll(hints, copies=hints.unroll)
        if (exits := self._as_moves(entry)) is not None:
            return exits
        if count and (exits := self._as_moves_between_ends(entry, count)) is not None:
            return exits
        if (exits := self._fully_unrolled(entry, count, hints.unroll, where)) is not None:
            return exits
        message = "this loop is not unrolled, as its trip count is not a constant: give #pragma unroll a factor"
        unit.warn("not-unrolled", message, where)
        return entry.roll(hints)

    def _entry(self, walker: Walker, loop: Region, edge: Edge) -> LoopEntry:
        if loop not in self._shapes:
            self._shapes[loop] = LoopShape(loop, self._definitions, walker.unit.file.dialect.pure_calls)
        return LoopEntry(walker, self._shapes[loop], edge)

    def _as_the_compiler_likes(self, entry: LoopEntry, hints: Hints, where: Source) -> Pending:
        """Lowers it as a loop, which shows its trips and its size, and then again as copies if it is small enough."""
        unit = entry.walker.unit
        statements, size, pointers = unit.body.statements, len(unit.body.statements), pointers_before_trial(unit)
        exits = entry.roll(hints)
        loop = statements[-1] if len(statements) > size else None
        if not isinstance(loop, Loop) or not (trips := trips_to_unroll(loop, unit.file.compiler, hints)):
            return exits
        del statements[size:]
        restore_pointers(unit, pointers)
        with self._copying(trips, where):
            copied = self._unrolled(entry, trips)
        assert copied is not None
        return copied

    def _fully_unrolled(self, entry: LoopEntry, count: Count | None, factor: int, where: Source) -> Pending | None:
        """None if the loop has no end that is known when compiling."""
        loop, trips = entry.shape.loop, count.most_trips if count else None
        is_fixed = bool(count and count.is_fixed)
        most_uncertain = entry.walker.unit.file.compiler.most_uncertain_copies
        is_bounded = trips is not None and (is_fixed or trips <= max(factor, most_uncertain))
        # Without a counter, as in `i *= 2`, only copying the body shows whether its test turns constant.
        is_worth_trying = loop not in self._unbounded and entry.shape.exits and not (count and count.stop)
        if not is_bounded and not is_worth_trying:
            return None
        with self._copying(trips if trips and is_fixed else 1, where):
            exits = self._unrolled(entry, trips if is_bounded else None)
        if exits is None:
            self._unbounded.add(loop)
        return exits

    @contextmanager
    def _copying(self, copies: int, where: Source) -> Iterator[None]:
        """Refuses a nest that is too large before any time is spent on it."""
        outer, self._copies = self._copies, self._copies * copies
        if self._copies > limits.UNROLLED_COPIES:
            raise StallscopeError(_TOO_MANY, where)
        yield
        self._copies = outer

    def _as_moves(self, entry: LoopEntry) -> Pending | None:
        """Lowers the nest as loops, on trial, and replaces those by shifts and fills if it can."""
        shape, unit, body = entry.shape, entry.walker.unit, entry.walker.unit.body
        if not shape.only_moves or len(shape.exits) != 1 or entry.walker.blocks[shape.exits[0]].phis:
            return None
        size, since, self._trial = len(body.statements), next_serial(body.values), []
        pointers = pointers_before_trial(unit)
        exits = _rolled_if_possible(entry)
        made, inner, self._trial = body.statements[size:], self._trial, None
        del body.statements[size:]
        nest = made[0] if len(made) == 1 and all(hints.unroll == 0 for hints in inner) else None
        if isinstance(nest, Loop) and (moves := moves_of(unit, nest, entry.edge.guard.predicate, since)):
            body.statements += moves
            return exits
        restore_pointers(unit, pointers)
        return None

    def _as_moves_between_ends(self, entry: LoopEntry, count: Count) -> Pending | None:
        """Copies the first and the last trip, which differ in a shift such as `a[i] = i ? a[i - 1] : x`."""
        walker, shape, unit = entry.walker, entry.shape, entry.walker.unit
        if not (shape.only_moves and shape.test and len(entry.initials) == 1 and count.stop and count.is_fixed):
            return None
        numbers = range(count.start.detail, count.stop.detail, count.step)
        if not numbers[unit.file.compiler.fewest_moved + 2 :]:
            return None

        def constant(position: int) -> Value:
            return unit.values.constant(count.start.type, numbers[position])

        def edge(position: int) -> Edge:
            return Edge(entry.edge.guard, (constant(position),))

        statements, ends = unit.body.statements, (numbers[1], numbers[-2])
        between = Count(constant(1), count.step, (min(ends), max(ends)), constant(-1))
        size = len(statements)
        if self._as_moves(LoopEntry(walker, shape, edge(1), between)) is None:
            return None
        # The first trip comes before the moves, but is lowered after them: it may be large, and they may fail.
        moves, statements[size:] = statements[size:], []
        walker.walk(shape.loop.nodes, {shape.loop.header.label: [edge(0)]})
        statements += moves
        return self._unrolled(LoopEntry(walker, shape, edge(-1)), 1)

    def _unrolled(self, entry: LoopEntry, most_trips: int | None) -> Pending | None:
        walker, loop, unit = entry.walker, entry.shape.loop, entry.walker.unit
        label, size = loop.header.label, len(unit.body.statements)
        pending, uncertain, notices = {label: [entry.edge]}, 0, unit.file.notices
        warned = len(notices)
        for copy in range(limits.UNROLLED_COPIES + 1):
            edge = joined(unit.values, pending[label])
            if copy == most_trips and (test := entry.shape.test):
                # Bounds do not always show it, but this test fails.
                leaving = walker.walk(test.blocks, {label: [edge]}).get(test.leave, [])
                pending.setdefault(test.leave, []).extend(Edge(edge.guard, each.items) for each in leaving)
                return {target: edges for target, edges in pending.items() if target != label}
            pending[label] = [edge]
            if label not in walker.walk(loop.nodes, pending):
                return pending
            uncertain += sum(each.guard.share for each in pending[label]) != edge.guard.share
            if most_trips is None and uncertain > unit.file.compiler.most_uncertain_copies:
                del unit.body.statements[size:]
                for notice in list(notices)[warned:]:
                    del notices[notice]
                return None
        raise StallscopeError(_TOO_MANY, loop.where)


def pointers_before_trial(unit: UnitContext) -> dict[Storage, dict[int, Reference]]:
    return {storage: dict(held) for storage, held in unit.stored_pointers.items()}


def restore_pointers(unit: UnitContext, before_trial: dict[Storage, dict[int, Reference]]) -> None:
    """A constant table's pointers are noted only when it is first named, which may have been in the trial."""
    unit.stored_pointers = {storage: held for storage, held in unit.stored_pointers.items() if storage.data}
    unit.stored_pointers |= before_trial


def _rolled_if_possible(entry: LoopEntry) -> Pending | None:
    """What a loop may not do its copies may, such as storing a pointer at the counter. A true error comes again."""
    unit = entry.walker.unit
    statements, size, depth = unit.body.statements, len(unit.body.statements), len(unit.open_loops)
    try:
        return entry.roll(Hints())
    except StallscopeError:
        while unit.body.statements is not statements:
            unit.body.abandon_loop()
        del statements[size:], unit.open_loops[depth:]
        return None
