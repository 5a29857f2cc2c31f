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
    """Pairs of counts of which only the difference matters, such as a channel's writes and reads."""
    contents: list[Callable[["State", int], object]] = field(default_factory=list)
    """Functions of the state and the cycle that read rings and arrays. They are slow, so they are compared last."""
