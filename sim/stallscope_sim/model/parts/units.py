"""A compute unit in the generated code: for each process, a state machine over its pipelines."""

from collections.abc import Callable
from functools import partial, reduce
from operator import and_
from typing import NamedTuple

from stallscope.design.network import Implicit
from stallscope.design.statements import Check
from stallscope.design.types import GROUP_ID, byte_size
from stallscope.schedule.plan import UnitPlan

from ..emit.numbers import Number
from ..emit.places import Cell, Place
from .datapath import Step
from .events import FirstFault, RunningUnits
from .pause import Pause
from .pipelines import PipelineCode
from .sites import UnitContext


class ProcessCode(NamedTuple):
    pipelines: list[PipelineCode]
    current: Cell
    """One past the last pipeline once it has ended."""


class UnitCode:
    def __init__(
        self, context: UnitContext, plan: UnitPlan, running: RunningUnits, fault: FirstFault, checks: dict[Check, int]
    ) -> None:
        code = self._code = context.storage.code
        self.context, self._running, self._fault = context, running, fault
        stations = [station for pipeline in plan.pipelines for station in pipeline.stations]
        self._checks = {check: code.constant(checks[check]) for station in stations for check in station.checks}
        self.processes = [
            ProcessCode(
                [PipelineCode(context, each) for each in own], code.control_cell(0 if plan.kernel.autorun else len(own))
            )
            for own in plan.processes
        ]
        self.pipelines = [pipeline for process in self.processes for pipeline in process.pipelines]
        self.site_frames = [frames[0] for pipeline in self.pipelines for frames in pipeline.looped.values()]
        self.stations = len(stations)
        self.starts = code.wire()
        """The dispatcher has started it in this cycle."""
        self.asks, self.granted = context.asks_for_group, context.gets_group
        context.dispatcher.units.append(self)
        self.launches, self.started, self.earlier_busy = code.cell(plan.kernel.autorun), code.cell(), code.cell()
        """How often it was started, the first cycle of its latest run, and the cycles of the runs that have ended."""
        self._first_group = context.storage.arguments[Implicit.FIRST_GROUP] = code.value_cell(GROUP_ID, steers=True)

    def is_idle(self) -> Number:
        return reduce(and_, (each.current.get() >= len(each.pipelines) for each in self.processes))

    def start(self, group: Place) -> None:
        """The dispatcher emits this between a cycle's offers and its commits. The first offer is in the next cycle."""
        self.starts.set(1)
        for process in self.processes:
            process.current.set(0)
        self._code.copy(self._first_group.address(), group.address(), byte_size(GROUP_ID))
        self.launches.add(1)
        self._running.unit_starts()
        self.started.set(self._code.now + 1)

    def offer(self) -> None:
        def fail(check: Check, step: Step) -> None:
            self._fault.record(self._checks[check], check, step)

        for process in self.processes:
            self._in_current(process, lambda pipeline: pipeline.offer(fail))

    def commit(self) -> None:
        for process in self.processes:
            commit = partial(PipelineCode.commit, drain=partial(self._drain, process))
            if len(process.pipelines) == 1:
                # A pipeline that is not the current one has offered nothing, so testing for that would only cost time.
                commit(process.pipelines[0])
            else:
                self._in_current(process, commit)
        for pipeline in self.pipelines:
            pipeline.tick()

    def report_timers(self, pause: Pause) -> None:
        for pipeline in self.pipelines:
            pipeline.report_timers(pause)
        for coalescer in self.context.stores.values():
            coalescer.report_timers(pause)

    def waits_for_bank(self) -> Number:
        waits = self._code.truth(False)
        for coalescer in (*self.context.loads.values(), *self.context.stores.values()):
            waits |= coalescer.needs_bank()
        return waits

    def count_stalls(self, since: Number, cycles: Number) -> None:
        for pipeline in self.pipelines:
            pipeline.count_stalls(since, cycles)

    def spin(self, cycles: Number) -> None:
        for pipeline in self.pipelines:
            pipeline.spin(cycles)

    def _in_current(self, process: ProcessCode, emit: Callable[[PipelineCode], None]) -> None:
        builder = self._code.builder
        after = builder.append_basic_block("after")
        switch = builder.switch(process.current.get().raw, after)
        for number, pipeline in enumerate(process.pipelines):
            switch.add_case(number, block := builder.append_basic_block("pipeline"))
            builder.position_at_end(block)
            emit(pipeline)
            builder.branch(after)
        builder.position_at_end(after)

    def _drain(self, process: ProcessCode, successor: Number) -> None:
        """The current pipeline's last step has left."""
        code = self._code
        process.current.set(successor)
        with code.when(self.is_idle()):
            self.earlier_busy.add(code.now + 1 - self.started.get())
            self._running.unit_ends()
