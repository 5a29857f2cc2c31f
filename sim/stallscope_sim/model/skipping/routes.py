"""A *route* is the way through some cycles of a run: cycles to step through, and loops that are proved to repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from .snapshots import Slope, Snapshot, Snapshots


@dataclass(frozen=True)
class Steps:
    """Cycles that have to be run."""

    cycles: int
    cost: int
    """The cycles that are stepped through, which leaves out idle ones."""


@dataclass(frozen=True, eq=False)
class Loop:
    """A period that has been proved to repeat."""

    route: tuple["Move", ...]
    """The way through one period."""
    slope: Slope
    growth: list[int]
    """How much more each period adds to each tally than the one before."""
    multiplies: bool
    """A factor of some product grows."""

    @cached_property
    def cycles(self) -> int:
        return cycles_of(self.route)

    @cached_property
    def stepped(self) -> int:
        return stepped_by(self.route)

    def after(self, snapshots: Snapshots, start: Snapshot, first: Snapshot, periods: int) -> Snapshot:
        """The state `periods` after `start`, given the one that the first period leads to."""
        sums = zip(snapshots.tallies(start), snapshots.tallies(first), self.growth, strict=True)
        tallies = [old + (new - old) * periods + more * periods * (periods - 1) // 2 for old, new, more in sums]
        return snapshots.moved(start, self.slope, periods, tallies)


@dataclass(frozen=True)
class Repeat:
    loop: Loop
    periods: int

    @property
    def cycles(self) -> int:
        return self.loop.cycles * self.periods

    @property
    def cost(self) -> int:
        """A proof goes through the first period and the last."""
        return 2 * cost_of(self.loop.route) + _COST_OF_A_JUMP


Move: TypeAlias = Steps | Repeat

_COST_OF_A_JUMP = 200


def extend(route: list[Move], moves: Sequence[Move]) -> None:
    for move in moves:
        if route and isinstance(last := route[-1], Steps) and isinstance(move, Steps):
            route[-1] = Steps(last.cycles + move.cycles, last.cost + move.cost)
        else:
            route.append(move)


def cycles_of(route: Sequence[Move]) -> int:
    return sum(move.cycles for move in route)


def cost_of(route: Sequence[Move]) -> int:
    return sum(move.cost for move in route)


def stepped_by(route: Sequence[Move]) -> int:
    """The cycles that would be stepped through without jumps."""
    return sum(move.cost if isinstance(move, Steps) else move.periods * move.loop.stepped for move in route)
