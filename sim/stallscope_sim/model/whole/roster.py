"""What decides which parts of a design run in a cycle, and in which order."""

from contextlib import AbstractContextManager
from typing import Protocol

from ..emit.numbers import Number
from ..emit.state import State
from ..parts.pause import Pause


class Roster(Protocol):
    def step(self, pause: Pause) -> None:
        """Emits the three phases of a cycle: offers, exchanges and commits."""

    def report_timers(self, pause: Pause) -> None:
        """Emits what follows a step in which nothing moved: it tells `pause` of every timer that runs."""

    def skip(self, cycles: Number, coasts: Number) -> None:
        """Passes over the cycles of a pause. With `coasts`, empty loops go on through them."""

    def finish(self) -> None:
        """Emits what ends every cycle."""

    def last_run(self, state: State, unit: int, cycle: int) -> int:
        """The last cycle that the unit's counters include, after `cycle` have been run. Any later ones repeated it."""

    def wake(self, state: State, exchange: int) -> None:
        """Makes an exchange run in the next cycle, after Python has changed it."""

    def only(self, state: State, island: int) -> AbstractContextManager[None]:
        """Within the `with` block, a run leaves the other islands as they are."""
