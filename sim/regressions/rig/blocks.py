"""Gateware that exists only to be tested."""

from fractions import Fraction
from typing import Any

from amaranth import ClockDomain, Module, ResetSignal
from amaranth.lib import stream, wiring
from amaranth.lib.fifo import AsyncFIFO
from amaranth.lib.wiring import In, Out

from stallscope.gateware.channel import Channel
from stallscope.gateware.link import Link
from stallscope.schedule.rates import words_per_cycle

DEPTHS = (0, 1, 2, 3, 7, 8, 9, 512)

WIRE_MHZ = 156.25
WIRE_BITS = 256
KERNEL_MHZ = (294.55, 308)

# Words are numbered, and this many bits tell them apart. Their width has no bearing on the timing.
_BITS = 16
_CROSSING_DEPTH = 16


def _stream_pair(name: str) -> dict[str, wiring.Member]:
    return {f"{name}_i": In(stream.Signature(_BITS)), f"{name}_o": Out(stream.Signature(_BITS))}


def _insert(m: Module, rack: wiring.Component, name: str, i: Any, o: Any) -> None:
    wiring.connect(m, wiring.flipped(getattr(rack, f"{name}_i")), i)
    wiring.connect(m, o, wiring.flipped(getattr(rack, f"{name}_o")))


class ChannelRack(wiring.Component):
    """A channel `depthN` for each of DEPTHS."""

    def __init__(self) -> None:
        members = {name: member for depth in DEPTHS for name, member in _stream_pair(f"depth{depth}").items()}
        super().__init__({**members, **{f"depth{depth}_level": Out(_BITS) for depth in DEPTHS}})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for depth in DEPTHS:
            m.submodules[f"depth{depth}"] = channel = Channel(_BITS, depth)
            _insert(m, self, f"depth{depth}", channel.i, channel.o)
            m.d.comb += getattr(self, f"depth{depth}_level").eq(channel.level)
        return m


class TwoClockRack(wiring.Component):
    """A 40 Gbit/s link twice over.

    `crossing` is built as on a board: one FIFO into the wire's clock, which moves a word a cycle, and one back out.
    `meteredN` is the single-clock `Link` that stands for it at the Nth of KERNEL_MHZ.
    """

    def __init__(self) -> None:
        names = ["crossing", *(f"metered{n}" for n in range(len(KERNEL_MHZ)))]
        members = {name: member for pair in map(_stream_pair, names) for name, member in pair.items()}
        super().__init__({"wire_clock": In(1), **members})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.line = line = ClockDomain(local=True)
        m.d.comb += [line.clk.eq(self.wire_clock), line.rst.eq(ResetSignal())]
        m.submodules.out = out = AsyncFIFO(width=_BITS, depth=_CROSSING_DEPTH, w_domain="sync", r_domain="line")
        m.submodules.back = back = AsyncFIFO(width=_BITS, depth=_CROSSING_DEPTH, w_domain="line", r_domain="sync")
        wiring.connect(m, out.r_stream, back.w_stream)
        _insert(m, self, "crossing", out.w_stream, back.r_stream)

        for n, mhz in enumerate(KERNEL_MHZ):
            m.submodules[f"metered{n}"] = link = Link(_BITS, rate=words_per_cycle(Fraction(40), WIRE_BITS, mhz))
            _insert(m, self, f"metered{n}", link.i, link.o)
        return m
