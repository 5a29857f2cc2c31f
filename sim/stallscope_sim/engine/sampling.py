"""Looks at an engine while it runs: for its progress, and for the channels' fill over time."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .interruptible import Abandoned
from .protocol import Engine, Stop

_FIRST_STRIDE, _LEAST_SLICE_SECONDS = 1024, 0.1
# No real run is this long. Past it nothing is sliced, so that the engine can itself refuse a run with no end.
_LAST_STOP = 2**52


@dataclass(frozen=True)
class FillHistory:
    cycles: tuple[int, ...]
    """The bounds of the intervals, from 0."""
    means: NDArray[np.float64]
    """The mean fill, exactly, with a row for each interval and a column for each channel."""


class FillSampler:
    """Keeps evenly spaced samples of a run of unknown length, by dropping every other one whenever it has `most`.

    So the number of samples ever taken grows with the logarithm of the cycles.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self.clear()

    def clear(self) -> None:
        self._spacing = 1
        self._samples: list[tuple[int, list[int]]] = []

    @property
    def next_cycle(self) -> int:
        return (len(self._samples) + 1) * self._spacing

    def take(self, engine: Engine, cycle: int) -> None:
        self._samples.append((cycle, [channel.fill_sum for channel in engine.counters().channels]))
        if len(self._samples) == self._most:
            self._samples, self._spacing = self._samples[1::2], 2 * self._spacing

    def history(self, cycle: int, fill_sums: list[int]) -> FillHistory:
        """Takes the cycle at which the run ended, and the channels' `fill_sum` then."""
        samples = [(0, [0] * len(fill_sums)), *(sample for sample in self._samples if sample[0] < cycle)]
        samples += [(cycle, fill_sums)] if cycle else []
        # As Python's integers, since a long run's sums are too large for a float to keep their differences.
        sums = np.array([sums for _, sums in samples], object).reshape(len(samples), len(fill_sums))
        cycles = tuple(cycle for cycle, _ in samples)
        return FillHistory(cycles, np.diff(sums, axis=0).astype(np.float64) / np.diff(cycles).reshape(-1, 1))


class ObservedEngine:
    """Stands in for an engine. It cuts `advance` into slices only for a sampler, or if `in_slices` asks for that."""

    def __init__(self, engine: Engine, sampler: FillSampler | None = None, *, in_slices: bool = False) -> None:
        self._engine, self._sampler = engine, sampler
        self._stride = _FIRST_STRIDE if in_slices else None
        self._cycle = 0
        self.arguments: dict[int, Sequence[int]] = {}
        """Those of each kernel's last launch."""
        self.disturbed_watch = False
        """Slicing may have changed the result: an `advance` that looked for a livelock was cut, and then found one or
        reached its limit. Uncut, it might have proved the livelock in another cycle. Slices change nothing else."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def hand_over(self, engine: Engine) -> None:
        """From now on it stands in for another engine, which is in the same cycle."""
        self._engine = engine

    def start_over(self, engine: Engine) -> None:
        """The same for an engine of another design, in cycle 0."""
        self._engine, self._cycle, self.arguments = engine, 0, {}
        if self._sampler:
            self._sampler.clear()

    def start(self, kernel: int, arguments: Sequence[int], groups: tuple[int, int, int]) -> None:
        self.arguments[kernel] = arguments
        self._engine.start(kernel, arguments, groups)

    def cycle(self) -> int:
        """Safe on another thread. The model tells its cycle at any time, and other engines where they stop."""
        return int(getattr(self._engine, "cycle", self._cycle))

    def advance(self, until: int | None, *, stop_when_quiet: bool) -> Stop:
        sampler, was_cut = self._sampler, False
        if not (sampler or self._stride):
            return self._slice(until, stop_when_quiet)
        while True:
            stride_end = self._cycle + self._stride if self._stride else None
            pauses = [at for at in (sampler.next_cycle if sampler else None, stride_end) if at and at <= _LAST_STOP]
            began = time.monotonic()
            stop = self._slice(min(pauses if until is None else [until, *pauses], default=None), stop_when_quiet)
            if self._stride and stop.cycle == stride_end and time.monotonic() - began < _LEAST_SLICE_SECONDS:
                self._stride *= 2
            if sampler and stop.cycle == sampler.next_cycle:
                sampler.take(self._engine, stop.cycle)
            has_arrived = until is not None and stop.cycle >= until
            if has_arrived or stop.ended or stop.quiet or stop.fault or stop.cancelled or stop.livelock:
                if was_cut and stop_when_quiet and (stop.livelock or has_arrived):
                    self.disturbed_watch = True
                return stop
            was_cut = True

    def _slice(self, until: int | None, stop_when_quiet: bool) -> Stop:
        try:
            stop = self._engine.advance(until, stop_when_quiet=stop_when_quiet)
        except Abandoned:
            # Ctrl-C came while the engine compiled. It has been cancelled, and now only has to say where it stands.
            stop = self._engine.advance(0, stop_when_quiet=False)
        self._cycle = stop.cycle
        return stop
