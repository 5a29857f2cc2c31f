"""Carries out the commands of `protocol` on the word bus."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC16_XMODEM  # type: ignore[import-untyped]
from amaranth.lib.wiring import In, Out

from stallscope.gateware.board.protocol import ACCEPTED, COUNT_BITS, OPERAND_BITS, REFUSED, Command
from stallscope.gateware.delay import delayed
from stallscope.gateware.register_map import WORD_BITS, WORD_BYTES
from stallscope.gateware.word_bus import ANSWER_CLOCKS, WORD_BUS


class Bridge(wiring.Component):
    """Takes commands from `i`, and answers on `o`. Addresses wrap at `address_bits`.

    Capacity: none. Bytes must come at least eight cycles apart, and those that come during an answer are dropped.
    Latency: an answer starts within eight cycles of its command.
    Rate: that of `o`, with a pause before each word.
    Combinational paths: none.

    `reset` is set for one cycle by the command RESET.
    """

    i: Any
    o: Any
    bus: Any
    reset: Signal

    def __init__(self, address_bits: int) -> None:
        self._address_bits = address_bits
        streams = {"i": In(stream.Signature(8, always_ready=True)), "o": Out(stream.Signature(8))}
        super().__init__({**streams, "bus": Out(WORD_BUS), "reset": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus, byte = self.bus, self.i.payload
        address, operand, refused = Signal(self._address_bits), Signal(WORD_BITS), Signal()
        left, lane = Signal(COUNT_BITS), Signal(range(WORD_BYTES))
        m.d.comb += [bus.address.eq(address), bus.write_data.eq(operand), bus.write_mask.eq(-1)]
        m.d.sync += [bus.read.eq(0), bus.write.eq(0), self.reset.eq(0)]
        answered = delayed(m, bus.read | bus.write, ANSWER_CLOCKS, name="answered")
        with m.If(answered):
            m.d.sync += [address.eq(address + 1), refused.eq(refused | ~bus.accepted)]

        # A CRC that takes in its own bytes comes back to zero, so each answer starts the next one's afresh.
        m.submodules.crc = crc = CRC16_XMODEM(8).create()
        sent = self.o.valid & self.o.ready
        m.d.comb += [crc.valid.eq(sent), crc.data.eq(self.o.payload)]

        with m.FSM():
            with m.State("listening"):
                m.d.comb += [crc.valid.eq(self.i.valid), crc.data.eq(byte)]
                with m.If(self.i.valid):
                    m.d.sync += [bus.write.eq(byte == Command.WRITE), self.reset.eq(byte == Command.RESET)]
                    with m.If(~byte[OPERAND_BITS]):
                        m.d.sync += operand.eq(Cat(byte[:OPERAND_BITS], operand))
                    with m.If(byte == Command.SEEK):
                        m.d.sync += address.eq(operand)
                    with m.If(byte[COUNT_BITS:] == Command.READ >> COUNT_BITS):
                        m.d.sync += left.eq(byte)
                        m.next = "next"
            with m.State("next"):
                m.d.sync += [bus.read.eq(left.any()), left.eq(left - 1)]
                m.next = "reading"
                with m.If(left == 0):
                    m.next = "status"
            with m.State("reading"):
                m.d.sync += operand.eq(bus.read_data)
                with m.If(answered):
                    m.next = "word"
            with m.State("word"):
                m.d.comb += [self.o.valid.eq(1), self.o.payload.eq(operand.word_select(lane, 8))]
                m.d.sync += lane.eq(lane + sent)
                with m.If(sent & lane.all()):
                    m.next = "next"
            for state, payload, successor in (
                ("status", Mux(refused, REFUSED, ACCEPTED), "crc_high"),
                ("crc_high", crc.crc[8:], "crc_low"),
                ("crc_low", crc.crc[8:], "listening"),
            ):
                with m.State(state):
                    m.d.comb += [self.o.valid.eq(1), self.o.payload.eq(payload)]
                    with m.If(sent):
                        m.d.sync += refused.eq(0)
                        m.next = successor
        return m
