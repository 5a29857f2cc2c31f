"""A UART's two halves: 8 data bits, no parity and one stop bit."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.arguments import whole_number
from stallscope.gateware.delay import delayed

_FRAME_BITS = 10


class Receiver(wiring.Component):
    """Samples each bit in its middle. A glitch, or a byte with no stop bit, gives nothing.

    Capacity: none; a byte is on `o` for one cycle. Latency: it comes in the middle of the stop bit.
    Rate: bytes may follow each other with no gap. Combinational paths: none. `rx` may be asynchronous.
    """

    rx: Signal
    o: Any

    def __init__(self, clocks_per_bit: int) -> None:
        self._period = whole_number("Receiver clocks_per_bit", clocks_per_bit, least=4)
        super().__init__({"rx": In(1, init=1), "o": Out(stream.Signature(8, always_ready=True))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        low = delayed(m, ~self.rx, 2, name="synchronizer")
        was_low = delayed(m, low, 1, name="was_low")
        timer, left = Signal(range(self._period)), Signal(range(_FRAME_BITS + 1))
        m.d.sync += [timer.eq(timer - 1), self.o.valid.eq(0)]
        with m.If(left == 0):
            with m.If(low & ~was_low):
                m.d.sync += [left.eq(_FRAME_BITS), timer.eq(self._period // 2 - 1)]
        with m.Elif(timer == 0):
            m.d.sync += [left.eq(left - 1), timer.eq(self._period - 1)]
            with m.If((left == _FRAME_BITS) & ~low):
                m.d.sync += left.eq(0)
            with m.Elif(left == 1):
                m.d.sync += self.o.valid.eq(~low)
            with m.Else():
                m.d.sync += self.o.payload.eq(Cat(self.o.payload[1:], ~low))
        return m


class Transmitter(wiring.Component):
    """Sends each byte of `i` on `tx`, lowest bit first.

    Capacity: one byte. Latency: the start bit begins in the cycle after the transfer.
    Rate: a byte every ten bits and one clock. Combinational paths: none.
    """

    i: Any
    tx: Signal

    def __init__(self, clocks_per_bit: int) -> None:
        self._period = whole_number("Transmitter clocks_per_bit", clocks_per_bit, least=4)
        super().__init__({"i": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timer, left, bits = Signal(range(self._period)), Signal(range(_FRAME_BITS + 1)), Signal(8)
        idle = Signal(init=1)
        m.d.comb += self.i.ready.eq(idle)
        m.d.sync += timer.eq(timer - 1)
        with m.If(idle):
            m.d.sync += [timer.eq(self._period - 1), left.eq(_FRAME_BITS), bits.eq(self.i.payload)]
            m.d.sync += [self.tx.eq(~self.i.valid), idle.eq(~self.i.valid)]
        with m.Elif(timer == 0):
            m.d.sync += [timer.eq(self._period - 1), left.eq(left - 1), Cat(self.tx, bits).eq(Cat(bits, 1))]
            m.d.sync += idle.eq(left == 1)
        return m
