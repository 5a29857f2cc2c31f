"""The engine as the driver sees it: buffers rather than banks, and cycles run only when something depends on them."""

from collections.abc import Iterable

import numpy as np

from stallscope.design.errors import Source, StallscopeError
from stallscope.design.resources import Buffer, Words
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import Engine, Stop
from stallscope_sim.engine.result import KernelFault

from .launch import Launch

LAST_CYCLE = 2**62


class Cancelled(BaseException):
    """Unwinds a run that was interrupted. Like KeyboardInterrupt, it passes a host's `except Exception`."""


class Device:
    def __init__(self, schedule: Schedule, engine: Engine) -> None:
        self.schedule = schedule
        self._engine = engine
        self._autorun_uses_memory = any(plan.kernel.autorun and plan.read | plan.written for plan in schedule.kernels)
        self.cycle = 0
        self.waited = 0
        """The last cycles run, in which nothing moved and only the design's blocks were waited for."""
        self.running = 0
        """Launches whose end the engine has yet to report."""

    def advance(self, until: int | None, *, stop_when_quiet: bool = False) -> Stop:
        if until is not None and until > LAST_CYCLE:
            raise StallscopeError("the run would pass 2**62 cycles; shorten the host's delays or set --max-cycles")
        stop = self._engine.advance(until, stop_when_quiet=stop_when_quiet)
        waited = min(self.schedule.network.quiet_cycles, stop.cycle - self.cycle - 1)
        self.waited = waited + self.waited * (stop.cycle == self.cycle + 1) if stop.quiet else 0
        self.cycle = stop.cycle
        self.running -= len(stop.ended)
        if stop.fault:
            check = self.schedule.faults[stop.fault.check]
            raise KernelFault(check.describe(stop.fault.value), check.where)
        if stop.cancelled:
            raise Cancelled
        return stop

    def catch_up(self, cycle: int) -> None:
        """The engine falls behind the host only while no launch runs, so no launch can end on the way."""
        while self.cycle < cycle:
            self.advance(cycle)

    def bring_memory_to(self, cycle: int) -> None:
        """Call before a transfer. Between launches, its exact cycle matters only to an autorun kernel."""
        if self._autorun_uses_memory:
            self.catch_up(cycle)

    def bind(self, launch: Launch, running: Iterable[Launch], where: Source) -> Launch:
        """A launch that is about to start, with its `arguments`. A design's own buffers never move."""
        return launch

    def free(self, buffer: Buffer) -> None:
        """A design's own buffers stay."""

    def start(self, launch: Launch) -> None:
        self._engine.start(launch.kernel, launch.arguments, launch.groups)
        self.running += 1

    def read(self, buffer: Buffer, offset: int, count: int) -> Words:
        """Each row is as long as the buffer's stride."""
        place = self.schedule.memory.placements[buffer]
        address, size = place.address + offset * place.stride, count * place.stride
        raw = self._engine.read_memory(place.bank, address, size) if size else b""
        return np.frombuffer(raw, np.uint8).reshape(count, place.stride)

    def write(self, buffer: Buffer, offset: int, words: Words) -> None:
        place = self.schedule.memory.placements[buffer]
        if words.shape[1] < place.stride:
            words = np.pad(words, ((0, 0), (0, place.stride - words.shape[1])))
        if len(words):
            self._engine.write_memory(place.bank, place.address + offset * place.stride, words.tobytes())
