"""Seeded delays between a station's steps, which stand for the timing that another compiler might choose."""

import random
from typing import NamedTuple

from ..emit.code import Code
from ..emit.places import Cell
from ..emit.state import State

# Delays end so many cycles after the last transfer. Only then can the state of a design that just polls repeat.
_LASTS = 4096
_LONGEST_DELAYS = (0, 0, 1, 3, 15, 63)
_LONGEST_PAUSE = 63
"""Of one step in 32, at any station."""
_MULTIPLIER, _INCREMENT = 6364136223846793005, 1442695040888963407  # Knuth's generator for MMIX


class Delay(NamedTuple):
    """Of one station."""

    next_offer: Cell
    longest: Cell


class Jitter:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._random, self._ends = code.control_cell(), code.deadline(_LASTS)
        self._pipelines: list[list[Delay]] = []

    def add_pipeline(self, stations: int) -> list[Delay]:
        self._pipelines.append([Delay(self._code.deadline(), self._code.cell()) for _ in range(stations)])
        return self._pipelines[-1]

    def on_transfer(self) -> None:
        self._ends.set(self._code.now + _LASTS)

    def delay(self, station: Delay) -> None:
        code = self._code
        with code.when(self._ends.get() > code.now + 1):
            drawn = self._random.get() * _MULTIPLIER + _INCREMENT
            self._random.set(drawn)
            mask = (drawn >> 59).differs(0).choose(station.longest.get(), _LONGEST_PAUSE)
            station.next_offer.set(code.now + 1 + (drawn >> 40 & mask))

    def seed(self, state: State, seed: int) -> None:
        """Each pipeline gets a start and one slow station of its own, so that some seeds let a kernel run far ahead."""
        rng = random.Random(seed)
        state[self._random] = rng.getrandbits(63)
        for stations in self._pipelines:
            state[stations[0].next_offer] = rng.randrange(rng.choice([1, 4, 32, 256]))
            state[rng.choice(stations).longest] = rng.choice(_LONGEST_DELAYS)
