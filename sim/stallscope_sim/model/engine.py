"""The model as an engine."""

from collections.abc import Iterator, Sequence

import numpy as np

from stallscope.design.errors import StallscopeError
from stallscope.design.resources import Words
from stallscope.design.types import byte_size
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import ChannelCounters, Counters, Fault, SiteCounters, Stop, UnitCounters

from .code import NEVER
from .compiled import ModelCode
from .state import ChannelRings, State, zeros

# Python can only see a signal between two calls of the native code. This much work takes some tens of milliseconds.
_STATION_CYCLES_A_CALL = 1 << 22


class Model:
    """Equals the gateware, cycle for cycle. `code` may come from a schedule that differs only in its depths."""

    def __init__(self, schedule: Schedule, *, code: ModelCode | None = None, seed: int | None = None) -> None:
        self._schedule, self._code = schedule, code or ModelCode(schedule, jitters=seed is not None)
        program = self._program = self._code.program
        self._banks = _allocate_banks(schedule) if program.has_memory else None
        state = self._state = State(program.code)
        self._rings = [
            ChannelRings(state, channel, plan.capacity)
            for channel, plan in zip(program.channels, schedule.channels, strict=True)
        ]
        for number, bank in program.banks.items():
            state[bank.base] = self._banks[number].ctypes.data if self._banks else 0
        self._launched: set[int] = set()
        self._cancelled = False

    def start(self, kernel: int, arguments: Sequence[int], groups: tuple[int, int, int]) -> None:
        program, state = self._program, self._state
        for argument, bits in zip(self._schedule.kernels[kernel].arguments, arguments, strict=True):
            state.write(program.arguments[kernel][argument.key], bits.to_bytes(byte_size(argument.type), "little"))
        for cell, count in zip(program.dispatchers[kernel].counts, groups, strict=True):
            state[cell] = count
        state[program.dispatchers[kernel].start] = 1
        self._launched.add(kernel)

    def advance(self, until: int | None, *, stop_when_quiet: bool) -> Stop:
        program, state = self._program, self._state
        limit = NEVER if until is None else min(until, NEVER)
        most_cycles = _STATION_CYCLES_A_CALL // (program.stations + 16) + 1
        state[program.quiet] = 0
        ended: tuple[int, ...] = ()
        while not (ended or state[program.quiet] or self._fault() or self._cancelled or state[program.cycle] >= limit):
            state[program.code.wants_python] = 0
            self._code.run(state.addresses, limit, most_cycles, stop_when_quiet)
            if state[program.code.wants_python]:
                for rings in self._rings:
                    rings.make_room()
                ended = tuple(kernel for kernel in sorted(self._launched) if not self._is_busy(kernel))
        self._launched.difference_update(ended)
        cancelled, self._cancelled = self._cancelled, False
        return Stop(state[program.cycle], ended, bool(state[program.quiet]), self._fault(), cancelled)

    def read_memory(self, bank: int, address: int, size: int) -> bytes:
        return self._banks[bank][address : address + size].tobytes() if self._banks else bytes(size)

    def write_memory(self, bank: int, address: int, data: bytes) -> None:
        if self._banks:
            self._banks[bank][address : address + len(data)] = np.frombuffer(data, np.uint8)

    def recorded(self, channel: int) -> Words:
        return self._rings[channel].recorded()

    def counters(self) -> Counters:
        return Counters(tuple(self._site_counters()), tuple(self._channel_counters()), tuple(self._unit_counters()))

    def cancel(self) -> None:
        self._cancelled = True

    def close(self) -> None:
        """Its memory goes with the object."""

    def _fault(self) -> Fault | None:
        fault, state = self._program.fault, self._state
        return None if state[fault.check] == NEVER else Fault(state[fault.check], state[fault.value] % (1 << 64))

    def _is_running(self, unit: int) -> bool:
        return self._state[self._program.units[unit].current] < len(self._schedule.units[unit].pipelines)

    def _is_busy(self, kernel: int) -> bool:
        dispatcher = self._program.dispatchers[kernel]
        has_groups = self._state[dispatcher.start] or self._state[dispatcher.pending]
        return bool(has_groups) or any(map(self._is_running, self._schedule.kernels[kernel].units))

    def _site_counters(self) -> Iterator[SiteCounters]:
        state = self._state
        for plan in self._schedule.sites:
            pipeline = next(each for each in self._program.units[plan.unit].pipelines if plan.site in each.sites)
            site = pipeline.sites[plan.site]
            # A site is occupied for one cycle in each step, so that needs no counter of its own.
            steps = [site.steps_left, site.done, pipeline.coasting.skipped_steps if pipeline.coasting else None]
            yield SiteCounters(
                transfers=state[site.transfers],
                stalled=state[site.stalled],
                occupied=sum(state[cell] for cell in steps if cell),
                first_cycle=state[site.first_cycle] if state[site.transfers] else 0,
                last_cycle=state[site.last_cycle],
                waiting=state[site.last_stall] == state[self._program.cycle] - 1,
            )

    def _channel_counters(self) -> Iterator[ChannelCounters]:
        state = self._state
        for channel in self._program.channels:
            unsent = state[channel.port_words] - state[channel.written] if channel.plan.writer is None else 0
            fill = state[channel.written] - state[channel.read]
            yield ChannelCounters(fill, state[channel.max_fill], state[channel.fill_sum], unsent)

    def _unit_counters(self) -> Iterator[UnitCounters]:
        state = self._state
        for position, unit in enumerate(self._program.units):
            running = self._is_running(position)
            busy = state[unit.earlier_busy] + (state[self._program.cycle] - state[unit.started] if running else 0)
            yield UnitCounters(state[unit.launches], busy, running)


def _allocate_banks(schedule: Schedule) -> list[Words]:
    places = schedule.memory.placements.values()
    try:
        banks = [zeros(size) for size in schedule.memory.bank_bytes]
    except (OSError, OverflowError, MemoryError):
        largest = max(places, key=lambda place: place.buffer.count * place.stride)
        raise StallscopeError(
            f"buffer `{largest.buffer.name}` takes {largest.buffer.count * largest.stride:,} bytes, more than this "
            "machine can allocate. Make it smaller, or run with `--timing-only` and without `--save`",
            largest.buffer.where,
        ) from None
    for place in places:
        if (data := place.buffer.data) is not None:
            elements = banks[place.buffer.bank][place.address :][: len(data) * place.stride].reshape(-1, place.stride)
            elements[:, : data.shape[1]] = data
    return banks
