"""The model as an engine."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from stallscope.design.errors import StallscopeError
from stallscope.design.resources import Words
from stallscope.design.types import byte_size
from stallscope.schedule.plan import Placement, Schedule
from stallscope_sim.engine.protocol import Counters, Stop
from stallscope_sim.engine.records import PortRecords
from stallscope_sim.engine.windows import Window

from .budget import PROBE_COST
from .channel_words import channel_words
from .compiled import ModelCode
from .emit.numbers import FURTHEST, NEVER
from .emit.state import State, zeros
from .livelock import LivelockWatcher
from .readout import Readout
from .record import Recorder
from .routines import bind_routines
from .stepper import Stepper

if TYPE_CHECKING:
    from .skipping import Skipper

# What a cycle costs besides its stations.
_STATIONS_A_CYCLE = 4


class Model:
    """Equals the gateware, cycle for cycle. `code` may come from a schedule that differs only in its depths.

    Once its `work` passes `most_work`, it stops as if cancelled.
    """

    def __init__(
        self, schedule: Schedule, *, code: ModelCode | None = None, seed: int | None = None, most_work: float = math.inf
    ) -> None:
        self._schedule, self._code = schedule, code or ModelCode(schedule, jitters=seed is not None)
        program = self._program = self._code.program
        has_memory = any(buffer in program.wanted for buffer in schedule.network.buffers)
        self._banks = _allocate_banks(schedule) if has_memory else None
        self._written_to = [0] * len(schedule.memory.banks)
        state = self._state = State(program.code)
        bind_routines(program.code, state)
        self.records = PortRecords()
        capacities = [plan.slots for plan in schedule.channels]
        self._words = channel_words(state, program.parts.channels, capacities, self.records)
        for buffer, place in schedule.memory.placements.items():
            if buffer.data is not None and (shared := self._on_chip(place.bank)) is not None:
                place.preload(shared)
        for number, bank in program.parts.banks.items():
            state[bank.base] = self._banks[number].ctypes.data if self._banks else 0
        if program.parts.jitter and seed is not None:
            program.parts.jitter.seed(state, seed)
        self._readout = Readout(schedule, program, state)
        self._stepper = Stepper(program, self._code.native, state)
        self._watcher = LivelockWatcher(self._stepper, self._steering_contents, self._readout.mark)
        self._most_work, self._spent_before = most_work, self._code.budget.spent
        self._cancelled = False
        self._skipper: Skipper | None = None

    @property
    def cycle(self) -> int:
        """Another thread may read it to show progress. It can then go backwards, as skipping tries cycles out."""
        return self._state[self._program.cycle]

    @property
    def work(self) -> int:
        """A measure of the time taken that is the same in every run: the cycles stepped through, times their size."""
        cycles = self._stepper.stepped + PROBE_COST * (self._code.budget.spent - self._spent_before)
        return cycles * (self._program.stations + _STATIONS_A_CYCLE)

    def start(self, kernel: int, arguments: Sequence[int], groups: tuple[int, int, int]) -> None:
        places = self._program.parts.arguments[kernel]
        for argument, bits in zip(self._schedule.kernels[kernel].arguments, arguments, strict=True):
            self._state.write(places[argument.key], bits.to_bytes(byte_size(argument.type), "little"))
        self._program.start(self._state, kernel, groups)
        self._restart_searches()

    def advance(self, until: int | None, *, stop_when_quiet: bool) -> Stop:
        program, state, watcher = self._program, self._state, self._watcher
        limit = NEVER if until is None else min(until, NEVER)
        if self._cancelled or self._readout.fault():
            limit = min(limit, self.cycle + 1)
        state[program.quiet] = 0
        watcher.switch(on=stop_when_quiet)
        ended: tuple[int, ...] = ()
        while self.cycle < limit:
            state[program.code.wants_python] = 0
            self._go_on(limit)
            program.parts.prints.flush(state)
            if state[program.code.wants_room]:
                self._make_room()
            ended = program.parts.ended.take(state)
            if self.work > self._most_work:
                self.cancel()
            if ended or watcher.has_found or state[program.quiet] or self._cancelled or self._readout.fault():
                break
            if until is None and self.cycle >= FURTHEST:
                raise StallscopeError(f"the design is still running after {FURTHEST:.1e} cycles: set --max-cycles")
        cancelled, self._cancelled = self._cancelled, False
        quiet = bool(state[program.quiet])
        livelock = self._readout.since_mark() if watcher.has_found and not quiet else None
        return Stop(self.cycle, ended, quiet, self._readout.fault(), cancelled, livelock)

    def read_memory(self, bank: int, address: int, size: int) -> bytes:
        if (shared := self._on_chip(bank)) is not None:
            return shared[address : address + size].tobytes().ljust(size, b"\0")
        return self._banks[bank][address : address + size].tobytes() if self._banks else bytes(size)

    def write_memory(self, bank: int, address: int, data: bytes | memoryview) -> None:
        if (shared := self._on_chip(bank)) is not None:
            shared.data[address : address + len(data)] = data
            self._restart_searches()
        elif self._banks:
            self._banks[bank].data[address : address + len(data)] = data
            self._written_to[bank] = max(self._written_to[bank], address + len(data))
            self._restart_searches()

    def offer(self, port: int, words: Words) -> None:
        """Replaces all that an input port has yet to give its reader. No other engine can."""
        self._words[port].replace_unsent(words)
        self._wake(port)

    def deepen(self, channel: int, slots: int) -> None:
        """Nor can any other do this."""
        self._state[self._program.parts.channels[channel].capacity] = slots
        self._wake(channel)

    def keep_windows(self, first_events: int) -> None:
        """Before the run. See `Recorder`."""
        self._stepper.recorder = Recorder(self._schedule, self._program, self._state, first_events)

    def windows(self) -> list[Window]:
        return self._stepper.recorder.windows() if self._stepper.recorder else []

    def recorded(self, channel: int, first: int = 0) -> Words:
        return self._words[channel].recorded(first)

    def counters(self) -> Counters:
        return self._readout.counters()

    def cancel(self) -> None:
        self._cancelled = True

    def close(self) -> None:
        """Frees the buffers and channels now: a search makes hundreds of models before any garbage is collected."""
        del self._code, self._stepper, self._watcher, self._skipper, self._banks, self._words, self.records

    def _wake(self, channel: int) -> None:
        self._program.evaluation.wake(self._state, channel)
        self._restart_searches()

    def _on_chip(self, bank: int) -> Words | None:
        found = self._program.parts.shared_arrays.by_bank.get(bank)
        return np.frombuffer(self._state.view(*found), np.uint8) if found else None

    def _go_on(self, limit: int) -> None:
        """Runs towards cycle `limit` for some milliseconds, by steps or by jumps."""
        budget = self._code.budget
        if not self._program.skips_ahead:
            self._watcher.run(limit, NEVER)
        elif budget.wait > 0:
            budget.earn(self._watcher.run(limit, budget.wait))
        else:
            self._skipper = self._skipper or self._new_skipper()
            self._skipper.go_on(limit)

    def _new_skipper(self) -> "Skipper":
        from .skipping import Run, Skipper  # A short run is over before this would be imported.

        rings = [words for words in self._words if words.is_ring]
        code = self._code
        run = Run(self._stepper, lambda: code.probe, code.budget, rings, lambda: self._cancelled)
        return Skipper(run, self._watcher)

    def _make_room(self) -> None:
        self._state[self._program.code.wants_room] = 0
        for words in self._words:
            words.make_room()
        if self._skipper:
            self._skipper.restart()

    def _restart_searches(self) -> None:
        """What the host does may end any period that has been seen so far."""
        self._watcher.restart()
        if self._skipper:
            self._skipper.restart()

    def _steering_contents(self) -> object:
        steering = self._program.wanted.steering
        buffers = [place for buffer, place in self._schedule.memory.placements.items() if buffer in steering]
        return (
            [words.read(self._state) for words in self._words if words.is_ring and words.channel in steering],
            [self.read_memory(each.bank, each.address, self._bytes_in_use(each)) for each in buffers],
        )

    def _bytes_in_use(self, place: Placement) -> int:
        """Whatever is allocated in a pool is written first."""
        return self._written_to[place.bank] if place.buffer.is_pool else place.buffer.count * place.stride


def _allocate_banks(schedule: Schedule) -> list[Words]:
    try:
        banks = [zeros(size) for size in schedule.memory.bank_bytes]
    except (OSError, OverflowError) as error:
        raise MemoryError from error
    for place in schedule.memory.placements.values():
        place.preload(banks[place.bank])
    return banks
