"""Runs a design on an engine, and gathers the result."""

import dataclasses
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from stallscope.builder import Design, Program, finalize
from stallscope.builder.runtime import quirks_named
from stallscope.design.errors import Notice, StallscopeError
from stallscope.schedule import build_schedule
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
from .profile.notices import idle_units, leftovers

ENGINES = ("model", "verilator", "cocotb-icarus", "cocotb-verilator")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a run. `result` is the profile so far, with the verdict `limit`."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


def run(
    design: Design,
    *,
    engine: str = "model",
    depths: Mapping[str, int] | None = None,
    quirks: Sequence[str] = (),
    max_cycles: int | None = None,
    timing_only: bool = False,
    waves: str | os.PathLike[str] | None = None,
) -> Result:
    """Run a design with its host functions. A hang is a verdict; bad input raises `StallscopeError`.

    `depths` overrides depths by the name of a channel or an array, and `quirks` adds to those of the design's runtime.
    """
    return simulate(
        finalize(design),
        engine=engine,
        depths=depths or {},
        quirks=quirks,
        max_cycles=max_cycles,
        values=not timing_only,
        keep_data=not timing_only,
        waves=None if waves is None else Path(waves),
    )


def simulate(
    program: Program,
    *,
    engine: str,
    depths: Mapping[str, int],
    quirks: Sequence[str],
    max_cycles: int | None,
    values: bool,
    keep_data: bool,
    waves: Path | None,
) -> Result:
    """`run`, for callers whose host needs values though they have no use for a copy of every buffer."""
    if max_cycles is not None:
        max_cycles = min(whole_number(max_cycles, "max_cycles", least=1), LAST_CYCLE)
    runtime = dataclasses.replace(program.runtime, quirks=(*program.runtime.quirks, *quirks_named(quirks)))
    schedule = build_schedule(program.network, depths)
    notices = list(schedule.notices)
    if not program.hosts:
        check_runs_without_host(schedule)
        if runtime.quirks:
            notices.append(Notice("unused-quirk", "quirks act on a host's commands; add a @d.host function"))
    if values or engine != "model":
        check_buffers_fit(schedule)
    try:
        with (
            closing(open_engine(engine, schedule, values=values, waves=waves)) as opened,
            closing(Execution(schedule, runtime, program.hosts, opened, values=values)) as execution,
        ):
            with _cancelled_by_interrupt(execution):
                verdict = execution.run(max_cycles)
            counters = opened.counters()
            result = _gather(execution, counters, verdict, engine, notices)
            if keep_data:
                drain = not execution.cancelled and verdict == "finished"
                data = read_contents(schedule, execution.device, opened, counters, drain=drain)
                result = dataclasses.replace(result, _data=data)
    except MemoryError:
        raise out_of_memory(schedule) from None
    if execution.cancelled:
        raise Interrupted(result)
    return result


def open_engine(name: str, schedule: Schedule, *, values: bool, waves: Path | None) -> Engine:
    """Each back end takes long to import, and neither needs the other."""
    if name not in ENGINES:
        raise StallscopeError(no_such("engine", str(name), ENGINES))
    if name != "model":
        from .rtl import open_rtl_engine

        return open_rtl_engine(name, schedule, waves=waves)
    if waves:
        raise StallscopeError("the model has no wires to record; for waves, name an RTL engine: --engine verilator")
    from .model import Model

    return Model(schedule, values=values)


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
    return Result(
        verdict=verdict,
        engine=engine,
        cycles=cycles,
        seconds=cycles * driver.clock.cycle / (driver.clock.microsecond * 10**6),
        clock_mhz=schedule.network.clock_mhz,
        sites=site_profiles(schedule, counters),
        channels=channels,
        kernels=kernel_profiles(schedule, counters),
        hang=explain_hang(driver, counters) if verdict == "deadlock" else None,
        commands=command_records(driver),
        timeline=timeline_of(driver),
        warnings=tuple(warnings),
        _data=None,
    )
