"""Channels and links in the generated code."""

from typing import Any

from stallscope.design.types import byte_size
from stallscope.schedule.plan import ChannelPlan
from stallscope.schedule.rates import full_credit

from .code import WORD, Cell, Code, Number
from .rest import Rest
from .values import Held, Values

STAMP_BYTES = 8


class Credit:
    """Holds a link or a bank to its rate."""

    def __init__(self, code: Code, earned: int, price: int, full: int) -> None:
        self._code, self._earned, self._price, self._full = code, earned, price, full
        self._credit, self._starved = code.control_cell(full), code.wire()

    def allows(self) -> Number:
        self._starved.set(self._credit.get() < self._price)
        return ~self._starved.get()

    def settle(self, words: Number) -> None:
        self._credit.set((self._credit.get() + self._earned - words.resized() * self._price).at_most(self._full))

    def rest(self, rest: Rest) -> None:
        lacking = -self._credit.get().at_most(self._price) + self._price
        rest.timer(self._code.now + 1 + (lacking + (self._earned - 1)) // self._earned, self._starved.get())

    def skip(self, cycles: Number) -> None:
        credit = self._credit.get()
        to_full = (-credit + self._full) // self._earned + 1
        self._credit.set((credit + cycles.at_most(to_full) * self._earned).at_most(self._full))


class ChannelCode:
    """The words lie in a ring that Python owns and doubles when it is full, so depth costs no memory until it is used.

    A port's words do not wrap: an input's are its data, and an output's are the record.
    """

    def __init__(self, code: Code, plan: ChannelPlan, *, carries_values: bool) -> None:
        self._code, self.plan, self.carries_values = code, plan, carries_values
        self.written, self.read, self.max_fill, self.fill_sum = (code.cell() for _ in range(4))
        self.capacity, self.mask, self.words, self.stamps = (
            code.cell(),
            code.cell(),
            code.cell(),
            code.cell(),
        )
        self.port_words = code.cell()
        """The length of an input's data, or of the room for an output's record."""
        code.control.differences.append((self.written, self.read))
        code.control.cells += [self.written] * (plan.writer is None)
        self.valid, self.ready, self.writes, self.reads = (code.wire() for _ in range(4))
        rate = plan.rate
        self._credit = Credit(code, rate.numerator, rate.denominator, full_credit(rate)) if rate < 1 else None

    def offer(self, values: Values, word: Held) -> None:
        """Puts a word in the next slot, which is free even when the channel is full, ahead of the decision."""
        values.store(self.plan.channel.type, self._word_address(self.written.get()), word)

    def taken(self, values: Values) -> Held:
        """The word that was read last."""
        return values.load(self.plan.channel.type, self._word_address(self.read.get() - 1))

    def exchange(self) -> None:
        code, plan = self._code, self.plan
        written, read = self.written.get(), self.read.get()
        fill = written - read
        self.fill_sum.add(fill)
        valid = written < self.port_words.get() if plan.writer is None else self.valid.get()
        ready = code.truth(True) if plan.reader is None else self.ready.get()
        if self._credit:
            valid &= self._credit.allows()
        reads = ready & ((fill > 0) & (self._stamp(read) <= code.now) if plan.latency else (fill > 0) | valid)
        writes = valid & ((fill < self.capacity.get()) | reads)
        self.reads.set(reads)
        self.writes.set(writes)
        self.read.set(read + reads)
        self.written.set(written + writes)
        if self._credit:
            self._credit.settle(writes)
        if plan.latency:
            code.builder.store((code.now + plan.latency).raw, self._stamp_address(written))
        if None in (plan.writer, plan.reader):
            code.moved.raise_if(reads | writes)
        if plan.reader is None and self.carries_values:
            code.ask_for_room(written + writes >= self.port_words.get())
        fill = fill + writes - reads
        with code.when(fill > self.max_fill.get(), likely=False):
            self.max_fill.set(fill)
            code.ask_for_room(fill > self.mask.get())

    def rest(self, rest: Rest) -> None:
        if self._credit:
            self._credit.rest(rest)
        if self.plan.latency:
            written, read = self.written.get(), self.read.get()
            for word in (read, written - 1):
                rest.timer(self._stamp(word), written > read)

    def skip(self, cycles: Number) -> None:
        self.fill_sum.add((self.written.get() - self.read.get()) * cycles)
        if self._credit:
            self._credit.skip(cycles)

    def _slot(self, ring: Cell, word: Number, size: int) -> Any:
        return ring.pointed_at((word & self.mask.get()) * size)

    def _word_address(self, word: Number) -> Any:
        size = byte_size(self.plan.channel.type)
        is_port = None in (self.plan.writer, self.plan.reader)
        return self.words.pointed_at(word * size) if is_port else self._slot(self.words, word, size)

    def _stamp_address(self, word: Number) -> Any:
        return self._slot(self.stamps, word, STAMP_BYTES)

    def _stamp(self, word: Number) -> Number:
        """The first cycle in which a word can be read."""
        return Number(self._code, self._code.builder.load(self._stamp_address(word), typ=WORD))
