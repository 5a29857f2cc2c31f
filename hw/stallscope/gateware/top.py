# amaranth: UnusedElaboratable=no
"""The top level that the RTL engines drive, and that is exported."""

from typing import Any

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.axi_lite import AXI_LITE, AxiLiteSlave
from stallscope.gateware.axi_memory.master import axi_signature
from stallscope.gateware.channel import Channel
from stallscope.gateware.inlet import connect_input
from stallscope.gateware.ports import StreamPort, stream_ports
from stallscope.gateware.register_map import STARTUP_CLOCKS, RegisterMap
from stallscope.gateware.system import System, SystemWires
from stallscope.gateware.traffic import paced, sink_is_ready
from stallscope.schedule.plan import Schedule


class Top(wiring.Component):
    """A design with its buffers, behind an AXI4-Lite slave `axil`, and a stream for each link with an open end.

    Capacity: each output holds one word beyond its link, so that `valid` stays set until the word is taken.
    A lossy input holds STARTUP_CLOCKS words that come while the design is paused.
    Latency: the streams add none. The design starts STARTUP_CLOCKS cycles after reset, and then runs freely unless the
    control register says otherwise. Each word of a buffer that the host reads or writes pauses it for one cycle.
    Rate: one word a cycle on `axil` and on each stream.
    Combinational paths: none.

    Each external bank has an AXI4 master, such as `m_axi_bank0`.

    Each stream is named after its link. The `registers.json` of `stallscope verilog` gives the addresses. With
    `preload`, buffers hold the design's data when the device is configured, and else zeros. A reset clears neither
    buffers nor on-chip arrays. With `traffic`, the ports keep the arrival times, rates and patterns of a run.
    """

    axil: Any

    def __init__(
        self, schedule: Schedule, *, counters: bool = True, preload: bool = True, traffic: bool = False
    ) -> None:
        layout = RegisterMap(schedule, counters=counters)
        self._ports = stream_ports(schedule, traffic=traffic)
        self._channels, self._dropped, self._traffic = schedule.channels, layout.dropped, traffic
        self._system = System(schedule, layout, preload=preload)
        streams = {p.name: (In if p.is_input else Out)(stream.Signature(p.bits)) for p in self._ports}
        masters = dict.fromkeys(self._system.external.masters, Out(axi_signature()))
        super().__init__({"axil": In(AXI_LITE), **streams, **masters})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.slave = slave = AxiLiteSlave()
        wiring.connect(m, wiring.flipped(self.axil), slave.axil)
        wires = self._system.add_to(m, slave.bus)
        for name, master in self._system.external.masters.items():
            wiring.connect(m, master, wiring.flipped(getattr(self, name)))
        for port in self._ports:
            self._connect_stream(m, port, wires)
        return m

    def _connect_stream(self, m: Module, port: StreamPort, wires: SystemWires) -> None:
        inner, outer = self._system.core.ports[port.channel], getattr(self, port.name)
        plan = self._channels[port.channel]
        if port.is_input:
            words = paced(m, wires, port.channel, plan, outer) if self._traffic else outer
            dropped = wires.values[self._dropped[port.channel]] if plan.is_lossy else None
            connect_input(m, words, inner, wires.enable, dropped, holds=STARTUP_CLOCKS)
            return
        is_open = sink_is_ready(m, wires, port.channel, plan, inner.valid) if self._traffic else 1
        # A pause or a non-blocking writer may withdraw a word, which AXI forbids. So a one-word channel keeps it.
        m.submodules[f"output{port.channel}"] = keeper = Channel(port.bits, 1)
        m.d.comb += [
            keeper.i.payload.eq(inner.payload),
            keeper.i.valid.eq(inner.valid & wires.enable & is_open),
            inner.ready.eq(keeper.i.ready & is_open),
        ]
        wiring.connect(m, keeper.o, wiring.flipped(outer))
