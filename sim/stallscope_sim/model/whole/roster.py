"""What decides which parts of a design run in a cycle, and in which order."""

from contextlib import AbstractContextManager
from typing import Protocol

from ..emit.numbers import Number
from ..emit.state import State
from ..parts.pause import Pause


class Roster(Protocol):
    def step(self, pause: Pause) -> None:
        """The three phases of a cycle."""

    def report_timers(self, pause: Pause) -> None:
        """If nothing moved."""

    def skip(self, cycles: Number, coasts: Number) -> None:
        """Passes over the cycles of a pause. With `coasts`, empty loops go on through them."""

    def finish(self) -> None:
        """At the end of every cycle."""

    def last_run(self, state: State, unit: int, cycle: int) -> int:
        """The last of the `cycle` cycles so far that the unit's counters include. Those after it were like it."""

    def wake(self, state: State, exchange: int) -> None:
        """Python has given it something to do."""

    def only(self, state: State, island: int) -> AbstractContextManager[None]:
        """Meanwhile, the other islands stand still."""
