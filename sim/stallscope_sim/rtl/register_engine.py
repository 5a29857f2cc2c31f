"""The engine interface in terms of the design's registers, shared by the simulators and a board."""

from collections.abc import Sequence
from typing import Any

from stallscope.gateware.register_map import COUNTER_BITS, Access, Control, Register, RegisterMap, Status
from stallscope.schedule.layout import group_bits
from stallscope_sim.engine.protocol import ChannelCounters, Counters, Fault, SiteCounters, Stop, UnitCounters
from stallscope_sim.engine.records import PortRecords
from stallscope_sim.rtl.bus import Bus


class RegisterEngine:
    """The design is paused except within `advance`, so bus traffic takes none of its time. Subclasses add the ports."""

    def __init__(self, bus: Bus, registers: RegisterMap) -> None:
        self._bus, self._map = bus, registers
        self.records = PortRecords()
        self._launched: set[int] = set()
        self._cycle = 0
        self._cancelled = False

    def start(self, kernel: int, arguments: Sequence[int], groups: tuple[int, int, int]) -> None:
        registers = self._map.kernels[kernel]
        for register, bits in zip(registers.arguments, arguments, strict=True):
            self._bus.write_register(register, bits)
        if registers.groups.access is Access.READ_WRITE:
            self._bus.write_register(registers.groups, group_bits(groups))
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
        if until is not None and until < 1 << COUNTER_BITS:
            control |= Control.STOP_AFTER_LAST_CYCLE
            self._bus.write_register(self._map.last_cycle, until - 1)

        self._bus.write_register(self._map.control, control)
        self._wait_for_stop()
        return self._read_stop(watched_quiet=stop_when_quiet)

    def _wait_for_stop(self) -> None:
        while not self._bus.wait_until_clear(self._map.status, Status.RUNNING):
            if self._cancelled:
                self._bus.write_register(self._map.control, 0)
            self._while_running()

    def _while_running(self) -> None:
        """Called now and then while the design runs."""

    def _read_stop(self, *, watched_quiet: bool) -> Stop:
        layout = self._map
        starts = {kernel: layout.kernels[kernel].start for kernel in sorted(self._launched)}
        wanted = [layout.status, layout.cycle, layout.fault_check, layout.fault_value, *starts.values()]
        values = self._bus.read_registers(wanted)
        status, self._cycle = Status(values[layout.status]), values[layout.cycle]
        ended = tuple(kernel for kernel, start in starts.items() if not values[start])
        self._launched.difference_update(ended)
        fault = Fault(values[layout.fault_check], values[layout.fault_value]) if Status.FAULT in status else None
        # Another thread may call `cancel` at any time, so the flag is cleared only if it was seen set.
        if cancelled := self._cancelled:
            self._cancelled = False
        return Stop(self._cycle, ended, watched_quiet and Status.QUIET in status, fault, cancelled)

    def read_memory(self, bank: int, address: int, size: int) -> bytes:
        return self._bus.read(self._locate(bank, address, size), size) if size else b""

    def write_memory(self, bank: int, address: int, data: bytes | memoryview) -> None:
        if data:
            self._bus.write(self._locate(bank, address, len(data)), bytes(data))

    def _locate(self, bank: int, address: int, size: int) -> int:
        window = self._map.banks.get(bank)
        if window is None or not 0 <= address <= window.size - size:
            raise IndexError(f"bank {bank} has no {size} bytes at address {address}")
        return window.address + address

    def counters(self) -> Counters:
        layout = self._map
        groups = (*layout.sites, *layout.channels, *layout.units)
        values = self._bus.read_registers(
            [*(each for group in groups for each in group.values()), *layout.dropped.values()]
        )
        dropped = {channel: values[register] for channel, register in layout.dropped.items()}

        def fields(group: dict[str, Register]) -> dict[str, Any]:
            return {name: bool(values[r]) if r.bits == 1 else values[r] for name, r in group.items()}

        return Counters(
            tuple(SiteCounters(**fields(group)) for group in layout.sites),
            tuple(
                ChannelCounters(**fields(group), unsent=self._unsent(n), dropped=dropped.get(n, 0))
                for n, group in enumerate(layout.channels)
            ),
            tuple(UnitCounters(**fields(group)) for group in layout.units),
            self._bus.read_registers([layout.cautions])[layout.cautions] if layout.cautions else 0,
        )

    def cancel(self) -> None:
        self._cancelled = True

    def _unsent(self, channel: int) -> int:
        """The words of an input port's data that the design has not taken; 0 for any other channel."""
        raise NotImplementedError
