"""Runs a design on an engine, once or many times over."""

import copy
import dataclasses
import gc
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from stallscope.builder import Program
from stallscope.builder.runtime import quirks_named
from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.network import Network
from stallscope.design.spelling import no_such
from stallscope.schedule import build_schedule, with_depths
from stallscope.schedule.actions import is_blocking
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
    has_endless_start,
)
from stallscope_sim.host.replay import Script
from stallscope_sim.profile.calls import calls_of

from .interrupts import Interrupted, cancelled_by_interrupt
from .overtaking import can_overtake
from .results import compared_with, history_of, result_of
from .stand_ins import with_stand_ins

if TYPE_CHECKING:
    from stallscope_sim.model import Model, ModelCode
    from stallscope_sim.model.deepening import Shortage

ENGINES = ("model", "verilator", "cocotb-icarus", "cocotb-verilator")
SEEDS = range(1, 33)
"""The jitters under which a design with non-blocking accesses is tried."""
# Reading the counters of an RTL engine takes as long as some hundreds of its cycles.
_MOST_SAMPLES, _MOST_RTL_SAMPLES = 160, 48
# In the model's units of work: a part of what it takes to start any run, and a cycle of a site on an RTL engine.
_WORK_TO_START, _RTL_WORK = 50_000_000, 20


class _End(NamedTuple):
    """Where an earlier run showed the design's work to be done."""

    cycle: int
    notices: Sequence[Notice]


