"""How a pipeline waits for so many cycles to pass.

Most keep the cycle at which a wait ends, which costs nothing while it runs. One that stalls as a whole counts the
cycles in which it has not, as its gateware does.
"""

from ..emit.code import Code
from ..emit.heap import Arrivals
from ..emit.numbers import Number
from ..emit.places import Cell

_CYCLES_A_WORD = 62


class Deadline:
    def __init__(self, code: Code) -> None:
        self._code, self.ends = code, code.deadline()

    def start(self, cycles: int) -> None:
        self.ends.set(self._code.now + cycles)

    def is_over(self) -> Number:
        return self.ends.get() <= self._code.now


class Countdown:
    def __init__(self, code: Code) -> None:
        self._code, self._left = code, code.control_cell()

    def start(self, cycles: int) -> None:
        self._left.set(cycles)

    def is_over(self) -> Number:
        return self._left.get() < 1

    def tick(self) -> None:
        with self._code.when(~self.is_over()):
            self._left.add(-1)
            self._code.moved.set(1)


class TimedStretch:
    """Keeps the cycle in which each of its steps arrives. `entered` and `left` count them."""

    def __init__(self, code: Code, length: int, capacity: int, entered: Cell, left: Cell, scratch: Cell) -> None:
        self._code, self._length, self._entered, self._left, self._scratch = code, length, entered, left, scratch
        self.arrivals = Arrivals(code, capacity, entered, left)

    def enter(self) -> None:
        self.arrivals.set(self._entered.get(), self._code.now + self._length)

    def has_arrived(self) -> Number:
        """Steps enter one a cycle at most, so one with enough behind it has arrived, whatever the ring says."""
        step = self._left.get()
        self._scratch.set(self._entered.get() - step >= self._length)
        with self._code.when(~self._scratch.get()):
            self._scratch.set(self.arrivals.get(step) <= self._code.now)
        return self._scratch.get()

    def leave(self) -> None:
        """The counts tell."""


class ShiftedStretch:
    """A bit for each cycle that a step has yet to travel."""

    def __init__(self, code: Code, length: int) -> None:
        self._code, self._length, self._waiting = code, length, code.control_cell()
        self._words = [code.control_cell(flags=True) for _ in range(0, length, _CYCLES_A_WORD)]

    def enter(self) -> None:
        self._words[-1].set(self._words[-1].get() | 1 << (self._length - 1) % _CYCLES_A_WORD)

    def has_arrived(self) -> Number:
        return self._waiting.get() > 0

    def leave(self) -> None:
        self._waiting.add(-1)

    def tick(self) -> None:
        words = [word.get() for word in self._words]
        with self._code.when((words[0] & 1).differs(0)):
            self._waiting.add(1)
        for position, (cell, word) in enumerate(zip(self._words, words, strict=True), 1):
            self._code.moved.raise_if(word.differs(0))
            above = words[position : position + 1]
            cell.set(word >> 1 | (above[0] & 1) * (1 << _CYCLES_A_WORD - 1) if above else word >> 1)
