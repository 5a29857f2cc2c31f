"""Runs a design on an engine, once or many times over, and gathers what the counters and the host show."""

import copy
import dataclasses
import gc
import io
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stallscope.builder import Program
from stallscope.builder.runtime import quirks_named
from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.network import Network
from stallscope.schedule import build_schedule, with_depths
from stallscope.schedule.actions import is_blocking
from stallscope.schedule.plan import Schedule

from .engine.protocol import Counters, Engine
from .engine.result import Result, Verdict
from .engine.wording import no_such
from .hang.chain import explain_hang
from .host.contents import check_buffers_fit, out_of_memory, read_contents
from .host.device import LAST_CYCLE
from .host.execution import Execution, check_runs_without_host
from .host.launch import whole_number
from .host.timeline import command_records, timeline_of
from .profile.figures import channel_profiles, kernel_profiles, site_profiles
from .profile.notices import idle_units, leftovers, values_under_way

if TYPE_CHECKING:
    from .model import ModelCode

ENGINES = ("model", "verilator", "cocotb-icarus", "cocotb-verilator")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a run. `result` is the profile so far, with the verdict `limit`."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


class Simulation:
    """A design with its settings. The model is scheduled and compiled once, however many depths are tried."""

    def __init__(
        self,
        program: Program,
        *,
        depths: Mapping[str, int],
        quirks: Sequence[str],
        max_cycles: int | None,
        values: bool,
    ) -> None:
        self.program, self.values = program, values
        if max_cycles is not None:
            max_cycles = min(whole_number(max_cycles, "max_cycles", least=1), LAST_CYCLE)
        self.max_cycles = max_cycles
        self.runtime = dataclasses.replace(program.runtime, quirks=(*program.runtime.quirks, *quirks_named(quirks)))
        self.schedule = build_schedule(program.network, depths)
        """Pipelined, with the depths given."""
        self.depths = {plan.channel.name: plan.depth for plan in self.schedule.channels}
        self._seed: int | None = None
        self._schedules = {False: self.schedule}
        self._code: dict[tuple[bool, bool], ModelCode] = {}
        self._notices = list(self.schedule.notices)
        if not program.hosts:
            check_runs_without_host(self.schedule)
            if self.runtime.quirks:
                self._notices.append(Notice("unused-quirk", "quirks act on a host's commands; add a @d.host function"))

    def run(
        self, *, engine: str = "model", seed: int | None = None, keep_data: bool = False, waves: Path | None = None
    ) -> Result:
        """The user's own run. A `seed` delays the model's steps at random."""
        if engine not in ENGINES:
            raise StallscopeError(no_such("engine", str(engine), ENGINES))
        if engine == "model":
            if waves:
                raise StallscopeError(
                    "the model has no wires to record; for waves, name an RTL engine: --engine verilator"
                )
            model = partial(self._model, self.schedule, False, seed)
            return _under_seed(self._execute(self.schedule, model, engine, self.max_cycles, keep_data), seed)
        if seed is not None:
            raise StallscopeError("only the model can jitter; leave out --seed or --engine")
        check_buffers_fit(self.schedule)
        from .rtl import open_rtl_engine  # Each back end takes long to import, and neither needs the other.

        rtl = partial(open_rtl_engine, engine, self.schedule, waves=waves)
        return self._execute(self.schedule, rtl, engine, self.max_cycles, keep_data)

    def rerun(
        self,
        depths: Mapping[str, int] | None = None,
        *,
        strict: bool = False,
        seed: int | None = None,
        max_cycles: int | None = None,
    ) -> Result:
        """A trial on the model, with the host's output dropped. `depths` override those of `schedule`."""
        if strict not in self._schedules:
            self._schedules[strict] = build_schedule(self.program.network, self.depths, strict=strict)
        schedule = with_depths(self._schedules[strict], depths or {})
        seed = self._seed if seed is None and not strict else seed
        return _under_seed(self._trial(schedule, partial(self._model, schedule, strict, seed), max_cycles), seed)

    def rerun_rearranged(self, network: Network, *, max_cycles: int) -> Result:
        """A trial in strict order of a network that differs only in the bodies of its kernels. It compiles anew."""
        from .model import Model, ModelCode

        schedule = build_schedule(network, self.depths, strict=True)
        # The host launches the kernels that it knows.
        plans = zip(schedule.kernels, self.program.network.kernels, strict=True)
        schedule = dataclasses.replace(
            schedule, kernels=tuple(dataclasses.replace(plan, kernel=kernel) for plan, kernel in plans)
        )
        return self._trial(schedule, partial(Model, schedule, code=ModelCode(schedule, values=self.values)), max_cycles)

    def jittered(self, seed: int | None) -> "Simulation":
        """A view that shares the compiled code, and whose pipelined trials are all under this seed."""
        view = copy.copy(self)
        view._seed = seed
        return view

    @property
    def has_non_blocking_sites(self) -> bool:
        """Without any, timing decides nothing but how long a run takes and what its pipelines can store."""
        return not all(is_blocking(each.site) for each in self.schedule.sites)

    def _trial(self, schedule: Schedule, model: Callable[[], Engine], max_cycles: int | None) -> Result:
        limit = min(filter(None, (max_cycles, self.max_cycles)), default=None)
        with redirect_stdout(_Dropped()), redirect_stderr(_Dropped()):
            return self._execute(schedule, model, "model", limit, keep_data=False)

    def _model(self, schedule: Schedule, strict: bool, seed: int | None) -> Engine:
        from .model import Model, ModelCode

        if self.values:
            check_buffers_fit(schedule)
        key = (strict, seed is not None)
        if key not in self._code:
            self._code[key] = ModelCode(schedule, values=self.values, jitters=seed is not None)
        return Model(schedule, code=self._code[key], seed=seed)

    def _execute(
        self,
        schedule: Schedule,
        open_engine: Callable[[], Engine],
        engine: str,
        max_cycles: int | None,
        keep_data: bool,
        *,
        idle_from: int | None = None,
    ) -> Result:
        try:
            with (
                _few_collections(),
                closing(open_engine()) as opened,
                closing(Execution(schedule, self.runtime, self.program.hosts, opened, values=self.values)) as execution,
            ):
                with _cancelled_by_interrupt(execution):
                    verdict = execution.run(max_cycles, idle_from)
                if execution.idle_from and not self.program.hosts:
                    return self._execute(schedule, open_engine, engine, None, keep_data, idle_from=execution.idle_from)
                counters = opened.counters()
                result = _gather(execution, counters, verdict, engine, self._notices)
                if keep_data:
                    drain = not execution.cancelled and verdict == "finished"
                    data = read_contents(schedule, execution.device, opened, counters, drain=drain)
                    result = dataclasses.replace(result, _data=data)
        except MemoryError:
            raise out_of_memory(schedule) from None
        if execution.cancelled:
            raise Interrupted(result)
        return result


