"""Where a source that cannot wait meets the design."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.queue import Queue
from stallscope.gateware.register_map import COUNTER_BITS


class Inlet(wiring.Component):
    """Takes every word. One that finds no room is lost, and counted in `dropped`.

    Capacity: `holds` words that come while the design is paused, which `enable` says, or behind others that did.
    Latency: none while it holds nothing. Rate: one word a cycle.
    Combinational paths: `i.valid` and `enable` to `o.valid`, and `i.payload` to `o.payload`. `i.ready` is always set.
    """

    i: stream.Interface
    o: stream.Interface
    enable: Signal
    dropped: Signal

    def __init__(self, shape: ShapeLike, *, holds: int) -> None:
        self._shape, self._holds = shape, holds
        streams = {"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))}
        super().__init__({**streams, "enable": In(1), "dropped": Out(COUNTER_BITS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        finds_room = Signal()
        m.d.comb += [
            self.i.ready.eq(1),
            self.o.valid.eq(self.i.valid & self.enable),
            self.o.payload.eq(self.i.payload),
            finds_room.eq(self.o.ready & self.enable),
        ]
        if self._holds:
            m.submodules.held = held = Queue(self._shape, self._holds)
            m.d.comb += [held.i.payload.eq(self.i.payload), held.o.ready.eq(self.o.ready & self.enable)]
            with m.If(held.o.valid | ~self.enable):
                m.d.comb += [held.i.valid.eq(self.i.valid), finds_room.eq(held.i.ready)]
            with m.If(held.o.valid):
                m.d.comb += [self.o.valid.eq(self.enable), self.o.payload.eq(held.o.payload)]
        with m.If(self.i.valid & ~finds_room):
            m.d.sync += self.dropped.eq(self.dropped + 1)
        return m


def connect_input(m: Module, words: Any, port: Any, enable: Value, dropped: Signal | None, *, holds: int) -> None:
    """Connects a stream to an input `port` of the core. With a count of the words `dropped`, it is never held up."""
    if dropped is None:
        m.d.comb += [port.payload.eq(words.payload), port.valid.eq(words.valid), words.ready.eq(port.ready & enable)]
        return
    inlet = Inlet(len(port.payload), holds=holds)
    m.submodules += inlet
    m.d.comb += [inlet.i.payload.eq(words.payload), inlet.i.valid.eq(words.valid), words.ready.eq(inlet.i.ready)]
    m.d.comb += [inlet.enable.eq(enable), dropped.eq(inlet.dropped)]
    wiring.connect(m, inlet.o, port)