class Simulation:
    """A design with its settings. The model is scheduled and compiled once, however many depths are tried."""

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

    def run(
        self,
        *,
        engine: str = "model",
        seed: int | None = None,
        keep_data: bool = False,
        waves: Path | None = None,
        keep_history: bool = False,
        taps: Path | None = None,
    ) -> Result:
        """The user's own run. A `seed` delays the model's steps at random. `taps` is as for `open_rtl_engine`."""
        if engine not in ENGINES:
            raise StallscopeError(no_such("engine", str(engine), ENGINES))
        if seed is not None:
            seed = whole_number(seed, "seed", least=0)
            for port in (plan.channel for plan in self.schedule.channels if plan.is_lossy):
                message = f"under a jitter, the source of {port.name!r} waits: for its losses, run without a seed"
                self._notices.append(Notice("not-modelled", message, port.where))
        self._defers_values &= not keep_data

        def model(*, defers: bool = False) -> Engine:
            return self._model(self._schedule_to_open(), False, seed, defers=defers)

        if engine == "model":
            if waves:
                raise StallscopeError(
                    "the model has no wires to record; for waves, name an RTL engine: --engine verilator"
                )
            if keep_history:
                return _under_seed(self._with_history(model, keep_data), seed)
            return _under_seed(self._execute(self.schedule, model, engine, self.max_cycles, keep_data), seed)
        if seed is not None:
            raise StallscopeError("only the model can jitter; leave out --seed or --engine")
        check_buffers_fit(self.schedule)
        from stallscope_sim.rtl import (
            open_rtl_engine,  # Each back end takes long to import, and neither needs the other.
        )

        def rtl() -> Engine:
            """A host program's device is blank until its first launch."""
            is_blank = self.program.has_host_program and not self.schedule.kernels
            return model() if is_blank else open_rtl_engine(engine, self.schedule, waves=waves, taps=taps)

        samples = _MOST_RTL_SAMPLES if keep_history else 0
        # A stop for the progress line would show in the waves, as traffic on the bus.
        in_slices = self.activity is not None and not waves
        known = self.program.known_results
        result = self._execute(
            self.schedule,
            rtl,
            engine,
            self.max_cycles,
            keep_data or bool(known),
            samples,
            in_slices=in_slices,
            ended=self._foreseen(),
        )
        return compared_with(result, known, self.schedule) if known and result.verdict == "finished" else result

    def run_on(
        self,
        engine: Engine,
        name: str,
        *,
        notices: Sequence[Notice],
        max_cycles: int | None,
        keep_data: bool,
        keep_history: bool,
    ) -> Result:
        """The user's own run, on hardware that the caller has opened, such as a board."""
        self._notices += notices
        samples = _MOST_RTL_SAMPLES if keep_history else 0
        return self._execute(
            self.schedule, lambda: engine, name, max_cycles, keep_data, samples, ended=self._foreseen()
        )

    def rerun(
        self,
        depths: Mapping[str, int] | None = None,
        *,
        strict: bool = False,
        seed: int | None = None,
        max_cycles: int | None = None,
    ) -> Result:
        """A trial on the model, with the host's output dropped. `depths` override those of `schedule`."""
        schedule = self._schedule_with(depths or {}, strict)
        seed = self._seed if seed is None and not strict else seed
        return _under_seed(self._trial(schedule, partial(self._model, schedule, strict, seed), max_cycles), seed)

    def rerun_recorded(
        self, depths: Mapping[str, int] | None = None, *, seed: int | None = None, first_events: int = 0
    ) -> Result:
        """A trial whose result has the model's record. So many events from its start are recorded without a gap."""
        schedule = self._schedule_with(depths or {}, strict=False)
        return self._trial(schedule, partial(self._model, schedule, False, seed), None, first_events)

    def replay_recorded(self, max_cycles: int | None) -> Result | None:
        """The user's run again on the model, if another engine made it. None as for `replay_strictly`."""
        if replay := self._replay():
            replay.max_cycles = max_cycles
        return replay.rerun_recorded() if replay else None

    def _replay(self) -> "Simulation | None":
        script = self._script
        if self.program.hosts and not (script and script.is_whole):
            return None
        replay = copy.copy(self)
        replay.values, replay._defers_values, replay.max_cycles = False, False, None
        replay.program = dataclasses.replace(self.program, hosts=script.hosts() if script else ())
        return replay

    def rerun_deepening(
        self, depths: Mapping[str, int], ceiling: dict[str, int], note: Callable[["Shortage"], object]
    ) -> Result:
        """A trial in strict order whose channels grow as `model/deepening.py` says."""
        from stallscope_sim.model.deepening import DeepeningModel

        schedule = self._schedule_with(depths, strict=True)

        def model(*, defers: bool = False) -> Engine:
            code = self._compiled(schedule, True, None, defers=defers)
            return DeepeningModel(schedule, code=code, ceiling=ceiling, note=note)

        return self._trial(schedule, model, None)

    def _schedule_with(self, depths: Mapping[str, int], strict: bool) -> Schedule:
        if strict not in self._schedules:
            self._schedules[strict] = build_schedule(self.program.network, depths=self.depths, strict=strict)
        return with_depths(self._schedules[strict], depths)

    def rerun_rearranged(self, network: Network, *, max_cycles: int) -> Result:
        """A trial in strict order of a network that differs only in the bodies of its kernels. It compiles anew."""
        from stallscope_sim.model import Model, ModelCode

        schedule = build_schedule(network, depths=self.depths, strict=True)
        # The host launches the kernels that it knows.
        plans = zip(schedule.kernels, self.program.network.kernels, strict=True)
        schedule = dataclasses.replace(
            schedule, kernels=tuple(dataclasses.replace(plan, kernel=kernel) for plan, kernel in plans)
        )

        def model(*, defers: bool = False) -> Engine:
            return Model(schedule, code=interruptibly(partial(ModelCode, schedule, values=self.values and not defers)))

        return self._trial(schedule, model, max_cycles)

    def replay_strictly(self) -> Result | None:
        """The user's run again in strict order, timing only, with the commands that its host functions gave.

        It may take as much work as that run did, and has the verdict `limit` if it needs more. None if the commands
        could not be kept.
        """
        from stallscope_sim.model import Model, ModelCode

        if not (replay := self._replay()):
            return None
        with _few_collections():
            schedule = build_schedule(self.program.network, depths=self.depths, strict=True)
            code = interruptibly(partial(ModelCode, schedule, values=False))
        return replay._trial(schedule, partial(Model, schedule, code=code, most_work=_WORK_TO_START + self._work), None)

    def prepare_reruns(self, deepened: Callable[[Schedule], Mapping[str, int]] = lambda schedule: {}) -> None:
        """A host program must have run once. If it has not, it does so now, with these depths."""

    def jittered(self, seed: int | None) -> "Simulation":
        """A view that shares the compiled code, and whose pipelined trials are all under this seed."""
        view = copy.copy(self)
        view._seed = seed
        return view

    def with_quirk(self, quirk: str) -> "Simulation":
        """A view that shares the compiled code."""
        view = copy.copy(self)
        view.runtime = dataclasses.replace(self.runtime, quirks=(*self.runtime.quirks, quirk))
        return view

    def rerun_on(self, engine: str, depths: Mapping[str, int]) -> Result:
        """A trial on an RTL engine, which builds anew."""
        view = copy.copy(self)
        view._notices = []
        view._use_schedule(with_depths(self.schedule, depths))
        with _output_dropped():
            return view.run(engine=engine)

    def with_stand_ins(self) -> "Simulation":
        """The same design and settings, for the model."""
        view = copy.copy(self)
        view.program, view._notices = with_stand_ins(self.program), []
        view._use_schedule(build_schedule(view.program.network, depths=self.depths))
        return view

    @property
    def has_blocks(self) -> bool:
        return any(kernel.block for kernel in self.program.network.kernels)

    @property
    def has_non_blocking_sites(self) -> bool:
        """Without any, timing decides nothing but how long a run takes and what its pipelines can store."""
        return not all(is_blocking(each.site) for each in self.schedule.sites)

    def announce(self, stage: str) -> None:
        """Tells the progress display what the next runs are for."""
        if self.activity:
            self.activity.stage = stage

    def _schedule_to_open(self) -> Schedule:
        return self.schedule

    def _new_device(self, schedule: Schedule, engine: Engine, reopen: Callable[[], None]) -> Device:
        return (AllocatingDevice if self.program.has_host_program else Device)(schedule, engine)

    def _sampled(self, model: Callable[[], Engine], keep_data: bool) -> Result:
        return self._execute(self.schedule, model, "model", self.max_cycles, keep_data, _MOST_SAMPLES)

    def _new_script(self, engine: str) -> Script | None:
        if self.has_blocks or not (self.program.hosts and (engine != "model" or can_overtake(self.schedule))):
            return None
        from stallscope_sim.model.parts.steering import Wanted

        return Script(Wanted(self.schedule, all_values=False).steering.__contains__)

    def _foreseen(self) -> _End | None:
        """Only the model can prove that a kernel with no exit has done its work, so it tells other engines when."""
        if not (self.program.hosts or self.has_blocks) and has_endless_start(self.schedule):
            with suppress(StallscopeError):  # The engine will meet the same fault.
                if (result := self.rerun()).verdict == "finished":
                    return _End(result.cycles, [each for each in result.warnings if each.code == "unsettled"])
        return None

    def _with_history(self, model: Callable[[], Engine], keep_data: bool) -> Result:
        """Samples the channels' fill. That stops the model now and then, which can change the cycle in which a
        livelock is proved. Such a run therefore takes its figures from a second run, without sampling."""
        execute = partial(self._execute, self.schedule, model, "model")
        sampled = self._sampled(model, keep_data)
        if not self._disturbed_watch:
            return sampled
        self._code.clear()  # Compiled code remembers how skipping ahead has fared, which could move that cycle too.
        try:
            with _output_dropped():
                result = execute(self.max_cycles, keep_data)
                if result.cycles != sampled.cycles:
                    sampled = execute(result.cycles, False, _MOST_SAMPLES)
        except KeyboardInterrupt:
            raise Interrupted(sampled) from None
        return dataclasses.replace(result, _history=sampled._history)

    def _trial(
        self, schedule: Schedule, model: Callable[[], Engine], max_cycles: int | None, events: int | None = None
    ) -> Result:
        limit = min(filter(None, (max_cycles and min(max_cycles, LAST_CYCLE), self.max_cycles)), default=None)
        with _output_dropped():
            return self._execute(schedule, model, "model", limit, keep_data=False, is_trial=True, events=events)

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
        ended: _End | None = None,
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
            with _few_collections(), ExitStack() as engines, ExitStack() as stack:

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
                    ended = _End(execution.idle_from, execution.notices)
                    with _output_dropped():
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


def _under_seed(result: Result, seed: int | None) -> Result:
    return dataclasses.replace(result, hang=dataclasses.replace(result.hang, seed=seed)) if result.hang else result


class _Dropped(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def _output_dropped() -> Iterator[None]:
    with redirect_stdout(_Dropped()), redirect_stderr(_Dropped()):
        yield


@contextmanager
def _few_collections() -> Iterator[None]:
    """Generated code and a host's commands are many objects that all stay alive. Searching them again and again for
    garbage would take a third of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0] and max(thresholds[0], 50_000), *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