def _under_seed(result: Result, seed: int | None) -> Result:
    return dataclasses.replace(result, hang=dataclasses.replace(result.hang, seed=seed)) if result.hang else result


class _Dropped(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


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


@contextmanager
def _cancelled_by_interrupt(execution: Execution) -> Iterator[None]:
    """A second Ctrl-C is an ordinary one. A program that handles or ignores the signal itself is left to do so."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        execution.cancel()

    signal.signal(signal.SIGINT, cancel)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _gather(execution: Execution, counters: Counters, verdict: Verdict, engine: str, notices: list[Notice]) -> Result:
    schedule, driver = execution.schedule, execution.driver
    cycles = driver.clock.cycle_at(driver.now)  # After Ctrl-C, an engine with no launch may stand behind the host.
    channels = channel_profiles(schedule, counters, execution.device.cycle)
    warnings = [*notices, *driver.hazards.notices]
    if verdict != "limit":
        warnings += idle_units(schedule, counters)
    if verdict == "finished":
        warnings += leftovers(schedule, channels)
        warnings += values_under_way(schedule, counters, execution.device.cycle)
    hang = None
    if verdict == "deadlock":
        verdict, hang = explain_hang(driver, counters, execution.livelock)
    return Result(
        verdict=verdict,
        engine=engine,
        cycles=cycles,
        seconds=cycles * driver.clock.cycle / (driver.clock.microsecond * 10**6),
        clock_mhz=schedule.network.clock_mhz,
        sites=site_profiles(schedule, counters),
        channels=channels,
        kernels=kernel_profiles(schedule, counters),
        hang=hang,
        commands=command_records(driver),
        timeline=timeline_of(driver),
        warnings=tuple(warnings),
        _data=None,
    )
