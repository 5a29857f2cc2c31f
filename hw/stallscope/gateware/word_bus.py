"""The simple internal bus that AXI4-Lite or the UART drives, and the logic that its targets share."""

from collections.abc import Sequence
from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.delay import delayed
from stallscope.gateware.logic import or_of
from stallscope.gateware.register_map import ADDRESS_BITS, WORD_BITS, WORD_BYTES, Window

OFFSET_BITS = (WORD_BYTES - 1).bit_length()
WORD_ADDRESS_BITS = ADDRESS_BITS - OFFSET_BITS

ANSWER_CLOCKS = 3
"""One to decode the address, and two to gather a word from all over the chip."""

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
"""At most one access a cycle, which never waits. A target acts on it in the next cycle, and gives `accepted` and
`read_data` ANSWER_CLOCKS after it. Otherwise it keeps both zero, so that the answers of several targets can be ORed."""


def share_bus(m: Module, bus: Any, targets: Sequence[Any]) -> None:
    """Gives a master's requests to all targets, and ORs their answers."""
    for name, member in WORD_BUS.members.items():
        if member.flow is Out:
            m.d.comb += [getattr(target, name).eq(getattr(bus, name)) for target in targets]
        else:
            m.d.comb += getattr(bus, name).eq(or_of([getattr(target, name) for target in targets]))


class Request:
    """The previous cycle's bus access, registered, if it fell inside `window`.

    `word` counts from the window's start, and `mask` is zero unless the access is a write.
    """

    def __init__(self, m: Module, bus: Any, window: Window) -> None:
        first, words = window.address // WORD_BYTES, window.size // WORD_BYTES
        bits = (words - 1).bit_length()
        inside = bus.address[bits:] == first >> bits
        if words < 1 << bits:
            inside &= bus.address[:bits] < words
        self.arriving = (bus.read | bus.write) & inside
        """There will be an access in the next cycle."""
        self.valid, self.read, self.mask = Signal(name="asked"), Signal(name="asked_read"), Signal(WORD_BYTES)
        self.word = delayed(m, bus.address[: max(bits, 1)], 1, name="word", reset_less=True)[:bits]
        self.data = delayed(m, bus.write_data, 1, name="data", reset_less=True)
        m.d.sync += [
            self.valid.eq(self.arriving),
            self.read.eq(bus.read & inside),
            self.mask.eq(Mux(bus.write & inside, bus.write_mask, 0)),
        ]

    def answer_from_row(self, m: Module, bus: Any, row: Value, words: int, accepted: Value) -> None:
        """Answers a read with its word of `row`, the output of a RAM that was read in the request's cycle.

        `words`, a power of two, is the number of addresses that a row takes.
        """
        columns = [*split(row), *[Const(0)] * words][:words]
        column = self.word[: (words - 1).bit_length()]
        column = delayed(m, column, 1, name="column", reset_less=True) if len(column) else column
        # A block RAM's output comes so late that only a choice between two fits into the rest of its cycle.
        word = select_in_two_steps(m, column, columns, when=delayed(m, self.read, 1, name="shown"), first_bits=1)
        m.d.comb += [
            bus.read_data.eq(Mux(delayed(m, self.read, ANSWER_CLOCKS - 1, name="answering"), word, 0)),
            bus.accepted.eq(delayed(m, accepted, ANSWER_CLOCKS - 1, name="accepted")),
        ]


def split(value: Value) -> list[Value]:
    """Into bus words, the lowest first."""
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


def select_in_two_steps(
    m: Module, index: Value, choices: Sequence[Value | None], *, when: Value, first_bits: int
) -> Value:
    """`select`, pipelined: the result for the last cycle in which `when` was set.

    The low `first_bits` of `index` choose within each group before the registers, and the others a group after them.
    """
    groups: list[Value | None] = []
    later = Signal(max(len(index) - first_bits, 1), reset_less=True)
    with m.If(when):
        m.d.sync += later.eq(index[first_bits:])
        for first in range(0, len(choices), 1 << first_bits):
            group = choices[first : first + (1 << first_bits)]
            if all(choice is None for choice in group):
                groups.append(None)
                continue
            chosen = select(index[:first_bits], group)
            groups.append(register := Signal(len(chosen), name="chosen", reset_less=True))
            m.d.sync += register.eq(chosen)
    return select(later, groups)
