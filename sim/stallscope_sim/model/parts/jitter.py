"""Seeded delays between a station's steps, which stand for the timing that another compiler might choose.

No delay depends on the order in which the units run within a cycle: each pipeline draws from a generator of its own,
and a transfer takes effect only when its cycle ends.
"""

import random
from typing import NamedTuple

from ..emit.code import Code
from ..emit.places import Cell
from ..emit.state import State

# Delays end so many cycles after the last transfer. Only then can the state of a design that just polls repeat.
_LASTS = 4096
_LONGEST_DELAYS = (0, 0, 1, 3, 15, 63)
"""A seed gives one station of each pipeline one of these as the bound on its delays."""
_LONGEST_RARE_DELAY = 63
"""The bound for one step in 32, at any station."""
_MULTIPLIER, _INCREMENT = 6364136223846793005, 1442695040888963407  # Knuth's generator for MMIX


class Delay(NamedTuple):
    """The cells of one station."""

    next_offer: Cell
    longest: Cell
    generator: Cell
    """Shared by the stations of a pipeline."""


class Jitter:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._last_transfer, self._ends = code.cell(), code.deadline(_LASTS)
        self._pipelines: list[list[Delay]] = []

    def add_pipeline(self, stations: int) -> list[Delay]:
        code, generator = self._code, self._code.control_cell()
        self._pipelines.append([Delay(code.deadline(), code.cell(), generator) for _ in range(stations)])
        return self._pipelines[-1]

    def on_transfer(self) -> None:
        self._last_transfer.set(self._code.now)

    def end_cycle(self) -> None:
        self._ends.set(self._last_transfer.get() + _LASTS)

    def delay(self, station: Delay) -> None:
        """Draws the delay before the station's next offer, as a step leaves it."""
        code = self._code
        with code.when(self._ends.get() > code.now + 1):
            drawn = station.generator.get() * _MULTIPLIER + _INCREMENT
            station.generator.set(drawn)
            mask = (drawn >> 59).differs(0).choose(station.longest.get(), _LONGEST_RARE_DELAY)
            station.next_offer.set(code.now + 1 + (drawn >> 40 & mask))

    def seed(self, state: State, seed: int) -> None:
        """Each pipeline gets a start and one slow station of its own, so that some seeds let a kernel run far ahead."""
        rng = random.Random(seed)
        for stations in self._pipelines:
            state[stations[0].generator] = rng.getrandbits(63)
            state[stations[0].next_offer] = rng.randrange(rng.choice([1, 4, 32, 256]))
            state[rng.choice(stations).longest] = rng.choice(_LONGEST_DELAYS)
