"""Decides, as Vitis does, which loops are pipelined and which are unrolled."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from stallscope.design.errors import Source
from stallscope.frontend.c.llvm.frames import chain_of
from stallscope.frontend.c.llvm.loops import Region
from stallscope.frontend.c.llvm.model import Function
from stallscope.frontend.c.lowering.context import Hints
from stallscope.frontend.c.lowering.counters import Count
from stallscope.frontend.c.lowering.guards import Edge
from stallscope.frontend.c.lowering.loops import Loops, pointers_before_trial, restore_pointers
from stallscope.frontend.c.lowering.rolled import LoopEntry
from stallscope.frontend.c.lowering.walker import Pending, Walker

from .reported import ReportedLoops
from .scopes import Scopes


class VitisLoops(Loops):
    def __init__(
        self, function: Function, scopes: Scopes, report: ReportedLoops, *, most_inner_trips: int, flushes: bool
    ) -> None:
        super().__init__(function, {})
        self._scopes, self._most_inner_trips, self._flushes = scopes, most_inner_trips, flushes
        self._report, self._in_pipeline = report, False
        self._nests: list[float] = []
        """The trips in all of each nest that has been lowered in the present loop. Infinite where it must stay."""

    def is_in_pipeline(self, where: Source) -> bool:
        return self._in_pipeline or any(self._scopes.has(frame, "pipeline") for frame in chain_of(where))

    def run(self, walker: Walker, loop: Region, edge: Edge) -> Pending:
        unit, scopes = walker.unit, self._scopes
        where = unit.values.where = loop.where or unit.body.where
        entry = self._entry(walker, loop, edge)
        count = next(iter(entry.counts().values()), None)
        trips, unroll = _constant_trips(count), scopes.of(loop, "unroll")
        factor = (unroll.number("factor", 0) or 0) if unroll and not unroll.is_off else 1
        if self.is_in_pipeline(where) or not factor or trips <= factor:
            with self._pipeline(self._in_pipeline or scopes.has(loop, "pipeline")):
                if (exits := self._fully_unrolled(entry, count, factor, where)) is not None:
                    return exits
            message = (
                "this loop is not unrolled, as its trip count is not a constant, so nothing around it is pipelined: "
                "give it a constant bound, and a condition inside"
            )
            unit.warn("not-unrolled", message, where)
        hints, copies = self._hints(loop), factor or 1
        hints.may_flatten &= copies == 1 or trips % copies == 0
        with self._copying(copies, where):
            if reported := self._report.of(where):
                figures, is_innermost = reported[0].figures, reported[1]
                hints.is_pipelined = hints.may_flatten = figures.most_in_flight != 1
                hints.reported = figures if is_innermost and figures.interval else None
                unrolls_inner = hints.is_pipelined and is_innermost
            elif not scopes.of(loop, "pipeline") and hints.is_pipelined:
                return self._unasked(entry, hints, copies, trips)
            else:
                unrolls_inner = hints.is_pipelined
            self._nests.append(math.inf)
            with self._pipeline(unrolls_inner):
                return entry.roll(hints, copies)

    def _hints(self, loop: Region) -> Hints:
        scopes = self._scopes
        pipeline, latency, flatten = (scopes.of(loop, name) for name in ("pipeline", "latency", "loop_flatten"))
        is_region = loop in scopes.around_regions
        style = pipeline.pragma.options.get("style", "").lower() if pipeline else ""
        flushes = style != "stp" if style else self._flushes or bool(pipeline and pipeline.pragma.says("enable_flush"))
        # One trip's lock would wait for the block that an earlier trip has yet to give up.
        locks = any(each.detail == "__stallscope_hls_next_block" for each in loop.instructions())
        asked = (pipeline.number("ii", 0) or 1) if pipeline and not pipeline.is_off else 0
        inner = scopes.inner_iis.get(loop, 1)
        return Hints(
            ii=max(asked, inner) if inner > 1 else asked,
            least_latency=max((latency and latency.number("min", 0)) or 0, scopes.inner_latencies.get(loop, 0)),
            is_pipelined=not (is_region or (pipeline.is_off if pipeline else locks)),
            flushes=flushes or locks,
            may_flatten=not (is_region or (flatten and flatten.is_off)),
        )

    def _unasked(self, entry: LoopEntry, hints: Hints, copies: int, trips: float) -> Pending:
        """Lowers it with its inner loops, and again with those unrolled if they all turn out short."""
        unit, outer = entry.walker.unit, self._nests
        statements, size, pointers = unit.body.statements, len(unit.body.statements), pointers_before_trial(unit)
        self._nests = inner = list[float]()
        exits = entry.roll(hints, copies)
        if inner and max(inner) <= self._most_inner_trips:
            del statements[size:]
            restore_pointers(unit, pointers)
            with self._pipeline(True):
                exits = entry.roll(hints, copies)
        outer.append(trips * max(sum(inner), 1))
        self._nests = outer
        return exits

    @contextmanager
    def _pipeline(self, is_inside: bool) -> Iterator[None]:
        outer, self._in_pipeline = self._in_pipeline, is_inside
        yield
        self._in_pipeline = outer


def _constant_trips(count: Count | None) -> float:
    return count.most_trips if count and count.is_fixed and count.most_trips is not None else math.inf
