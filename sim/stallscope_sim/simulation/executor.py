"""Opens an engine on a design, runs the host against it, and makes the `Result`."""

import dataclasses
import gc
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, redirect_stderr, redirect_stdout
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from stallscope.builder import Program
from stallscope.builder.runtime import quirks_named
from stallscope.design.errors import Notice, StallscopeError
from stallscope.schedule import build_schedule
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.activity import Activity
from stallscope_sim.engine.arguments import whole_number
from stallscope_sim.engine.interruptible import interruptibly
from stallscope_sim.engine.protocol import Engine
from stallscope_sim.engine.result import KernelFault, Result
from stallscope_sim.engine.sampling import FillSampler, ObservedEngine
from stallscope_sim.host.allocation import AllocatingDevice
from stallscope_sim.host.contents import check_buffers_fit, out_of_memory, read_contents
from stallscope_sim.host.deferred import DeferringDevice, names_data
from stallscope_sim.host.device import LAST_CYCLE, Device
from stallscope_sim.host.execution import (
    MODEL_PATIENCE,
    RTL_PATIENCE,
    Execution,
    check_runs_without_host,
)
from stallscope_sim.host.replay import Script
from stallscope_sim.profile.calls import calls_of

from .interrupts import Interrupted, cancelled_by_interrupt
from .overtaking import can_overtake
from .results import history_of, result_of
from .stand_ins import with_stand_ins

if TYPE_CHECKING:
    from stallscope_sim.model import Model, ModelCode

_RTL_WORK = 20
"""In the model's units of work: a cycle of a site on an RTL engine."""


class End(NamedTuple):
    """Where an earlier run showed the design's work to be done."""

    cycle: int
    notices: Sequence[Notice]


