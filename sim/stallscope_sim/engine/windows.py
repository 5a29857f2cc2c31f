"""A part of the model's record of a run."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(eq=False)
class Window:
    """All the events from cycle `start` to before `end`.

    An event is that the count of a *row* rose by one. The rows are the stations, the sites, the input ports, the
    output ports and the units, each in the schedule's order. They count steps, transfers, words and launches.
    """

    start: int
    end: int
    counts: NDArray[np.int64]
    """Of each row, at the start."""
    waits: NDArray[np.int64]
    """The same for a blocking site's stalled cycles, and for the last cycle in which any other site tried in vain."""
    log: NDArray[np.int64]
    """A line for each event: its cycle, its row, and that row's item of `waits` by then."""
