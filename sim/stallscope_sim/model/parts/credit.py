"""The credit rule of docs/timing.md, in the generated code."""

from ..emit.code import Code
from ..emit.numbers import Number
from .pause import Pause


class Credit:
    """Holds a link or a bank to its rate."""

    def __init__(self, code: Code, earned: int, price: int, full: int) -> None:
        self._code, self._earned, self._price, self._full = code, earned, price, full
        self._credit, self._starved = code.control_cell(full), code.wire()

    def suffices(self) -> Number:
        return self._credit.get() >= self._price

    def allows(self) -> Number:
        self._starved.set(self._credit.get() < self._price)
        return ~self._starved.get()

    def settle(self, words: Number) -> None:
        """Ends a cycle in which so many words were sent."""
        self._credit.set((self._credit.get() + self._earned - words.resized() * self._price).at_most(self._full))

    def is_busy(self) -> Number:
        return self._credit.get() < self._full

    def report_timers(self, pause: Pause) -> None:
        with self._code.when(self._starved.get()):
            lacking = -self._credit.get().at_most(self._price) + self._price
            pause.add_timer(self._code.now + 1 + (lacking + (self._earned - 1)) // self._earned)

    def skip(self, cycles: Number) -> None:
        credit = self._credit.get()
        to_full = (-credit + self._full) // self._earned + 1
        self._credit.set((credit + cycles.at_most(to_full) * self._earned).at_most(self._full))
