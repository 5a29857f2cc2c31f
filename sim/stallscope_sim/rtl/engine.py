"""The engine interface, in terms of the top level's registers and streams."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stallscope.design.resources import Words
from stallscope.gateware.ports import StreamPort
from stallscope.gateware.register_map import CYCLE_BITS, Control, Register, RegisterMap, Status, pack_groups
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import ChannelCounters, Counters, Fault, SiteCounters, Stop, UnitCounters
from stallscope_sim.rtl.bus import Bus
from stallscope_sim.rtl.child import Child
from stallscope_sim.rtl.wire import Operation


class RtlEngine:
    """The design is paused except within `advance`, so bus traffic takes none of its time."""

    def __init__(self, child: Child, schedule: Schedule, registers: RegisterMap, ports: Sequence[StreamPort]) -> None:
        self._child, self._bus, self._map = child, Bus(child), registers
        self._ports = {port.channel: (number, port) for number, port in enumerate(ports)}
        self._offered: dict[int, int] = {}
        self._launched: set[int] = set()
        self._cycle = 0
        self._cancelled = False

        # This must be the first request: only so does it come before the design starts by itself.
        self._bus.write_register(registers.control, 0)
        for buffer, placed in schedule.memory.placements.items():
            if buffer.data is not None:
                elements = np.pad(buffer.data, ((0, 0), (0, placed.stride - buffer.data.shape[1])))
                self.write_memory(buffer.bank, placed.address, elements.tobytes())
        for number, port in enumerate(ports):
            data = schedule.channels[port.channel].channel.data
            if port.is_input and data is not None:
                child.request(Operation.OFFER, number, data=data.tobytes())
                self._offered[port.channel] = len(data)

    def start(self, kernel: int, arguments: Sequence[int], groups: tuple[int, int, int]) -> None:
        registers = self._map.kernels[kernel]
        for register, bits in zip(registers.arguments, arguments, strict=True):
            self._bus.write_register(register, bits)
        self._bus.write_register(registers.groups, pack_groups(groups))
        self._bus.write_register(registers.start, 1)
        self._launched.add(kernel)

    def advance(self, until: int | None, *, stop_when_quiet: bool) -> Stop:
        if until is not None and until <= self._cycle:
            return self._read_stop(watched_quiet=False)
        if self._cancelled:
            until = self._cycle + 1
        control = Control.RUN | Control.STOP_ON_END | Control.STOP_ON_FAULT
        if stop_when_quiet:
            control |= Control.STOP_ON_QUIET
        if until is not None and until < 1 << CYCLE_BITS:
            control |= Control.STOP_AFTER_LAST_CYCLE
            self._bus.write_register(self._map.last_cycle, until - 1)

        self._bus.write_register(self._map.control, control)
        while not self._bus.wait_until_clear(self._map.status, Status.RUNNING):
            if self._cancelled:
                self._bus.write_register(self._map.control, 0)
        return self._read_stop(watched_quiet=stop_when_quiet)

    def _read_stop(self, *, watched_quiet: bool) -> Stop:
        layout = self._map
        starts = {kernel: layout.kernels[kernel].start for kernel in sorted(self._launched)}
        wanted = [layout.status, layout.cycle, layout.fault_check, layout.fault_value, *starts.values()]
        values = self._bus.read_registers(wanted)
        status, self._cycle = Status(values[layout.status]), values[layout.cycle]
        ended = tuple(kernel for kernel, start in starts.items() if not values[start])
        self._launched.difference_update(ended)
        fault = Fault(values[layout.fault_check], values[layout.fault_value]) if Status.FAULT in status else None
        # Clearing it unconditionally could lose a `cancel` that comes between the two lines.
        if cancelled := self._cancelled:
            self._cancelled = False
        return Stop(self._cycle, ended, watched_quiet and Status.QUIET in status, fault, cancelled)

    def read_memory(self, bank: int, address: int, size: int) -> bytes:
        return self._bus.read(self._locate(bank, address, size), size) if size else b""

    def write_memory(self, bank: int, address: int, data: bytes) -> None:
        if data:
            self._bus.write(self._locate(bank, address, len(data)), data)

    def _locate(self, bank: int, address: int, size: int) -> int:
        window = self._map.banks.get(bank)
        if window is None or not 0 <= address <= window.size - size:
            raise IndexError(f"bank {bank} has no {size} bytes at address {address}")
        return window.address + address

    def recorded(self, channel: int) -> Words:
        number, port = self._ports[channel]
        _, data = self._child.request(Operation.COLLECT, number)
        return np.frombuffer(data, np.uint8).reshape(-1, port.size).copy()

    def counters(self) -> Counters:
        layout = self._map
        groups = (*layout.sites, *layout.channels, *layout.units)
        values = self._bus.read_registers([register for group in groups for register in group.values()])

        def fields(group: dict[str, Register]) -> dict[str, Any]:
            return {name: bool(values[r]) if r.bits == 1 else values[r] for name, r in group.items()}

        return Counters(
            tuple(SiteCounters(**fields(group)) for group in layout.sites),
            tuple(ChannelCounters(**fields(group), unsent=self._unsent(n)) for n, group in enumerate(layout.channels)),
            tuple(UnitCounters(**fields(group)) for group in layout.units),
        )

    def _unsent(self, channel: int) -> int:
        if channel not in self._offered:
            return 0
        sent, _ = self._child.request(Operation.COUNT, self._ports[channel][0])
        return self._offered[channel] - sent

    def cancel(self) -> None:
        self._cancelled = True

    def close(self) -> None:
        self._child.close()
