"""An AXI4-Lite slave."""

import enum
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.delay import delayed
from stallscope.gateware.queue import Queue
from stallscope.gateware.register_map import ADDRESS_BITS, WORD_BITS, WORD_BYTES
from stallscope.gateware.word_bus import ANSWER_CLOCKS, OFFSET_BITS, WORD_ADDRESS_BITS, WORD_BUS

# Room for a response is judged from registers alone, so full rate needs one entry more than is ever in use.
_RESPONSES = ANSWER_CLOCKS + 2


class Response(enum.IntEnum):
    OKAY = 0
    SLVERR = 2


AXI_LITE = wiring.Signature(
    {
        "awaddr": Out(ADDRESS_BITS),
        "awprot": Out(3),
        "awvalid": Out(1),
        "awready": In(1),
        "wdata": Out(WORD_BITS),
        "wstrb": Out(WORD_BYTES),
        "wvalid": Out(1),
        "wready": In(1),
        "bresp": In(2),
        "bvalid": In(1),
        "bready": Out(1),
        "araddr": Out(ADDRESS_BITS),
        "arprot": Out(3),
        "arvalid": Out(1),
        "arready": In(1),
        "rdata": In(WORD_BITS),
        "rresp": In(2),
        "rvalid": In(1),
        "rready": Out(1),
    }
)
"""The directions are those of the master."""


class AxiLiteSlave(wiring.Component):
    """Turns AXI4-Lite transactions into accesses of a word bus. One that is not accepted is answered with SLVERR.

    Capacity: six reads and six writes whose responses have not been taken.
    Latency: from a request's handshake to its response, five cycles.
    Rate: one word a cycle. When reads and writes both wait, they take turns.
    Combinational paths: none.
    """

    axil: Any
    bus: Any

    def __init__(self) -> None:
        super().__init__({"axil": In(AXI_LITE), "bus": Out(WORD_BUS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        axil, bus = self.axil, self.bus
        m.submodules.aw = aw = Queue(WORD_ADDRESS_BITS, 1)
        m.submodules.w = w = Queue(WORD_BITS + WORD_BYTES, 1)
        m.submodules.ar = ar = Queue(WORD_ADDRESS_BITS, 1)
        m.submodules.b = b = Queue(1, _RESPONSES)
        m.submodules.r = r = Queue(WORD_BITS + 1, _RESPONSES)

        for queue, payload, valid, ready, taken in (
            (aw, axil.awaddr[OFFSET_BITS:], axil.awvalid, axil.awready, bus.write),
            (w, Cat(axil.wdata, axil.wstrb), axil.wvalid, axil.wready, bus.write),
            (ar, axil.araddr[OFFSET_BITS:], axil.arvalid, axil.arready, bus.read),
        ):
            m.d.comb += [
                queue.i.payload.eq(payload),
                queue.i.valid.eq(valid),
                ready.eq(queue.i.ready),
                queue.o.ready.eq(taken),
            ]

        just_read = delayed(m, bus.read, 1, name="just_read")
        can_write = aw.o.valid & w.o.valid & _has_room(m, bus.write, b, "write")
        can_read = ar.o.valid & _has_room(m, bus.read, r, "read")
        m.d.comb += [
            bus.read.eq(can_read & ~(can_write & just_read)),
            bus.write.eq(can_write & ~bus.read),
            bus.address.eq(Mux(bus.write, aw.o.payload, ar.o.payload)),
            Cat(bus.write_data, bus.write_mask).eq(w.o.payload),
            b.i.payload.eq(bus.accepted),
            b.o.ready.eq(axil.bready),
            axil.bvalid.eq(b.o.valid),
            axil.bresp.eq(Mux(b.o.payload, Response.OKAY, Response.SLVERR)),
            r.i.payload.eq(Cat(bus.read_data, bus.accepted)),
            r.o.ready.eq(axil.rready),
            axil.rvalid.eq(r.o.valid),
            axil.rdata.eq(r.o.payload[:WORD_BITS]),
            axil.rresp.eq(Mux(r.o.payload[WORD_BITS], Response.OKAY, Response.SLVERR)),
        ]
        return m


def _has_room(m: Module, access: Value, responses: Queue, name: str) -> Value:
    """Queues the answer to each access, and returns whether there would be room for that of one more."""
    owed = Signal(range(responses.depth + 1), name=f"{name}s_owed")
    m.d.sync += owed.eq(owed + access - (responses.o.valid & responses.o.ready))
    m.d.comb += responses.i.valid.eq(delayed(m, access, ANSWER_CLOCKS, name=f"{name}_answered"))
    return owed != responses.depth
