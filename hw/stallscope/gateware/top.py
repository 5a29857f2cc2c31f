# amaranth: UnusedElaboratable=no
"""The one top level: what the RTL engines drive, and what is exported."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, EnableInserter, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stallscope.design.errors import StallscopeError
from stallscope.design.types import byte_size
from stallscope.gateware.axi_lite import AXI_LITE, AxiLiteSlave
from stallscope.gateware.bank_ram import BankRam, initial_rows
from stallscope.gateware.channel import Channel
from stallscope.gateware.core import Core
from stallscope.gateware.ports import StreamPort, stream_ports
from stallscope.gateware.register_file import RegisterFile
from stallscope.gateware.register_map import MOST_RAM_BYTES, KernelRegisters, RegisterMap
from stallscope.gateware.run_control import RunControl
from stallscope.schedule.plan import Schedule

# Amaranth and the simulators spend at least this on every row of a memory, however narrow.
_LEAST_ROW_BYTES = 16


class Top(wiring.Component):
    """A design with its buffers, behind an AXI4-Lite slave `axil`, and a stream for each link with an open end.

    Capacity: each output holds one word beyond its link, so that `valid` stays set until the word is taken.
    Latency: the streams add none. The design starts STARTUP_CLOCKS cycles after reset, and then runs freely unless the
    control register says otherwise. Each word of a buffer that the host reads or writes pauses it for one cycle.
    Rate: one word a cycle on `axil` and on each stream.
    Combinational paths: between the streams, as the design's links and kernels have them. None touches `axil`.

    `register_map` gives the addresses, and `stream_ports` the streams' names. With `preload`, buffers hold the design's
    data when the device is configured, and else zeros. A reset clears neither buffers nor on-chip arrays.
    """

    axil: Any

    def __init__(self, schedule: Schedule, *, counters: bool = True, preload: bool = True) -> None:
        self.register_map = RegisterMap(schedule, counters=counters)
        self.stream_ports = stream_ports(schedule)
        _check_channels_fit(schedule)
        self._core = Core(schedule, counters=counters)
        self._memory, self._counters, self._preload = schedule.memory, counters, preload
        streams = {p.name: (In if p.is_input else Out)(stream.Signature(p.bits)) for p in self.stream_ports}
        super().__init__({"axil": In(AXI_LITE), **streams})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, layout = self._core, self.register_map
        m.submodules.slave = slave = AxiLiteSlave()
        m.submodules.registers = registers = RegisterFile(layout.registers)
        m.submodules.run = run = RunControl()
        m.submodules.core = EnableInserter(run.enable)(core)
        wiring.connect(m, wiring.flipped(self.axil), slave.axil)

        rams = [self._add_ram(m, bank, run.enable) for bank in layout.banks]
        _share_bus(m, slave.bus, [registers.bus, *(ram.bus for ram in rams)])
        for port in self.stream_ports:
            self._connect_stream(m, port, run.enable)
        ended = [_launch(m, core.kernels[k], kernel, registers, run.enable) for k, kernel in layout.kernels.items()]

        values = registers.values
        busy = Cat(values[kernel.start] for kernel in layout.kernels.values()).any()
        starting = Cat(core.kernels[k].start for k in layout.kernels).any()
        m.d.comb += [
            run.control.eq(values[layout.control]),
            run.resume.eq(registers.written[layout.control]),
            run.last_cycle.eq(values[layout.last_cycle]),
            run.cycle.eq(core.cycle),
            run.active.eq(core.active),
            run.ended.eq(Cat(ended).any()),
            run.fault.eq(core.fault.valid),
            run.hold.eq(Cat(ram.borrowed for ram in rams).any()),
            values[layout.status].eq(Cat(run.running, busy, run.quiet & ~starting, core.fault.valid)),
            values[layout.cycle].eq(core.cycle),
            values[layout.fault_check].eq(core.fault.check),
            values[layout.fault_value].eq(core.fault.value),
        ]
        if self._counters:
            mapped = [*layout.sites, *layout.channels, *layout.units]
            counted = [*core.site_counters, *core.channel_counters, *core.unit_counters]
            for fields, counts in zip(mapped, counted, strict=True):
                m.d.comb += [values[register].eq(counts[field]) for field, register in fields.items()]
        return m

    def _add_ram(self, m: Module, bank: int, enable: Value) -> BankRam:
        init = initial_rows(self._memory, bank) if self._preload else []
        ram = BankRam(self.register_map.banks[bank], self._memory.row_bytes, init=init)
        m.submodules[f"ram{bank}"] = ram
        port = self._core.rams[bank]
        m.d.comb += [
            ram.row.eq(port.row),
            ram.read.eq(port.read & enable),
            ram.write_mask.eq(Mux(enable, port.write_mask, 0)),
            ram.write_data.eq(port.write_data),
            port.read_data.eq(ram.read_data),
        ]
        return ram

    def _connect_stream(self, m: Module, port: StreamPort, enable: Value) -> None:
        inner, outer = self._core.ports[port.channel], getattr(self, port.name)
        if port.is_input:
            m.d.comb += [
                inner.payload.eq(outer.payload),
                inner.valid.eq(outer.valid),
                outer.ready.eq(inner.ready & enable),
            ]
            return
        # A pause or a non-blocking writer may withdraw a word, which AXI forbids. So whatever is shown is also taken.
        m.submodules[f"output{port.channel}"] = keeper = Channel(port.bits, 1)
        m.d.comb += [
            keeper.i.payload.eq(inner.payload),
            keeper.i.valid.eq(inner.valid & enable),
            inner.ready.eq(keeper.i.ready),
        ]
        wiring.connect(m, keeper.o, wiring.flipped(outer))


def _share_bus(m: Module, bus: Any, targets: list[Any]) -> None:
    for name, member in bus.signature.members.items():
        if member.flow is Out:
            m.d.comb += [getattr(target, name).eq(getattr(bus, name)) for target in targets]
        else:
            m.d.comb += getattr(bus, name).eq(reduce(or_, (getattr(target, name) for target in targets)))


def _launch(m: Module, kernel: Any, mapped: KernelRegisters, registers: RegisterFile, enable: Value) -> Value:
    """Connects a kernel to its registers. Returns whether its launch ended with the last cycle run."""
    pending, launched = (Signal(name=f"{name}_{mapped.start.address:x}") for name in ("pending", "launched"))
    with m.If(enable):
        m.d.sync += [pending.eq(0), launched.eq(pending | kernel.busy)]
    with m.If(registers.written[mapped.start]):
        m.d.sync += pending.eq(1)

    busy = registers.values[mapped.start]
    m.d.comb += [kernel.start.eq(pending), busy.eq(pending | kernel.busy), registers.locked[mapped.start].eq(busy)]
    for register, value in zip((mapped.groups, *mapped.arguments), (kernel.groups, *kernel.arguments), strict=True):
        m.d.comb += [value.eq(registers.values[register]), registers.locked[register].eq(busy)]
    return launched & ~Value.cast(kernel.busy)


def _check_channels_fit(schedule: Schedule) -> None:
    for plan in schedule.channels:
        most = MOST_RAM_BYTES // max(byte_size(plan.channel.type), _LEAST_ROW_BYTES)
        if plan.capacity > most:
            raise StallscopeError(
                f"channel '{plan.channel.name}' holds {plan.capacity:,} values, but in gateware it can hold at most "
                f"{most:,}; make it shallower, or run the model",
                plan.channel.where,
            )
