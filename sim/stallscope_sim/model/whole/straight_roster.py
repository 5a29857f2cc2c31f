"""The roster of a small design: every part runs in every cycle, as one piece of straight code."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from ..emit.code import Code
from ..emit.numbers import Number
from ..emit.places import Region
from ..emit.state import State
from ..parts.pause import Pause
from .topology import Topology


class StraightRoster:
    """With no calls between the parts, LLVM can keep the wires in registers."""

    def __init__(self, code: Code, topology: Topology) -> None:
        self._code, self._contacts = code, topology.contacts
        self._units, self._exchanges = topology.units, topology.exchanges
        self._parked = [code.cell(bits=1) for _ in range(topology.islands)] if topology.islands > 1 else []

    def step(self, pause: Pause) -> None:
        """Each part goes as soon as those that it meets have, so that few wires are in use at a time."""
        self._code.clear_wires(range(self._code.sizes[Region.WIRES]))
        for units, exchanges in self._islands():
            uncommitted: list[int] = []
            for unit in units:
                self._units[unit].part.offer()
                uncommitted.append(unit)
                awaited = {contact.exchange for contact in self._contacts if contact.unit > unit}
                for exchange in (each for each in exchanges if each not in awaited):
                    self._exchanges[exchange].part.exchange()
                exchanges = [each for each in exchanges if each in awaited]
                waiting = {contact.unit for contact in self._contacts if contact.exchange in awaited}
                for each in (each for each in uncommitted if each not in waiting):
                    self._units[each].part.commit()
                uncommitted = [each for each in uncommitted if each in waiting]

    def report_timers(self, pause: Pause) -> None:
        """Most pauses are a link's or a bank's, and one cycle long, which the first timer is enough to tell."""
        pause.begin()
        with self._code.unless_left() as go_on_if:
            for units, exchanges in self._islands():
                for exchange in exchanges:
                    self._exchanges[exchange].part.report_timers(pause)
                for unit in units:
                    go_on_if(pause.may_be_long())
                    self._units[unit].part.report_timers(pause)

    def skip(self, cycles: Number, coasts: Number) -> None:
        for units, exchanges in self._islands():
            for exchange in exchanges:
                self._exchanges[exchange].part.skip(cycles)
            for unit in units:
                self._units[unit].part.count_stalls(self._code.now, cycles)
            with self._code.when(coasts):
                for unit in units:
                    self._units[unit].part.coast(cycles)

    def finish(self) -> None:
        """The next cycle clears the wires."""

    def last_run(self, state: State, unit: int, cycle: int) -> int:
        return cycle - 1

    def wake(self, state: State, exchange: int) -> None:
        """Nothing sleeps."""

    @contextmanager
    def only(self, state: State, island: int) -> Iterator[None]:
        for number, cell in enumerate(self._parked):
            state[cell] = number != island
        try:
            yield
        finally:
            for cell in self._parked:
                state[cell] = 0

    def _islands(self) -> Iterator[tuple[list[int], list[int]]]:
        """The positions of each one's units and exchanges. What the caller emits for them runs unless it is parked."""
        for island in range(len(self._parked) or 1):
            with self._code.when(~self._parked[island].get(), likely=True) if self._parked else nullcontext():
                yield (
                    [number for number, each in enumerate(self._units) if each.island == island],
                    [number for number, each in enumerate(self._exchanges) if each.island == island],
                )
