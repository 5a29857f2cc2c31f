"""An AXI4-Lite slave, and the plain word bus behind it."""

import enum
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.queue import Queue
from stallscope.gateware.register_map import ADDRESS_BITS, WORD_BITS, WORD_BYTES

_OFFSET_BITS = (WORD_BYTES - 1).bit_length()
WORD_ADDRESS_BITS = ADDRESS_BITS - _OFFSET_BITS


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
"""As the master sees it."""

WORD_BUS = wiring.Signature(
    {
        "address": Out(WORD_ADDRESS_BITS),
        "read": Out(1),
        "write": Out(1),
        "write_data": Out(WORD_BITS),
        "write_mask": Out(WORD_BYTES),
        "accepted": In(1),
        "read_data": In(WORD_BITS),
    }
)
"""At most one access a cycle, which never waits. A target sets `accepted` in the same cycle, gives `read_data` in the
next, and otherwise keeps both zero, so that the answers of several targets can be ORed."""


class AxiLiteSlave(wiring.Component):
    """Turns AXI4-Lite transactions into accesses of a word bus. One that is not accepted is answered with SLVERR.

    Capacity: four reads and three writes whose responses have not been taken.
    Latency: from a request's handshake to its response, two cycles for a write and three for a read.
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
        # Room for a response is judged from registers alone, so full rate takes one place more than is ever in use.
        m.submodules.b = b = Queue(1, 2)
        m.submodules.r = r = Queue(WORD_BITS + 1, 3, storage="registers")

        for queue, payload, valid, ready, taken in (
            (aw, axil.awaddr[_OFFSET_BITS:], axil.awvalid, axil.awready, bus.write),
            (w, Cat(axil.wdata, axil.wstrb), axil.wvalid, axil.wready, bus.write),
            (ar, axil.araddr[_OFFSET_BITS:], axil.arvalid, axil.arready, bus.read),
        ):
            m.d.comb += [
                queue.i.payload.eq(payload),
                queue.i.valid.eq(valid),
                ready.eq(queue.i.ready),
                queue.o.ready.eq(taken),
            ]

        just_read, read_accepted = Signal(), Signal()
        m.d.sync += [just_read.eq(bus.read), read_accepted.eq(bus.accepted)]
        can_write = aw.o.valid & w.o.valid & (b.level < b.depth)
        can_read = ar.o.valid & (r.level + just_read < r.depth)
        m.d.comb += [
            bus.read.eq(can_read & ~(can_write & just_read)),
            bus.write.eq(can_write & ~bus.read),
            bus.address.eq(Mux(bus.write, aw.o.payload, ar.o.payload)),
            Cat(bus.write_data, bus.write_mask).eq(w.o.payload),
            b.i.valid.eq(bus.write),
            b.i.payload.eq(bus.accepted),
            b.o.ready.eq(axil.bready),
            axil.bvalid.eq(b.o.valid),
            axil.bresp.eq(Mux(b.o.payload, Response.OKAY, Response.SLVERR)),
            r.i.valid.eq(just_read),
            r.i.payload.eq(Cat(bus.read_data, read_accepted)),
            r.o.ready.eq(axil.rready),
            axil.rvalid.eq(r.o.valid),
            axil.rdata.eq(r.o.payload[:WORD_BITS]),
            axil.rresp.eq(Mux(r.o.payload[WORD_BITS], Response.OKAY, Response.SLVERR)),
        ]
        return m
