"""The channel between two kernels."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.arguments import whole_number
from stallscope.gateware.queue import Queue, Storage, choose_storage


class Channel(wiring.Component):
    """A FIFO that a value falls through when it is empty.

    Capacity: exactly `depth` values. Depth 0 is a rendezvous.
    Latency: none. A value written in cycle t can be read in t.
    Rate: one value a cycle at every depth, as a full channel accepts a write in a cycle in which it is read.
    Combinational paths: `i.valid` to `o.valid`, `i.payload` to `o.payload` and `o.ready` to `i.ready` only.

    `level` is the number of values held at the start of the cycle. `storage` is "registers", "lut_ram" or "block_ram",
    by default suits the size, and never changes the timing. Either side may withdraw `valid` or `ready` without a
    transfer.
    """

    i: stream.Interface
    o: stream.Interface
    level: Signal

    def __init__(self, shape: ShapeLike, depth: int, *, storage: Storage | None = None) -> None:
        self._depth = whole_number("Channel depth", depth, least=0)
        self._storage = choose_storage("Channel storage", shape, depth, storage)
        self._shape = shape
        super().__init__(
            {
                "i": In(stream.Signature(shape)),
                "o": Out(stream.Signature(shape)),
                "level": Out(max(depth.bit_length(), 1)),  # Verilog has no wire of width 0.
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if self._depth == 0:
            wiring.connect(m, wiring.flipped(self.i), wiring.flipped(self.o))
            m.d.comb += self.level.eq(0)
            return m

        m.submodules.queue = queue = Queue(self._shape, self._depth, storage=self._storage)
        holding = queue.o.valid
        m.d.comb += [
            queue.i.payload.eq(self.i.payload),
            queue.i.valid.eq(self.i.valid & (holding | ~self.o.ready)),
            queue.o.ready.eq(self.o.ready),
            self.i.ready.eq(queue.i.ready),
            self.o.valid.eq(holding | self.i.valid),
            Value.cast(self.o.payload).eq(Mux(holding, queue.o.payload, self.i.payload)),
            self.level.eq(queue.level),
        ]
        return m
