"""Channels and links in the generated code."""

from typing import Any

from stallscope.design.types import byte_size
from stallscope.schedule.plan import ChannelPlan
from stallscope.schedule.rates import full_credit, words_in_flight

from ..emit.code import Code
from ..emit.heap import Arrivals
from ..emit.numbers import Number
from ..emit.places import Cell, Frame, Region
from ..emit.values import Held, Values
from .credit import Credit
from .pause import Pause
from .traffic import ArrivalTimes, ReadyPattern


class _Flight:
    """The words of a link that are still under way. At most one arrives in a cycle, as at most one was written."""

    def __init__(self, code: Code, plan: ChannelPlan, written: Cell) -> None:
        self._code, self._latency, self._written = code, plan.latency, written
        self.arrived = code.cell()
        code.control.differences.append((written, self.arrived))
        # Saved-up credit can add a word to those that the rate allows.
        self._arrivals = Arrivals(code, words_in_flight(plan.rate, plan.latency) + 1, written, self.arrived)

    def is_busy(self) -> Number:
        return self.arrived.get() < self._written.get()

    def has_landed(self, word: Number) -> Number:
        """Before `land`, of a word that has been written."""
        return (word < self.arrived.get()) | (self._arrivals.get(word) <= self._code.now)

    def land(self) -> None:
        with self._code.when(self.is_busy()):
            self.arrived.add(self._arrivals.get(self.arrived.get()) <= self._code.now)

    def send(self) -> None:
        self._arrivals.set(self._written.get(), self._code.now + self._latency)

    def report_timers(self, pause: Pause) -> None:
        with self._code.when(self.is_busy()):
            pause.add_timer(self._arrivals.get(self.arrived.get()))


