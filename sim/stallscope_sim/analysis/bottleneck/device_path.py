"""The critical path within the device, and how much shorter it would be if some waits were."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from stallscope.schedule.graphs import cycle_labels
from stallscope_sim.analysis.events.events import NONE
from stallscope_sim.analysis.events.observed import Observed
from stallscope_sim.analysis.events.paths import Nodes, Times, last_edges, lengthen, trace
from stallscope_sim.analysis.events.waits import Reason

_MOST_FOLLOWED, _MOST_PASSES = 256, 64
_ENDS_TOGETHER, _UNEVEN = 0.01, 1.25
_PACES = Reason.II, Reason.OLDER_STEP, Reason.RATE, Reason.BANK
_Ends = Sequence[tuple[int, int]]
"""Units, each with a cycle in which it ends."""


@dataclass
class _Piece:
    """A part of the path, within one window."""

    ends: Sequence[int]
    """The node at which it ends, and those that would have to come sooner too."""
    spare: Sequence[int]
    """By how much each of them already does."""
    middles: Sequence[int] = ()
    """For a steady state, an event of each one's row in mid-window. Only the gain since then comes again and again,
    and not that from filling or emptying a channel once."""
    weight: float = 0
    """How often it counts, as it may stand for cycles that were not recorded."""


class DevicePath:
    def __init__(self, observed: Observed, launched: Callable[[int, int], int], awaited: NDArray[np.bool_]) -> None:
        """`launched` gives a unit's last launch before a cycle, or -1. The run waits for the `awaited` rows."""
        self._observed, self._events, self._launched, self._awaited = observed, observed.events, launched, awaited
        self._pieces: dict[tuple[int, ...], _Piece] = {}
        self._scratch = np.empty(self._events.nodes, np.int32)
        self._root, self._last = cache(self._find_root), cache(self._find_last)
        self.as_run = Timing(self, observed.edges.weights)
        self._followed = 0

    def follow(self, unit: int, end: int, rivals: _Ends) -> tuple[int, int] | None:
        """Adds the path that leads to a unit's end, and gives the unit and the cycle of the launch that it starts with.

        `rivals` are the other units that end about then, with their cycles.
        """
        events, now, row = self._events, end, NONE
        span = end - max(self._launched(unit, end), 0)
        apart = [other for other, cycle in rivals if end - cycle <= _ENDS_TOGETHER * span]
        others = tuple(
            {self._islands[each]: each for each in apart if self._islands[each] != self._islands[unit]}.values()
        )
        self._followed += 1
        while now > 0:
            number = int(events.window_at(np.array([now - 1]))[0])
            window, began = events.windows[number], self._launched(unit, now)
            if began >= window.end or (began >= window.start and self._followed > _MOST_FOLLOWED):
                return self._like_an_earlier_launch(number, unit, now, rivals if now == end else ())
            if now > window.end:
                unit, row = self._repeat(number, unit, row, window.end, now - window.end, others)
                now = window.end
            if now == end and (node := self._last_of(number, unit, NONE, now, self._awaited)) != NONE:
                self._add_end(node, [(each, max(at, now)) for each, at in rivals], 1)
            elif (node := self._last(number, unit, row, now)) != NONE:
                self._add(number, [node], others, 1)
            elif began >= window.start:
                return unit, began
            if node != NONE:
                row = int(events.rows[root := self._root(node)])
                unit = int(events.units_of_rows[row])
                if row >= events.first_launch_row:
                    return unit, int(events.cycles[root])
            now = window.start
        return None

    def _like_an_earlier_launch(self, number: int, unit: int, now: int, rivals: _Ends) -> tuple[int, int]:
        """The last whole launch in a window stands for this one."""
        events, began = self._events, self._launched(unit, now)
        for earlier in (*range(number, -1, -1), *range(number + 1, len(events.windows))):
            end = events.windows[earlier].end
            for until in (self._launched(unit, end), end):
                if (node := self._last(earlier, unit, NONE, until, 0)) == NONE:
                    continue
                root, ended = self._root(node), int(events.cycles[node])
                if self._launched(first := int(events.units_of_rows[events.rows[root]]), now) > began:
                    unit, began = first, self._launched(first, now)
                weight = (now - began) / max(ended - int(events.cycles[root]), 1)
                self._add_end(node, [(each, ended + 1 + max(at - now, 0)) for each, at in rivals], weight)
                return unit, began
        return unit, began

    def _add_end(self, node: int, rivals: _Ends, weight: float) -> None:
        """A piece that ends with a launch, or with the run."""
        events = self._events
        if (node,) not in self._pieces:
            lasts = (self._last_of(events.window_numbers[node], unit, NONE, at, self._awaited) for unit, at in rivals)
            nodes = [node, *(each for each in lasts if each != NONE)]
            self._pieces[node,] = _Piece(nodes, np.maximum(events.cycles[node] - events.cycles[nodes], 0).tolist())
        self._pieces[node,].weight += weight

    def _repeat(
        self, number: int, unit: int, row: int, until: int, cycles: float, others: tuple[int, ...]
    ) -> tuple[int, int]:
        """Takes a window for so many more cycles. Each pass through it goes on from where the last came out."""
        events, seen, first, tried = self._events, set[int](), NONE, NONE
        while cycles > 0 and (node := self._last(number, unit, row, until)) != NONE:
            root = self._root(node)
            length = max(int(events.cycles[node] - events.cycles[root]), 1)
            is_last = node in seen or len(seen) >= _MOST_PASSES or events.rows[root] >= events.first_launch_row
            weight = min(cycles / length, self._most_repeats(number, node) if is_last else 1)
            # Where the first pass came as far, a tie on its way would hold the run back too.
            first = node if first == NONE else first
            is_joined = events.units_of_rows[events.rows[self._root(first)]] == events.units_of_rows[events.rows[root]]
            self._add(number, list(dict.fromkeys([node, first if is_joined else node])), others, weight)
            cycles -= weight * length
            if is_last and (cycles < length or (slowest := self._slowest_row(number, unit)) in (NONE, tried)):
                break
            seen.add(node)
            # If its row did not keep that up, the design was filling or draining, and the window shows no way on.
            row, tried = (slowest, slowest) if is_last else (int(events.rows[root]), tried)
            unit = int(events.units_of_rows[row])
        return unit, row

    def _slowest_row(self, number: int, unit: int) -> int:
        """Of those that are joined to a unit, the one that waits longest in a window for its own pace."""
        events, edges = self._events, self._observed.edges
        own = np.flatnonzero(np.isin(edges.reasons, _PACES) & (self.as_run.tight > 0))
        nodes = events.without_offers(edges.targets[own])
        rows = events.rows[nodes]
        is_near = np.array(self._islands)[events.units_of_rows[rows]] == self._islands[unit]
        cycles = np.bincount(rows, edges.weights[own] * (is_near & (events.window_numbers[nodes] == number)), 1)
        return int(cycles.argmax()) if cycles.any() else NONE

    def _most_repeats(self, number: int, node: int) -> float:
        """About how often an event's row did again, up to the next window, what it had done in this one."""
        events, row = self._events, self._events.rows[node]
        if number + 1 == len(events.windows) or self._followed > 1:  # Launches share a window in unknown parts.
            return math.inf
        within = np.count_nonzero(events.window_numbers[events.firsts[row] : events.firsts[row + 1]] == number)
        return float(_UNEVEN * (events.windows[number + 1].counts[row] - events.windows[number].counts[row]) / within)

    def _add(self, number: int, ends: Sequence[int], others: tuple[int, ...], weight: float) -> None:
        events, window = self._events, self._events.windows[number]
        lasts = (self._last(number, unit, NONE, window.end) for unit in others)
        nodes = [*ends, *(each for each in lasts if each != NONE)]
        key = (weight > 1, *nodes)
        if key not in self._pieces:
            piece = self._pieces[key] = _Piece(nodes, [0] * len(nodes))
            middles = events.latest(events.rows[nodes], events.ticks_before((events.cycles[nodes] + window.start) // 2))
            is_steady = (weight > 1 or window.start) and events.rows[self._root(nodes[0])] < events.first_launch_row
            if is_steady and (middles != NONE).all() and (events.window_numbers[middles] == number).all():
                piece.middles = middles.tolist()
        self._pieces[key].weight += weight

    def _find_last(self, number: int, unit: int, row: int, until: int, reach: int | None = None) -> int:
        """The last event of a row, or of its unit, or of the nearest unit: the first that is busy late in a window."""
        events, fallback = self._events, NONE
        middle = (events.windows[number].start + until) / 2
        is_event = np.arange(len(events.units_of_rows)) < events.first_launch_row
        units = [unit]
        for at, each in enumerate(units):
            for node in (
                self._last_of(number, each, own, until, is_event) for own in dict.fromkeys((NONE if at else row, NONE))
            ):
                if node != NONE and events.cycles[node] >= middle:
                    return node
                fallback = node if fallback == NONE else fallback
            if reach is None and len(units) < _MOST_FOLLOWED:
                units += [other for other in self._neighbours[each] if other not in units]
        return fallback

    def _last_of(self, number: int, unit: int, row: int, until: int, among: NDArray[np.bool_]) -> int:
        events = self._events
        rows = self._rows[unit][among[self._rows[unit]]] if row == NONE else np.array([row], np.int32)
        nodes = events.latest(rows, events.ticks_before(np.array([until])))
        nodes = nodes[nodes != NONE]
        nodes = nodes[events.window_numbers[nodes] == number]
        return int(nodes[events.cycles[nodes].argmax()]) if len(nodes) else NONE

    def _find_root(self, node: int) -> int:
        path = self.as_run.trace(node)
        root = self._observed.edges.sources[path[-1]] if len(path) else node
        return int(self._events.without_offers(np.array(root)))

    @cached_property
    def _rows(self) -> list[Nodes]:
        units = self._events.units_of_rows
        return np.split(np.argsort(units, kind="stable").astype(np.int32), np.cumsum(np.bincount(units))[:-1])

    @cached_property
    def _neighbours(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for plan in self._events.schedule.channels:
            if plan.reader is not None and plan.writer is not None:
                found[plan.reader].append(plan.writer)
                found[plan.writer].append(plan.reader)
        return found

    @cached_property
    def _islands(self) -> list[int]:
        pairs = [(unit, other) for unit, others in self._neighbours.items() for other in others]
        return cycle_labels(len(self._events.schedule.units), pairs)


class Timing:
    """The events' cycles under some weights."""

    def __init__(self, path: DevicePath, weights: Times) -> None:
        self._path, self._edges, self.weights = path, path._observed.edges, weights
        self._cycles = path._observed.given.copy()
        lengthen(self._cycles, self._edges.sources, self._edges.targets, weights)

    def trace(self, node: int) -> Nodes:
        return trace(node, self._last_edges, self._edges.sources, self._path._scratch)

    @cached_property
    def gain(self) -> float:
        """The cycles by which the run would be shorter."""
        return sum(piece.weight * int(self._gains(piece).min()) for piece in self._path._pieces.values())

    @cached_property
    def uses(self) -> tuple[Nodes, NDArray[np.float64]]:
        """The edges of the critical path, and how often each counts."""
        pieces = self._path._pieces.values()
        paths = [self.trace(piece.ends[int(self._gains(piece).argmin())]).copy() for piece in pieces]
        weights = np.repeat([piece.weight for piece in pieces], [len(each) for each in paths])
        return np.concatenate([np.empty(0, np.int32), *paths]), weights

    @cached_property
    def tight(self) -> NDArray[np.float64]:
        """1 for each edge that sets the cycle of an event, and 0 for the others."""
        cycles, edges = self._cycles, self._edges
        return np.where(cycles[edges.sources] + self.weights == cycles[edges.targets], 1.0, 0.0)

    def _gains(self, piece: _Piece) -> Times:
        before = self._path.as_run._cycles
        gains: Times = before[piece.ends] - self._cycles[piece.ends] + piece.spare
        if piece.middles:
            return np.minimum(gains, 2 * (gains - before[piece.middles] + self._cycles[piece.middles]))
        return gains

    @cached_property
    def _last_edges(self) -> Nodes:
        return last_edges(self._cycles, self._edges.sources, self._edges.targets, self.weights, self._edges.reasons)
