"""Ways to get to a later cycle without stepping through those between."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from .routes import Move, cost_of, cycles_of
from .run import Run
from .snapshots import Snapshot


class Jump(Protocol):
    """A known future, up to cycle `ends`."""

    @property
    def ends(self) -> int: ...

    @property
    def cost(self) -> int:
        """About how many cycles it steps through to get anywhere."""

    def travel(self, run: Run, until: int) -> None:
        """Puts the run in the state of cycle `until`, which may be any cycle of the jump."""


@dataclass(frozen=True)
class RouteJump:
    """A jump along one route."""

    start: Snapshot
    began: int
    route: Sequence[Move]

    @property
    def ends(self) -> int:
        return self.began + cycles_of(self.route)

    @property
    def cost(self) -> int:
        return cost_of(self.route)

    def travel(self, run: Run, until: int) -> None:
        run.snapshots.restore(self.start)
        run.walk(self.route, until - self.began)