class ChannelCode:
    """A channel or a link. Its sites set `valid` and `ready`, and it answers with `writes` and `reads`.

    The words lie in a ring that Python owns and doubles when it is full, so depth costs no memory until it is used.
    A port's words do not wrap: an input's are its data, and an output's are the record. Only an input that
    `loses` words copies the others from its data to a ring.
    """

    def __init__(
        self,
        code: Code,
        frame: Frame,
        plan: ChannelPlan,
        *,
        carries_values: bool,
        is_tested: bool,
        is_sized: bool,
        loses: bool,
    ) -> None:
        self.frame = frame
        self._code, self.plan, self.carries_values = code, plan, carries_values
        self._is_port = None in (plan.writer, plan.reader)
        self.is_ring = carries_values and (loses or not self._is_port)
        self.written, self.read, self.max_fill = (code.cell() for _ in range(3))
        self.capacity, self.mask, self.words = (code.cell() for _ in range(3))
        """Python sets these: how many words it may hold, the ring's slots less one, and the ring's address."""
        self.port_start, self.port_words = code.cell(), code.cell()
        """The address and the length of an input's data, or of the room for an output's record."""
        self.dropped = code.control_cell() if loses else None
        self.moment = code.tally()
        """The cycle numbers of all writes, less those of all reads. It gives the mean fill, at no cost while idle."""
        code.control.differences.append((self.written, self.read))
        if plan.writer is None:  # An input that is being read through is no livelock.
            code.control.cells.append(self.written)
        self.valid, self.ready, self.writes, self.reads = (code.wire() for _ in range(4))
        self._size = byte_size(plan.channel.type)
        self._offered = code.place(Region.WIRES, self._size if carries_values else 1)
        rate = plan.rate
        self._credit = Credit(code, rate.numerator, rate.denominator, full_credit(rate)) if rate < 1 else None
        self._flight = _Flight(code, plan, self.written) if plan.latency else None
        self._arrivals = None if plan.arrivals is None else ArrivalTimes(code, plan.arrivals)
        self._sink = None if plan.ready is None else ReadyPattern(code, plan.ready)
        self._timers = [part for part in (self._credit, self._flight, self._arrivals, self._sink) if part]
        self._tests = (code.wire(), code.wire()) if is_tested else None
        """Whether a read, and a write, could have completed in this cycle."""
        self._level = code.wire(32) if is_sized else None
        self.asks = (code.wire(), code.wire()) if is_tested else (self.ready, self.valid)
        """The reader, and the writer, try an access or a test."""
        # A sleeping unit has to see a channel's level, and a registered one's flags, in the cycle after they change.
        self.acts_alone = bool(self._is_port or self._credit or self._flight or plan.is_registered or is_tested)

    def level(self, *, is_exchanged: bool) -> Number:
        """The words that it held at the start of the cycle."""
        assert self._level
        return self._level.get() if is_exchanged else (self.written.get() - self.read.get()).resized(32)

    def flag(self, *, writes: bool) -> Number:
        """Before the exchange: whether an access can complete with no help from the other end."""
        if writes:
            has_room = self.written.get() - self.read.get() < self.capacity.get()
            return has_room & self._credit.suffices() if self._credit else has_room
        has_word = self.read.get() < self.written.get()
        return has_word & self._flight.has_landed(self.read.get()) if self._flight else has_word

    def note_attempt(self, *, writes: bool) -> None:
        if self._tests:
            self.asks[writes].set(1)

    def test(self, *, writes: bool) -> Number:
        """After the exchange: whether an access could have completed."""
        assert self._tests
        return self._tests[writes].get()

    def oldest(self, values: Values) -> Held:
        """Before the exchange: the word that is read next."""
        return values.load(self.plan.channel.type, self._word_address(self.read.get()))

    def offer(self, values: Values, word: Held) -> None:
        values.store(self.plan.channel.type, self._offered.address(), word)

    def taken(self, values: Values) -> Held:
        """The word that was read last."""
        return values.load(self.plan.channel.type, self._word_address(self.read.get() - 1))

    def exchange(self) -> None:
        code, plan = self._code, self.plan
        flags = [self.flag(writes=False), self.flag(writes=True)] if self._tests or plan.is_registered else []
        if self._flight:
            self._flight.land()
        valid = self._next_of_data() < self.port_words.get() if plan.writer is None else self.valid.get()
        ready = code.truth(True) if plan.reader is None else self.ready.get()
        if self._sink:
            ready = self._sink.allows(valid | (self.read.get() < self.written.get()))
        if self._arrivals:
            valid &= self._arrivals.is_due()
        if self._credit:
            valid &= self._credit.allows()
        is_offered = valid
        if self._flight:
            ready &= self.read.get() < self._flight.arrived.get()
        if self._level:
            self._level.set(self.level(is_exchanged=False))
        if self._tests:
            has_word, has_room = flags
            if not plan.is_registered:
                has_word = has_word if self._flight else has_word | valid
                has_room |= ready & self._credit.suffices() if self._credit else ready
            self._tests[False].set(has_word)
            self._tests[True].set(has_room)
        if plan.is_registered:
            ready, valid = ready & flags[False], valid & flags[True]
        code.either(valid, lambda: code.either(ready, self._pass_on, self._fill), lambda: self._drain(ready))
        if self.dropped:
            with code.when(is_offered & ~self.writes.get()):
                self.dropped.add(1)
                code.moved.set(1)
        is_sent = is_offered if self.dropped else self.writes.get()
        if self._credit:
            self._credit.settle(is_sent)
        if self._arrivals:
            with code.when(is_sent):
                self._arrivals.go_to_next_word()

    def _next_of_data(self) -> Number:
        return self.written.get() + self.dropped.get() if self.dropped else self.written.get()

    def _pass_on(self) -> None:
        """A word can be read in the cycle in which it is written, and a full channel written while it is read."""
        self._write()
        self._read()

    def _fill(self) -> None:
        code, fill = self._code, self.written.get() - self.read.get()
        with code.when(fill < self.capacity.get()):
            self._write()
            self.moment.add(code.now)
            with code.when(fill >= self.max_fill.get(), likely=False):
                self.max_fill.set(fill + 1)
                if self.is_ring:
                    code.ask_for_room(fill >= self.mask.get())

    def _drain(self, ready: Number) -> None:
        with self._code.early_exit() as go_on_if:
            go_on_if(ready)
            go_on_if(self.read.get() < self.written.get())
            self._read()
            self.moment.add(-self._code.now)

    def _write(self) -> None:
        if self._flight:
            self._flight.send()
        if self.carries_values and self.plan.writer is not None:
            # The ring has a slot to spare even when the channel is full.
            self._code.copy(self._word_address(self.written.get()), self._offered.address(), self._size)
        elif self.is_ring:
            word = self.port_start.pointed_at(self._next_of_data() * self._size)
            self._code.copy(self._word_address(self.written.get()), word, self._size)
        self._count(self.writes, self.written)
        if self.plan.reader is None and self.carries_values:
            self._code.ask_for_room(self.written.get() >= self.port_words.get())

    def _read(self) -> None:
        self._count(self.reads, self.read)

    def _count(self, happens: Cell, count: Cell) -> None:
        happens.set(1)
        count.add(1)
        if self._is_port:
            self._code.moved.set(1)

    def is_busy(self) -> Number:
        busy = self.reads.get() | self.writes.get()
        for part in self._timers:
            busy |= part.is_busy()
        return busy

    def report_timers(self, pause: Pause) -> None:
        for part in self._timers:
            part.report_timers(pause)

    def skip(self, cycles: Number) -> None:
        for part in (self._credit, self._sink):
            if part:
                part.skip(cycles)

    def _word_address(self, word: Number) -> Any:
        if not self.is_ring:
            return self.port_start.pointed_at(word * self._size)
        return self.words.pointed_at(self._code.slot(word, self.mask.get()) * self._size)
