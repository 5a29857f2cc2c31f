"""Brings the handshake wires of a design's channels out to a port.

Looking them up in the simulator would be fragile: Amaranth renames wires, and drops a module that has no logic.
"""

from typing import Any

from amaranth import Cat, Fragment, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.pins import Pins
from stallscope.schedule import Schedule

WIRES_PER_CHANNEL = 4


class Probed(wiring.Component):
    """The exported ports, `enable`, and in `handshakes` each channel's i.valid, i.ready, o.valid and o.ready."""

    def __init__(self, schedule: Schedule) -> None:
        self._pins = Pins(schedule, preload=False)
        handshakes = Out(WIRES_PER_CHANNEL * len(schedule.channels))
        super().__init__({**self._pins.signature.members, "enable": Out(1), "handshakes": handshakes})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.pins = pins = Fragment.get(self._pins, platform)
        for name, member in self._pins.signature.members.items():
            outer, inner = getattr(self, name), getattr(self._pins, name)
            m.d.comb += inner.eq(outer) if member.flow is In else outer.eq(inner)

        system = pins.find_subfragment("system")
        core = system.find_subfragment("core")
        for n in range(len(self.handshakes) // WIRES_PER_CHANNEL):
            channel = core.find_subfragment(f"channel{n}").origins[0]
            wires = Cat(channel.i.valid, channel.i.ready, channel.o.valid, channel.o.ready)
            m.d.comb += self.handshakes.word_select(n, WIRES_PER_CHANNEL).eq(wires)
        m.d.comb += self.enable.eq(system.find_subfragment("run").origins[0].enable)
        return m
