"""What a command is doing, for a progress display that looks on from another thread."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Activity:
    def __init__(self) -> None:
        self.stage = ""
        """What the current runs are for, or empty during the run that the user asked for."""
        self.runs = 0
        """How many runs have begun."""
        self.max_cycles: int | None = None
        """The limit of the run under way."""
        self._earlier_cycles = 0
        self._cycle: Callable[[], int] | None = None

    @contextmanager
    def running(self, cycle: Callable[[], int], max_cycles: int | None) -> Iterator[None]:
        self.runs += 1
        self.max_cycles, self._cycle = max_cycles, cycle
        try:
            yield
        finally:
            self._cycle = None
            self._earlier_cycles += cycle()

    @property
    def cycle(self) -> int | None:
        """The cycle of the run under way, if there is one."""
        cycle = self._cycle
        return cycle() if cycle else None

    @property
    def all_cycles(self) -> int:
        return self._earlier_cycles + (self.cycle or 0)
