"""Runs a design on an engine, once or many times over."""

import copy
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.network import Network
from stallscope.design.spelling import no_such
from stallscope.schedule import build_schedule, with_depths
from stallscope.schedule.actions import is_blocking
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.arguments import whole_number
from stallscope_sim.engine.interruptible import interruptibly
from stallscope_sim.engine.protocol import Engine
from stallscope_sim.engine.result import Result
from stallscope_sim.host.contents import check_buffers_fit
from stallscope_sim.host.device import LAST_CYCLE
from stallscope_sim.host.execution import has_endless_start

from .executor import End, Executor, few_collections, output_dropped
from .interrupts import Interrupted
from .results import compared_with
from .stand_ins import with_stand_ins

if TYPE_CHECKING:
    from stallscope_sim.model.deepening import Shortage

ENGINES = ("model", "verilator", "cocotb-icarus", "cocotb-verilator")
SEEDS = range(1, 33)
"""The jitters under which a design with non-blocking accesses is tried."""
# Reading the counters of an RTL engine takes as long as some hundreds of its cycles.
_MOST_SAMPLES, _MOST_RTL_SAMPLES = 160, 48
_WORK_TO_START = 50_000_000
"""In the model's units of work: a part of what it takes to start any run."""


class Simulation(Executor):
    """A design with its settings. The model is scheduled and compiled once, however many depths are tried."""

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

        def warn(notice: Notice) -> None:
            self._notices += [notice] * (notice not in self._notices)

        def rtl() -> Engine:
            """A host program's device is blank until its first launch."""
            is_blank = self.program.has_host_program and not self.schedule.kernels
            return model() if is_blank else open_rtl_engine(engine, self.schedule, waves=waves, taps=taps, warn=warn)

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
        with few_collections():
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
        with output_dropped():
            return view.run(engine=engine)

    def with_stand_ins(self) -> "Simulation":
        """The same design and settings, for the model."""
        view = copy.copy(self)
        view.program, view._notices = with_stand_ins(self.program), []
        view._use_schedule(build_schedule(view.program.network, depths=self.depths))
        return view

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

    def _sampled(self, model: Callable[[], Engine], keep_data: bool) -> Result:
        return self._execute(self.schedule, model, "model", self.max_cycles, keep_data, _MOST_SAMPLES)

    def _foreseen(self) -> End | None:
        """Only the model can prove that a kernel with no exit has done its work, so it tells other engines when."""
        if not (self.program.hosts or self.has_blocks) and has_endless_start(self.schedule):
            with suppress(StallscopeError):  # The engine will meet the same fault.
                if (result := self.rerun()).verdict == "finished":
                    return End(result.cycles, [each for each in result.warnings if each.code == "unsettled"])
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
            with output_dropped():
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
        with output_dropped():
            return self._execute(schedule, model, "model", limit, keep_data=False, is_trial=True, events=events)


def _under_seed(result: Result, seed: int | None) -> Result:
    return dataclasses.replace(result, hang=dataclasses.replace(result.hang, seed=seed)) if result.hang else result
