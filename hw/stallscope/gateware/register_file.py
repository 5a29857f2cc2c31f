"""The registers of a register map, on the word bus."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from stallscope.gateware.delay import delayed
from stallscope.gateware.register_map import WORD_BITS, WORD_BYTES, Access, Register, Window
from stallscope.gateware.word_bus import ANSWER_CLOCKS, WORD_BUS, Request, select, select_in_two_steps, split

# Sixteen words are about one site's counters, which lie close together on the chip.
_NEARBY_BITS = 4


class RegisterFile(wiring.Component):
    """Stores the registers that can be written, and serves reads of all. Gaps between registers read as zero.

    Capacity: the upper words of one wide read-only register, captured when its first word is read.
    Latency: that of the word bus. A register is sampled or written in the cycle after the request.
    Rate: one word a cycle.
    Combinational paths: `locked` to `written`.

    `values[register]` is an output for a read-write register, and else an input. `written[register]` is set in the
    cycle of a write, or for a command, of a write of 1. While `locked[register]` is set, writes are refused.
    """

    bus: Any

    def __init__(self, registers: Sequence[Register]) -> None:
        super().__init__({"bus": In(WORD_BUS)})
        self.values = {r: Signal(r.bits, init=r.reset, name=f"value_{r.address:x}") for r in registers}
        writable = [r for r in registers if r.access is not Access.READ]
        self.written = {r: Signal(name=f"written_{r.address:x}") for r in writable}
        self.locked = {r: Signal(name=f"locked_{r.address:x}") for r in writable}
        self._words = max(r.end for r in registers) // WORD_BYTES

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request = Request(m, self.bus, Window(0, self._words * WORD_BYTES))
        self._serve_reads(m, request)
        stored = Cat(self._serve_writes(m, register, request) for register in self.written)
        m.d.comb += self.bus.accepted.eq(delayed(m, request.read | stored.any(), ANSWER_CLOCKS - 1, name="accepted"))
        return m

    def _serve_writes(self, m: Module, register: Register, request: Request) -> Value:
        """Returns whether the register accepts this cycle's write."""
        first, stem = register.address // WORD_BYTES, f"{register.address:x}"
        addressed = Signal(register.words, name=f"addressed_{stem}")
        m.d.sync += addressed.eq(Cat(self.bus.write & (self.bus.address == first + n) for n in range(register.words)))
        hits = Signal(register.words, name=f"hits_{stem}")
        m.d.comb += hits.eq(Mux(self.locked[register], 0, addressed))
        if register.access is Access.COMMAND:
            m.d.comb += self.written[register].eq(hits[0] & request.mask[0] & request.data[0])
            return hits.any()

        m.d.comb += self.written[register].eq(hits.any())
        value = self.values[register]
        for byte in range(-(-register.bits // 8)):
            n, lane = divmod(byte, WORD_BYTES)
            with m.If(hits[n] & request.mask[lane]):
                m.d.sync += value[8 * byte : 8 * byte + 8].eq(request.data.word_select(lane, 8))
        return hits.any()

    def _serve_reads(self, m: Module, request: Request) -> None:
        """The first word of a wide read-only register is read live and captures the rest, which later reads get."""
        wide = [r for r in self.values if r.access is Access.READ and r.words > 1]
        most_words = max((r.words for r in wide), default=2)
        places = [Const(place) for place in range(most_words + 1)]
        data: list[Value | None] = [Const(0)] * self._words
        upper: list[Value | None] = [None] * self._words
        # A word's place within a wide register, counted from 1, or else 0.
        place_of: list[Value | None] = [places[0]] * self._words
        for register, value in self.values.items():
            first = register.address // WORD_BYTES
            data[first : first + register.words] = split(value)
        for register in wide:
            first = register.address // WORD_BYTES
            data[first + 1 : first + register.words] = [None] * (register.words - 1)
            place_of[first : first + register.words] = places[1 : register.words + 1]
            upper[first] = self.values[register][WORD_BITS:]

        word, rest, place = (
            select_in_two_steps(m, request.word, choices, when=request.read, first_bits=_NEARBY_BITS)
            for choices in (data, upper, place_of)
        )
        reading = delayed(m, request.read, 1, name="reading")
        captured, at = Signal(WORD_BITS * (most_words - 1)), Signal(range(most_words + 1))
        m.d.comb += at.eq(place)
        m.d.sync += self.bus.read_data.eq(Mux(reading, select(at, [word, word, *split(captured)]), 0))
        with m.If(reading & (at == 1)):
            m.d.sync += captured.eq(rest)
