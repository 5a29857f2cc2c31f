# amaranth: UnusedElaboratable=no
"""A design with its buffers, registers and run control: all that the exported top level and a board's share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, EnableInserter, Module, Mux, Signal, Value

from stallscope.design.errors import StallscopeError
from stallscope.design.types import byte_size
from stallscope.gateware.axi_memory.external import ExternalMemory
from stallscope.gateware.bank_ram import ArrayRam, BankRam, ResultRam, initial_image
from stallscope.gateware.block import or_lately
from stallscope.gateware.core import Core, Launcher
from stallscope.gateware.operations import check_width
from stallscope.gateware.register_file import RegisterFile
from stallscope.gateware.register_map import (
    COUNTER_BITS,
    MOST_RAM_BYTES,
    Control,
    KernelRegisters,
    Register,
    RegisterMap,
)
from stallscope.gateware.run_control import RunControl
from stallscope.gateware.word_bus import share_bus
from stallscope.schedule.banks import bank_rules
from stallscope.schedule.plan import Schedule

# Amaranth and the simulators spend at least this on every row of a memory, however narrow.
_LEAST_ROW_BYTES = 16
_EVERY_STOP = sum(Control)


@dataclass(frozen=True, eq=False)
class SystemWires:
    """What a top level connects to. It may leave `hold`, `launch`, `go` and `awaits_traffic` undriven."""

    enable: Value
    """The design runs in this clock cycle."""
    values: dict[Register, Signal]
    """The caller drives those of the read-only registers that it added to the map, and the counts of drops."""
    hold: Signal
    """Pauses the design in the next cycle."""
    launch: dict[int, Signal]
    """By kernel. A pulse acts like a write to its start register."""
    go: Signal
    """A pulse runs the design with no host, until all launches have ended, nothing can move or a check fails."""
    unattended: Value
    """Set from a pulse on `go` until the next write to the control register."""
    cycle: Value
    awaits_traffic: dict[int, Signal]
    """By channel. While one is set, the design is not quiet."""


class System:
    """Not a component of its own, so that its parts lie directly in the top level that uses it."""

    def __init__(
        self,
        schedule: Schedule,
        layout: RegisterMap,
        *,
        preload: bool = True,
        counter_bits: int = COUNTER_BITS,
        ram: type[BankRam] = BankRam,
    ) -> None:
        """With fewer `counter_bits`, the upper ones reach no register, and synthesis drops them."""
        _check_channels_fit(schedule)
        self.core = Core(schedule, counters=layout.has_counters)
        self._memory, self._layout, self._preload = schedule.memory, layout, preload
        self._schedule = schedule
        self.external = ExternalMemory(schedule)
        self._dropped_bits, self._ram = COUNTER_BITS - counter_bits, ram

    def add_to(self, m: Module, bus: Any, more_targets: Sequence[Any] = ()) -> SystemWires:
        """`bus` is a master's word bus, and `more_targets` are the caller's own."""
        core, layout = self.core, self._layout
        m.submodules.registers = registers = RegisterFile(layout.registers)
        m.submodules.run = run = RunControl()
        m.submodules.core = EnableInserter(run.enable)(core)
        for position, block in core.blocks.items():
            block.add_outside(m, f"block{position}", run.enable, run.started)
        rams = [self._add_ram(m, bank, run.enable) for bank in layout.banks]
        share_bus(m, bus, [registers.bus, *(ram.bus for ram in rams), *more_targets])
        pages = {bank: registers.values[register] for bank, register in layout.pages.items()}
        is_waiting, fault = self.external.add_to(m, core, run.enable, pages)

        values, hold, go, unattended = registers.values, Signal(), Signal(), Signal()
        m.d.sync += unattended.eq(go | unattended & ~registers.written[layout.control])
        launch = {k: Signal(name=f"launch{k}") for k in layout.kernels}
        for k, kernel in layout.kernels.items():
            _connect_kernel(m, core.kernels[k], kernel, registers, run.enable, launch[k])
        endings = [core.kernels[k].ending for k in layout.kernels]
        over = [core.kernels[k].ending | ~values[kernel.start] for k, kernel in layout.kernels.items()]
        busy = Cat(values[kernel.start] for kernel in layout.kernels.values()).any()
        starting = Cat(core.kernels[k].start for k in layout.kernels).any()
        awaits = {n: Signal(name=f"awaits{n}") for n, plan in enumerate(self._schedule.channels) if plan.has_traffic}
        active = Cat(core.active, is_waiting, *awaits.values()).any()
        m.d.comb += [
            run.control.eq(Mux(unattended, _EVERY_STOP, values[layout.control])),
            run.resume.eq(registers.written[layout.control]),
            run.last_cycle.eq(self._narrowed(values[layout.last_cycle])),
            run.cycle.eq(self._narrowed(core.cycle)),
            run.active.eq(or_lately(m, active, self._schedule.network.quiet_cycles, run.enable)),
            # A host is told of each launch's end. With no host, the design runs on until the last.
            run.ending.eq(Cat(endings).any() & (Cat(over).all() | ~unattended)),
            run.failing.eq(fault.valid | core.failing),
            run.hold.eq(Cat(hold, *(ram.hold for ram in rams)).any()),
            values[layout.status].eq(Cat(run.running, busy, run.quiet & ~starting, fault.valid)),
            values[layout.cycle].eq(run.cycle),
            values[layout.fault_check].eq(fault.check),
            values[layout.fault_value].eq(fault.value),
        ]
        self._connect_counters(m, values)
        return SystemWires(run.enable, values, hold, launch, go, unattended, run.cycle, awaits)

    def _connect_counters(self, m: Module, values: dict[Register, Signal]) -> None:
        core, layout = self.core, self._layout
        if layout.cautions:
            m.d.comb += values[layout.cautions].eq(core.cautions)
        mapped = [*layout.sites, *layout.channels, *layout.units]
        counted = [*core.site_counters, *core.channel_counters, *core.unit_counters]
        for fields, counts in zip(mapped, counted, strict=True):
            m.d.comb += [values[register].eq(self._narrowed(counts[field])) for field, register in fields.items()]

    def _narrowed(self, reading: Value) -> Value:
        return reading[: len(reading) - self._dropped_bits] if len(reading) >= COUNTER_BITS else reading

    def _add_ram(self, m: Module, bank: int, enable: Value) -> BankRam:
        image = initial_image(self._memory, bank) if self._preload else b""
        rules, window = bank_rules(self._schedule, bank), self._layout.banks[bank]
        for array, place in self._schedule.shared_arrays.items():
            if place.bank == bank:
                accesses = [port for port in self.core.array_ports if port.array.buffer == array.buffer]
                m.submodules[f"ram{bank}"] = shared = ArrayRam(window, place.stride, accesses, image=image)
                m.d.comb += shared.enable.eq(enable)
                return shared
        more = [rules.ports[number].writes for (number,) in rules.memory_ports[1:]]
        kind = BankRam if more else self._ram
        if kind is BankRam and not more and not any(port.reads for port in rules.ports):
            kind = ResultRam
        m.submodules[f"ram{bank}"] = ram = kind(window, self._memory.row_bytes, image=image, more_write=more)
        m.d.comb += ram.enable.eq(enable)
        # A small bank's rows have fewer bits than the design's, so the two signatures may differ.
        for port, end in zip(self.core.memories[bank], ram.ports, strict=False):
            m.d.comb += [
                end.request.payload[field].eq(port.request.payload[field]) for field in ("row", "mask", "data")
            ]
            m.d.comb += [end.request.valid.eq(port.request.valid), port.request.ready.eq(end.request.ready)]
            m.d.comb += [port.response.valid.eq(end.response.valid), port.response.payload.eq(end.response.payload)]
        return ram


def _connect_kernel(
    m: Module, kernel: Launcher, mapped: KernelRegisters, registers: RegisterFile, enable: Value, forced: Value
) -> None:
    """Keeps a start command until the design's next cycle, and locks the kernel's registers during its launch."""
    pending = Signal(name=f"pending_{mapped.start.address:x}")
    with m.If(enable):
        m.d.sync += pending.eq(0)
    with m.If(registers.written[mapped.start] | forced):
        m.d.sync += pending.eq(1)

    busy = registers.values[mapped.start]
    m.d.comb += [kernel.start.eq(pending), busy.eq(pending | kernel.busy), registers.locked[mapped.start].eq(busy)]
    for register, value in zip((mapped.groups, *mapped.arguments), (kernel.groups, *kernel.arguments), strict=True):
        m.d.comb += value.eq(registers.values[register])
        if register in registers.locked:
            m.d.comb += registers.locked[register].eq(busy)


def _check_channels_fit(schedule: Schedule) -> None:
    for plan in schedule.channels:
        check_width(f"a word of channel '{plan.channel.name}'", plan.channel.type, plan.channel.where)
        most = MOST_RAM_BYTES // max(byte_size(plan.channel.type), _LEAST_ROW_BYTES)
        if plan.slots > most:
            raise StallscopeError(
                f"channel '{plan.channel.name}' holds {plan.capacity:,} values, but in gateware it can hold at most "
                f"{most * plan.channel.lanes:,}; make it shallower, or run the model",
                plan.channel.where,
            )
