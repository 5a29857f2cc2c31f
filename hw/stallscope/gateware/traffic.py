"""The traffic of a run at a design's ports, for the RTL engines and for boards. An export has none of it.

It lies in the gateware because it keeps the design's time, which stands still whenever the design is paused.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from amaranth import EnableInserter, Module, Mux, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from stallscope.gateware.link import Link
from stallscope.gateware.ports import arrival_span
from stallscope.gateware.register_map import COUNTER_BITS
from stallscope.gateware.system import SystemWires
from stallscope.schedule.plan import ChannelPlan

_ROW_BITS = 32


class Source(wiring.Component):
    """Holds each word back until `cycle` has reached its `arrival`, and keeps to a `rate` by a link's credit rule.

    Capacity: none. Latency: none. Rate: `rate`.
    Combinational paths: those of a wire, and from all but the payload to `o.valid`, `i.ready` and `busy`.

    No word passes without `enable`. `busy` says that waiting alone will change something, or that a word passes.
    """

    i: stream.Interface
    o: stream.Interface
    arrival: Signal
    cycle: Signal
    enable: Signal
    busy: Signal

    def __init__(self, shape: ShapeLike, *, rate: Fraction) -> None:
        self._shape, self._rate = shape, rate
        streams = {"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))}
        times = {"arrival": In(COUNTER_BITS), "cycle": In(COUNTER_BITS)}
        super().__init__({**streams, **times, "enable": In(1), "busy": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        meter, is_early, is_open = Link(self._shape, rate=self._rate), Signal(), Signal()
        m.submodules.meter = EnableInserter(self.enable)(meter)
        wiring.connect(m, meter.o, wiring.flipped(self.o))
        m.d.comb += [
            is_early.eq(self.i.valid & (self.arrival > self.cycle)),
            is_open.eq(self.enable & ~is_early),
            meter.i.payload.eq(self.i.payload),
            meter.i.valid.eq(self.i.valid & is_open),
            self.i.ready.eq(meter.i.ready & is_open),
            self.busy.eq(is_early | meter.busy | self.o.valid & self.o.ready),
        ]
        return m


class Pattern(wiring.Component):
    """Repeats a pattern of ones and zeros on `bit`, from its first after a reset. It moves on with `enable`.

    Capacity: the pattern, in a ROM. Latency: none. Rate: a bit in each cycle. Combinational paths: none.
    """

    enable: Signal
    bit: Signal

    def __init__(self, pattern: bytes) -> None:
        self._pattern = pattern
        super().__init__({"enable": In(1), "bit": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Verilog has no address of width 0, which a single row would need.
        rows = max(-(-len(self._pattern) // _ROW_BITS), 2)
        bits = np.frombuffer(self._pattern.ljust(rows * _ROW_BITS, b"\0"), np.uint8)
        rom: Memory = Memory(
            shape=_ROW_BITS, depth=rows, init=np.packbits(bits, bitorder="little").view("<u4").tolist()
        )
        m.submodules.rom = rom
        phase, read, within = Signal(range(len(bits))), rom.read_port(domain="comb"), (_ROW_BITS - 1).bit_length()
        m.d.comb += [read.addr.eq(phase[within:]), self.bit.eq(read.data.bit_select(phase[:within], 1))]
        with m.If(self.enable):
            m.d.sync += phase.eq(Mux(phase == len(self._pattern) - 1, 0, phase + 1))
        return m


def paced(m: Module, wires: SystemWires, channel: int, plan: ChannelPlan, words: Any) -> Any:
    """The stream that an input gets in a run, from the stream of its `offered_words`."""
    if not plan.has_traffic:
        return words
    # Any other link meters its words itself.
    source = Source(plan.channel.type.bits, rate=plan.rate if plan.is_lossy else Fraction(1))
    m.submodules[f"source{channel}"] = source
    span = arrival_span(plan)
    m.d.comb += [
        source.i.payload.eq(words.payload),
        source.i.valid.eq(words.valid),
        words.ready.eq(source.i.ready),
        source.arrival.eq(words.payload[span.start : span.stop] if span else 0),
        source.cycle.eq(wires.cycle),
        source.enable.eq(wires.enable),
        wires.awaits_traffic[channel].eq(source.busy),
    ]
    return source.o


def sink_is_ready(m: Module, wires: SystemWires, channel: int, plan: ChannelPlan, has_word: Value) -> Value:
    """Whether an output may give its word in this cycle of a run."""
    if plan.ready is None:
        return Value.cast(1)
    m.submodules[f"sink{channel}"] = pattern = Pattern(plan.ready)
    m.d.comb += [pattern.enable.eq(wires.enable), wires.awaits_traffic[channel].eq(has_word)]
    return pattern.bit
