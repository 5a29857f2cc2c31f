"""Proves for how many periods a route repeats, by taking it through two of them side by side."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..emit.numbers import NEVER
from ..emit.places import Cell
from ..emit.state import State
from .probe import Log, Probe, ProbeCode
from .routes import Loop, Move, Repeat, Steps, cycles_of
from .snapshots import Snapshot, Snapshots


@dataclass(frozen=True)
class Proof:
    loop: Loop
    periods: int
    """How many periods go the same way, the first included."""
    tail: int
    """In a route without jumps, for how many cycles the period after those still goes that way."""


class _Refuted(Exception):
    """The two periods do not go the same way, or too few more would."""


@dataclass
class _Evidence:
    """What has been seen in a part of the route."""

    changes: "hashlib._Hash | None" = None
    """A digest of how much each margin grew from the first period to the second, if that is wanted."""
    multiplies: bool = False
    """A factor of some product grows."""


@dataclass
class _Replay:
    """One of the two periods, and how far the proof has got in it."""

    probe: Probe
    at: Snapshot = field(init=False)
    cycle: int = 0


class Prover:
    def __init__(
        self, code: ProbeCode, state: State, snapshots: Snapshots, cycle: Cell, is_cancelled: Callable[[], bool]
    ) -> None:
        self._state, self._snapshots, self._cycle, self._is_cancelled = state, snapshots, cycle, is_cancelled
        self._replays = _Replay(Probe(code, state)), _Replay(Probe(code, state))
        self._periods, self._parting_cycle = NEVER, 0
        self._least_periods = 0
        self.stepped = 0
        """The cycles that the last proof ran on the probe, whether or not it succeeded."""

    def prove(self, start: Snapshot, route: Sequence[Move], least_periods: int) -> Proof | None:
        """`route` has led from `start` to the present state, which stays as it is."""
        snapshots, now, end = self._snapshots, self._state[self._cycle], self._snapshots.take()
        first, second = self._replays
        first.at, first.cycle, second.at, second.cycle = start, now - cycles_of(route), end, now
        self._periods, self._least_periods, self.stepped, evidence = NEVER, least_periods, 0, _Evidence()
        if not (slope := snapshots.slope(start, end)):
            return None
        try:
            self._follow(route, evidence)
        except _Refuted:
            return None
        finally:
            snapshots.restore(end)
        if first.at != end or snapshots.slope(end, second.at) != slope:
            return None
        tallies = zip(*map(snapshots.tallies, (start, end, second.at)), strict=True)
        loop = Loop(tuple(route), slope, [old - 2 * new + newest for old, new, newest in tallies], evidence.multiplies)
        is_flat = all(isinstance(move, Steps) for move in route)
        return Proof(loop, self._periods, self._parting_cycle - (now - loop.cycles) if is_flat else 0)

    def _follow(self, route: Sequence[Move], evidence: _Evidence) -> None:
        for move in route:
            if isinstance(move, Steps):
                self._step(move.cycles, evidence)
            else:
                self._repeat(move, evidence)

    def _repeat(self, repeat: Repeat, evidence: _Evidence) -> None:
        """Takes both replays through an inner loop, which has been proved only for the first of them.

        What is linear in the counts of both loops holds everywhere if it does at the four corners, so the inner loop's
        first and last periods are enough.
        """
        loop, starts = repeat.loop, [replay.at for replay in self._replays]
        first = self._inner_period(loop)
        for replay, start in zip(self._replays, starts, strict=True):
            replay.at = loop.after(self._snapshots, start, replay.at, repeat.periods - 1)
            replay.cycle += loop.cycles * (repeat.periods - 2)
        last = self._inner_period(loop)
        assert first.changes and last.changes
        if first.changes.digest() != last.changes.digest() or (
            loop.multiplies and (first.multiplies or last.multiplies)
        ):
            raise _Refuted
        evidence.multiplies |= loop.multiplies or first.multiplies or last.multiplies
        if evidence.changes:
            evidence.changes.update(first.changes.digest())

    def _inner_period(self, loop: Loop) -> _Evidence:
        starts, evidence = [replay.at for replay in self._replays], _Evidence(hashlib.sha256())
        self._follow(loop.route, evidence)
        for replay, start in zip(self._replays, starts, strict=True):
            if self._snapshots.slope(start, replay.at) != loop.slope:
                raise _Refuted
        return evidence

    def _step(self, cycles: int, evidence: _Evidence) -> None:
        first, second = self._replays
        end, apart = first.cycle + cycles, second.cycle - first.cycle
        while (began := first.cycle) < end:
            logs = self._run(first, end), self._run(second, end + apart)
            if second.cycle - first.cycle != apart:
                raise _Refuted
            self._check_factors(*logs, evidence)
            self._check_margins(*logs, began, evidence)

    def _run(self, replay: _Replay, until: int) -> Log:
        self._snapshots.restore(replay.at)
        log = replay.probe.run(until)
        if log is None or self._is_cancelled():
            raise _Refuted
        self.stepped += len(log.cycles)
        replay.at, replay.cycle = self._snapshots.take(), self._state[self._cycle]
        return log

    def _check_factors(self, first: Log, second: Log, evidence: _Evidence) -> None:
        if len(first.factors) != len(second.factors):
            raise _Refuted
        grows = first.factors != second.factors
        if grows.any():
            if (grows[0::2] & grows[1::2]).any():
                raise _Refuted
            evidence.multiplies = True

    def _check_margins(self, first: Log, second: Log, began: int, evidence: _Evidence) -> None:
        if len(first.margins) != len(second.margins):
            raise _Refuted
        changed = np.flatnonzero(first.margins != second.margins)
        before, after = first.margins[changed], second.margins[changed]
        if evidence.changes:
            evidence.changes.update(np.concatenate([[len(changed)], changed, after - before]).data)
        if ((before ^ after) < 0).any():
            raise _Refuted
        # Inverting a negative margin gives its distance from the last value of its sign.
        room = before ^ (before >> 63)
        loss = room - (after ^ (after >> 63))
        shrinking = np.flatnonzero(loss > 0)
        if not len(shrinking):
            return
        lasts = room[shrinking] // loss[shrinking]
        soonest = int(lasts.argmin())
        if (periods := int(lasts[soonest]) + 1) < self._periods:
            if periods < self._least_periods:
                raise _Refuted
            stepped = int(np.searchsorted(first.margin_counts, changed[shrinking[soonest]], side="right"))
            self._periods, self._parting_cycle = periods, int(first.cycles[stepped - 1]) if stepped else began
