"""Where the state that decides a run's future lies. If it repeats, so does everything that follows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .places import Cell
    from .state import State


@dataclass
class ControlState:
    """Each part lists its own. Counters and values that steer nothing are left out, as they need not repeat."""

    cells: list["Cell"] = field(default_factory=list)
    deadlines: list["Cell"] = field(default_factory=list)
    """Cycles, of which only the distance from now counts, and only until they have passed."""
    differences: list[tuple["Cell", "Cell"]] = field(default_factory=list)
    contents: list[Callable[["State", int], object]] = field(default_factory=list)
    """What is slow to read, given the state and the cycle."""
