"""A channel with a rate and a latency."""

from fractions import Fraction
from typing import Any

from amaranth import Const, Module, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.arguments import whole_number
from stallscope.gateware.channel import Channel
from stallscope.gateware.delay import PulseDelay
from stallscope.gateware.queue import Queue
from stallscope.schedule.rates import full_credit, words_in_flight


class Link(wiring.Component):
    """A wire of fixed bandwidth, which pushes back on its writer and never drops a word.

    Capacity: `depth` + ceil(`rate` * `latency`) words, those in flight included. A full link accepts a write in a
    cycle in which it is read.
    Latency: a word written in cycle t can be read from t + `latency`. Words advance while the reader stalls.
    Rate: exactly `rate` = p/q words a cycle. A write needs q credits; each cycle brings p, up to q + p - 1.
    Combinational paths: `o.ready` to `i.ready`; with no latency also `i.valid` to `o.valid` and `i.payload` to
    `o.payload`.

    With `registered` it has no such path: its latency is at least 1, and it takes no write while it is full.
    Unless it is `metered`, its writer keeps to the rate, which then only sets the capacity.

    `level` is the number of words held at the start of the cycle. `busy` says that waiting alone will change something:
    credit is short, or a word written in an earlier cycle cannot be read yet. Either side may withdraw `valid` or
    `ready` without a transfer.
    """

    i: stream.Interface
    o: stream.Interface
    level: Signal
    busy: Signal

    def __init__(
        self,
        shape: ShapeLike,
        *,
        rate: Fraction | int = 1,
        latency: int = 0,
        depth: int = 0,
        registered: bool = False,
        metered: bool = True,
    ) -> None:
        self._registered, self._metered = registered, metered
        if not isinstance(rate, Fraction | int):
            raise TypeError(f"Link rate must be exact, such as Fraction(1, 2), not {rate!r}")
        if not 0 < rate <= 1:
            raise ValueError(f"Link rate must be above 0 and at most 1 word a cycle, not {rate}")
        self._rate = Fraction(rate)
        self._latency = whole_number("Link latency", latency, least=0)
        self._capacity = whole_number("Link depth", depth, least=0) + words_in_flight(self._rate, latency)
        self._shape = shape
        super().__init__(
            {
                "i": In(stream.Signature(shape)),
                "o": Out(stream.Signature(shape)),
                "level": Out(max(self._capacity.bit_length(), 1)),  # Verilog has no wire of width 0.
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        written = Signal()
        short_of_credit = self._meter(m, written)
        # Words go into the store as they are written, and only a bit that marks their arrival is delayed.
        store: Channel | Queue
        if self._latency == 0:
            store = (
                Queue(self._shape, self._capacity, registered=True)
                if self._registered
                else Channel(self._shape, self._capacity)
            )
            readable, travelling = Value.cast(store.o.valid), Value.cast(0)
            m.d.comb += store.o.ready.eq(self.o.ready)
        else:
            store = Queue(self._shape, self._capacity, registered=self._registered)
            readable, travelling = self._flight(m, written)
            m.d.comb += store.o.ready.eq(self.o.ready & readable)
        m.submodules.store = store

        m.d.comb += [
            store.i.payload.eq(self.i.payload),
            store.i.valid.eq(self.i.valid & ~short_of_credit),
            self.i.ready.eq(store.i.ready & ~short_of_credit),
            written.eq(self.i.valid & self.i.ready),
            self.o.payload.eq(store.o.payload),
            self.o.valid.eq(readable),
            self.level.eq(store.level),
            self.busy.eq(short_of_credit | travelling),
        ]
        return m

    def _meter(self, m: Module, written: Value) -> Value:
        """Keeps the credit, and returns whether it is too little for a write."""
        if self._rate == 1 or not self._metered:
            return Const(0)
        income, price = self._rate.numerator, self._rate.denominator
        # Counting from the price of a word turns the comparison into a sign bit.
        most = full_credit(self._rate) - price
        surplus = Signal(range(income - price, most + 1), init=most)
        short = surplus[-1]
        with m.If(written):
            m.d.sync += surplus.eq(surplus + (income - price))
        with m.Elif(short):
            m.d.sync += surplus.eq(surplus + income)
        with m.Else():
            # Enough for a word plus one cycle's income is always beyond the cap.
            m.d.sync += surplus.eq(most)
        return short

    def _flight(self, m: Module, written: Value) -> tuple[Value, Value]:
        """Returns whether the oldest word has arrived, and whether any word is still under way."""
        m.submodules.flight = flight = PulseDelay(self._latency)
        arrived = Signal(range(self._capacity + 1))
        readable = Signal()
        m.d.comb += [flight.i.eq(written), readable.eq(arrived.any() | flight.o)]
        with m.If(flight.o & ~self.o.ready):
            m.d.sync += arrived.eq(arrived + 1)
        with m.Elif(~flight.o & self.o.ready & readable):
            m.d.sync += arrived.eq(arrived - 1)
        return readable, flight.busy
