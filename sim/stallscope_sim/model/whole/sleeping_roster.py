"""The roster of a large design, in which a part that has nothing to do costs nothing.

A unit is *lively* if it moved in the cycle before, or has a timer running. Any other would only repeat offers that have
already failed, so it sleeps until it is *called*: a lively unit tries one of its channels, or an exchange that acts
alone is *busy*. A unit that is called wakes no others, since its own offers have not changed. Only the lively and the
called units are *running*, and only the exchanges that they ask, or that are busy, are *deciding*.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from ..emit.code import Code
from ..emit.numbers import Number
from ..emit.places import Cell, Region
from ..emit.state import State
from ..parts.pause import Pause
from .topology import Contact, Topology

_WORD, _GROUP = 64, 8
"""Parts to a word of flags, and to a function. LLVM's time grows faster than a function's size."""


class _Flags:
    """One bit for each part."""

    def __init__(self, code: Code, count: int, *, lasting: bool) -> None:
        """Lasting flags start raised. The others are wires."""
        self._code, self._count = code, count
        self.words = [
            code.cell(-1, flags=True) if lasting else code.wire(_WORD, flags=True) for _ in range(0, count, _WORD)
        ]

    def get(self, number: int) -> Number:
        return (self.words[number // _WORD].get() >> number % _WORD).resized(1)

    def raise_if(self, number: int, condition: Number) -> None:
        self.words[number // _WORD].raise_if(condition.resized() << number % _WORD)

    def each(self, emit: Callable[..., None], *words: Number, among: Callable[[int], bool] = lambda _: True) -> None:
        """Runs what `emit` gives for the number of each raised flag, and for `words`."""
        code = self._code

        def emit_group(numbers: list[int], *words: Number) -> None:
            for number in numbers:
                with code.when(self.get(number)):
                    emit(number, *words)

        for position, word in enumerate(self.words):
            with code.when(word.get().differs(0)):
                for start in range(position * _WORD, (position + 1) * _WORD, _GROUP):
                    if numbers := list(filter(among, range(start, min(start + _GROUP, self._count)))):
                        group = code.define("group", 1 + len(words), partial(emit_group, numbers), inline=False)
                        with code.when((word.get() >> start % _WORD).resized(_GROUP).differs(0)):
                            code.call(group, *words)


class SleepingRoster:
    def __init__(self, code: Code, topology: Topology, common_wires: range) -> None:
        units, exchanges = topology.units, topology.exchanges
        self._code, self._units, self._exchanges = code, units, exchanges
        self._contacts: dict[int, list[Contact]] = defaultdict(list)
        self._waiters: dict[int, list[int]] = defaultdict(list)
        for contact in topology.contacts:
            self._contacts[contact.unit].append(contact)
            self._waiters[contact.exchange] += [contact.unit] * contact.waits
        self._last_run = [code.cell(-1) for _ in units]
        self._lively, self._busy = (_Flags(code, len(parts), lasting=True) for parts in (units, exchanges))
        first_wire = code.sizes[Region.WIRES]
        self._offering, self._called, self._running = (_Flags(code, len(units), lasting=False) for _ in range(3))
        self._deciding = _Flags(code, len(exchanges), lasting=False)
        self._common_wires = [common_wires, range(first_wire, code.sizes[Region.WIRES])]

    def step(self, pause: Pause) -> None:
        code = self._code
        pause.begin()
        offer = code.define("offer", 1, partial(self._offering.each, self._offer), inline=False)
        _set_all(self._offering.words, [each.get() for each in self._lively.words])
        code.call(offer)
        self._busy.each(self._summon, among=self._acts_alone)
        flags = list(zip(self._called.words, self._lively.words, strict=True))
        _set_all(self._offering.words, [called.get() & ~lively.get() for called, lively in flags])
        _set_all(self._running.words, [called.get() | lively.get() for called, lively in flags])
        code.call(offer)
        for word in (*self._lively.words, *self._busy.words):
            word.set(0)
        self._deciding.each(self._decide)
        self._running.each(partial(self._commit, pause))

    def report_timers(self, pause: Pause) -> None:
        """The units have reported theirs already."""
        self._deciding.each(lambda number: self._exchanges[number].part.report_timers(pause), among=self._acts_alone)

    def skip(self, cycles: Number, coasts: Number) -> None:
        self._deciding.each(lambda n, cycles: self._exchanges[n].part.skip(cycles), cycles, among=self._acts_alone)
        with self._code.when(coasts):
            self._running.each(lambda n, cycles: self._units[n].part.coast(cycles), cycles, among=self._can_coast)

    def finish(self) -> None:
        self._deciding.each(lambda number: self._code.clear_wires(self._exchanges[number].wires))
        self._running.each(lambda number: self._code.clear_wires(self._units[number].wires))
        for wires in self._common_wires:
            self._code.clear_wires(wires)

    def last_run(self, state: State, unit: int, cycle: int) -> int:
        return state[self._last_run[unit]]

    def wake(self, state: State, exchange: int) -> None:
        state.bits(self._busy.words[exchange // _WORD])[0] |= 1 << exchange % _WORD

    @contextmanager
    def only(self, state: State, island: int) -> Iterator[None]:
        parked: list[tuple[memoryview, int]] = []
        units, exchanges = [each.island for each in self._units], [each.island for each in self._exchanges]
        for flags, islands in ((self._lively, units), (self._busy, exchanges)):
            for position, word in enumerate(flags.words):
                among = islands[position * _WORD : (position + 1) * _WORD]
                others = sum(1 << bit for bit, each in enumerate(among) if each != island)
                bits = state.bits(word)
                parked.append((bits, bits[0] & others))
                bits[0] &= ~others
        try:
            yield
        finally:
            for bits, raised in parked:
                bits[0] |= raised

    def _acts_alone(self, exchange: int) -> bool:
        return self._exchanges[exchange].part.acts_alone

    def _can_coast(self, unit: int) -> bool:
        return any(pipeline.coasting for pipeline in self._units[unit].part.pipelines)

    def _offer(self, number: int) -> None:
        code, unit, last_run = self._code, self._units[number].part, self._last_run[number]
        slept = code.now - 1 - last_run.get()
        with code.when(slept > 0, likely=False):
            unit.count_stalls(last_run.get(), slept)
        last_run.set(code.now)
        unit.offer()
        for contact in self._contacts[number]:
            asks = contact.asks.get() if contact.asks else code.truth(True)
            self._deciding.raise_if(contact.exchange, asks)
            for other in self._waiters[contact.exchange] if contact.asks else ():
                if other != number:
                    self._called.raise_if(other, asks)

    def _summon(self, exchange: int) -> None:
        self._deciding.raise_if(exchange, self._code.truth(True))
        for unit in self._waiters[exchange]:
            self._called.raise_if(unit, self._code.truth(True))

    def _decide(self, number: int) -> None:
        """An exchange stays busy for one more cycle, in which its units see what has come of it."""
        exchange = self._exchanges[number].part
        was_busy = exchange.is_busy() if exchange.acts_alone else None
        exchange.exchange()
        if was_busy is not None:
            self._busy.raise_if(number, was_busy | exchange.is_busy())

    def _commit(self, pause: Pause, number: int) -> None:
        code, unit = self._code, self._units[number].part
        others_moved = code.moved.get()
        code.moved.set(unit.starts.get())
        unit.commit()
        self._lively.raise_if(number, code.moved.get())
        with code.when(~code.moved.get()):
            pause.is_waiting.set(0)
            unit.report_timers(pause)
            self._lively.raise_if(number, pause.is_waiting.get() | unit.waits_for_bank())
        code.moved.raise_if(others_moved)


def _set_all(cells: Sequence[Cell], numbers: Sequence[Number]) -> None:
    for cell, number in zip(cells, numbers, strict=True):
        cell.set(number)
