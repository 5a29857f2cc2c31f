"""The registers of a register map, on the word bus."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from stallscope.gateware.axi_lite import WORD_BUS
from stallscope.gateware.register_map import WORD_BITS, WORD_BYTES, Access, Register


class RegisterFile(wiring.Component):
    """Stores the registers that can be written, and serves reads of all. Gaps between registers read as zero.

    Capacity: the upper words of one wide read-only register, captured when its first word is read.
    Latency: read data, and a written value, appear in the next cycle.
    Rate: one word a cycle.
    Combinational paths: the request and `locked` to `bus.accepted` and `written`.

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
        in_range = Signal()
        word = Signal(range(self._words))
        m.d.comb += [in_range.eq(self.bus.address < self._words), word.eq(self.bus.address)]
        reading, writing = self.bus.read & in_range, self.bus.write & in_range
        self._serve_reads(m, reading, word)
        stored = Cat(self._serve_writes(m, register, writing, word) for register in self.written)
        m.d.comb += self.bus.accepted.eq(reading | stored.any())
        return m

    def _serve_writes(self, m: Module, register: Register, writing: Value, word: Value) -> Value:
        first = register.address // WORD_BYTES
        hits = Signal(register.words, name=f"hits_{register.address:x}")
        with m.If(writing & ~self.locked[register]):
            m.d.comb += hits.eq(Cat(word == first + n for n in range(register.words)))
        if register.access is Access.COMMAND:
            m.d.comb += self.written[register].eq(hits[0] & self.bus.write_mask[0] & self.bus.write_data[0])
            return hits.any()

        m.d.comb += self.written[register].eq(hits.any())
        value = self.values[register]
        for byte in range(-(-register.bits // 8)):
            n, lane = divmod(byte, WORD_BYTES)
            with m.If(hits[n] & self.bus.write_mask[lane]):
                m.d.sync += value[8 * byte : 8 * byte + 8].eq(self.bus.write_data.word_select(lane, 8))
        return hits.any()

    def _serve_reads(self, m: Module, reading: Value, word: Value) -> None:
        wide = [r for r in self.values if r.access is Access.READ and r.words > 1]
        captured = Signal(WORD_BITS * max((r.words - 1 for r in wide), default=1))
        captured_words = _split(captured)
        data: list[Value | None] = [Const(0)] * self._words
        captures: list[Value | None] = [Const(0)] * self._words
        upper: list[Value | None] = [None] * self._words
        capture = Const(1)
        for register, value in self.values.items():
            first = register.address // WORD_BYTES
            data[first : first + register.words] = _split(value)
        for register in wide:
            first = register.address // WORD_BYTES
            data[first + 1 : first + register.words] = captured_words[: register.words - 1]
            captures[first], upper[first] = capture, self.values[register][WORD_BITS:]

        m.d.sync += self.bus.read_data.eq(Mux(reading, select(word, data), 0))
        with m.If(reading & select(word, captures)):
            m.d.sync += captured.eq(select(word, upper))


def _split(value: Value) -> list[Value]:
    return [value[low : low + WORD_BITS] for low in range(0, len(value), WORD_BITS)]


def select(index: Value, choices: Sequence[Value | None]) -> Value:
    """`choices[index]`, or any of them where there is None or no entry.

    Unlike an `Array`, this is a tree of two-way choices, of which a simulator follows one path alone.
    """
    present = [choice for choice in choices if choice is not None]
    if all(choice is present[0] for choice in present):
        return present[0] if present else Const(0)
    even, odd = choices[::2], choices[1::2]
    if all(choice is None for choice in odd):
        return select(index[1:], even)
    if all(choice is None for choice in even):
        return select(index[1:], odd)
    return Mux(index[0], select(index[1:], odd), select(index[1:], even))