class Executor:
    """Holds what all runs of a design share: its settings, its schedules and their compiled code."""

    def __init__(
        self,
        program: Program,
        *,
        values: bool,
        depths: Mapping[str, int] | None = None,
        quirks: Sequence[str] = (),
        max_cycles: int | None = None,
        activity: Activity | None = None,
        keeps_blocks: bool = False,
    ) -> None:
        """Without `values`, the model computes only what decides control, which is faster. With them, it still
        does so for as long as no host looks at any data, unless the run is to keep its data.

        Stand-ins replace the user's RTL blocks, unless it `keeps_blocks`. Then only `run` works, and not on the model.
        """
        program = program if keeps_blocks else with_stand_ins(program)
        self.program, self.values, self.activity = program, values, activity
        if max_cycles is not None:
            max_cycles = min(whole_number(max_cycles, "max_cycles", least=1), LAST_CYCLE)
        self.max_cycles = max_cycles
        self.runtime = dataclasses.replace(program.runtime, quirks=(*program.runtime.quirks, *quirks_named(quirks)))
        self.replay_caveat = ""
        """What a re-run leaves out of the user's own run."""
        self._notices: list[Notice] = []
        self._use_schedule(build_schedule(program.network, depths=checked_depths(depths)))
        self._defers_values = values and bool(program.hosts) and not any(map(names_data, program.hosts))
        self._seed: int | None = None
        self._disturbed_watch = False
        self._script: Script | None = None
        self._work = 0
        """Like `_script`, of the user's own run."""
        if not program.hosts:
            check_runs_without_host(self.schedule)
            if quirks or (program.runtime.quirks and not program.has_preset_runtime):
                self._notices.append(Notice("unused-quirk", "quirks act on a host's commands; add a @d.host function"))

    def _use_schedule(self, schedule: Schedule) -> None:
        self.schedule = schedule
        """Pipelined, with the depths given."""
        self.depths = {plan.channel.name: plan.stated_depth for plan in schedule.channels}
        self._schedules = {False: schedule}
        self._code: dict[tuple[bool, bool, bool], ModelCode] = {}
        self._notices += [notice for notice in schedule.notices if notice not in self._notices]

    @property
    def has_blocks(self) -> bool:
        return any(kernel.block for kernel in self.program.network.kernels)

    def _new_device(self, schedule: Schedule, engine: Engine, reopen: Callable[[], None]) -> Device:
        return (AllocatingDevice if self.program.has_host_program else Device)(schedule, engine)

    def _new_script(self, engine: str) -> Script | None:
        if self.has_blocks or not (self.program.hosts and (engine != "model" or can_overtake(self.schedule))):
            return None
        from stallscope_sim.model.parts.steering import Wanted

        return Script(Wanted(self.schedule, all_values=False).steering.__contains__)

    def _model(self, schedule: Schedule, strict: bool, seed: int | None, *, defers: bool = False) -> Engine:
        from stallscope_sim.model import Model

        return Model(schedule, code=self._compiled(schedule, strict, seed, defers=defers), seed=seed)

    def _compiled(self, schedule: Schedule, strict: bool, seed: int | None, *, defers: bool) -> "ModelCode":
        from stallscope_sim.model import ModelCode

        if values := self.values and not defers:
            check_buffers_fit(schedule)
        key = (strict, seed is not None, values)
        if key not in self._code:
            self._code[key] = interruptibly(partial(ModelCode, schedule, values=values, jitters=seed is not None))
        return self._code[key]

    def _execute(
        self,
        schedule: Schedule,
        open_engine: Callable[..., Engine],
        engine: str,
        max_cycles: int | None,
        keep_data: bool,
        samples: int = 0,
        *,
        in_slices: bool = False,
        ended: End | None = None,
        is_trial: bool = False,
        events: int | None = 0,
    ) -> Result:
        """With `samples`, the result has a history of at most so many. A model's `open_engine` takes `defers`.

        Unless `events` is None, the model keeps a record, with no gap in so many.
        """
        events = events if engine == "model" else None
        sampler, hosts = FillSampler(samples) if samples else None, self.program.hosts
        script = None if is_trial else self._new_script(engine)
        patience = MODEL_PATIENCE if engine == "model" else RTL_PATIENCE
        try:
            with few_collections(), ExitStack() as engines, ExitStack() as stack:

                def open_one(**options: bool) -> Engine:
                    one = engines.enter_context(closing(open_engine(**options)))
                    one.records.are_wanted = keep_data
                    if events is not None:
                        cast("Model", one).keep_windows(events)
                    return one

                def open_with_values() -> Engine:
                    self._defers_values = False  # Later runs would need them too.
                    return open_one()

                def reopen() -> None:
                    engines.close()
                    observed.start_over(open_one())

                defers = self._defers_values and engine == "model"
                observed = ObservedEngine(open_one(defers=True) if defers else open_one(), sampler, in_slices=in_slices)
                opened = cast(Engine, observed)
                device = (
                    DeferringDevice(schedule, observed, open_with_values)
                    if defers
                    else self._new_device(schedule, opened, reopen)
                )
                execution = Execution(
                    schedule, self.runtime, hosts, opened, values=self.values, script=script, device=device
                )
                stack.enter_context(closing(execution))
                running = self.activity.running(observed.cycle, max_cycles) if self.activity else nullcontext()
                with running, cancelled_by_interrupt(execution):
                    verdict = execution.run(max_cycles, ended.cycle if ended else None, patience)
                execution.notices += ended.notices if ended else ()
                self._disturbed_watch = observed.disturbed_watch
                if not is_trial:
                    self._script = script
                    self._work = getattr(
                        opened, "work", _RTL_WORK * len(execution.schedule.sites) * execution.device.cycle
                    )
                if execution.idle_from and not hosts:
                    # The kernels finished but move on. Run again to the end of their work, without the proof.
                    ended = End(execution.idle_from, execution.notices)
                    with output_dropped():
                        return self._execute(
                            schedule,
                            open_engine,
                            engine,
                            max_cycles,
                            keep_data,
                            samples,
                            ended=ended,
                            is_trial=is_trial,
                            events=events,
                        )
                with nullcontext() if execution.cancelled else cancelled_by_interrupt(execution):
                    counters = opened.counters()
                    result = result_of(execution, counters, verdict, engine, self._notices)
                    windows = () if events is None else observed.windows()
                    result = dataclasses.replace(result, _windows=windows, _arguments=observed.arguments)
                    if self.program.known_results is not None and not is_trial:
                        result = dataclasses.replace(result, calls=calls_of(result.commands, result.clock_mhz))
                    if sampler:
                        result = dataclasses.replace(result, _history=history_of(execution, counters, sampler))
                if execution.fault:
                    raise execution.fault.after(result)
                if keep_data:
                    drain = not execution.cancelled and verdict == "finished"
                    try:
                        data = read_contents(execution.schedule, execution.device, opened, counters, drain=drain)
                    except KernelFault as fault:
                        raise fault.after(result) from None
                    result = dataclasses.replace(result, _data=data)
        except MemoryError:
            raise out_of_memory(self.schedule) from None
        if execution.cancelled:
            raise Interrupted(result)
        return result


def checked_depths(depths: Mapping[str, int] | None) -> dict[str, int]:
    """The schedule checks the names and the numbers themselves."""
    if depths is not None and not (isinstance(depths, Mapping) and all(isinstance(name, str) for name in depths)):
        raise StallscopeError(f"depths must give a number for each name, such as {{'words': 16}}, not {depths!r}")
    return dict(depths or {})


class _Dropped(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def output_dropped() -> Iterator[None]:
    with redirect_stdout(_Dropped()), redirect_stderr(_Dropped()):
        yield


@contextmanager
def few_collections() -> Iterator[None]:
    """Generated code and a host's commands are many objects that all stay alive. Searching them again and again for
    garbage would take a third of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0] and max(thresholds[0], 50_000), *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
