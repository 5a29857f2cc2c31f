"""The events of a record, as the numbered nodes of a graph."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stallscope.design.statements import Read, Write
from stallscope.schedule.pipeline import Pipeline, Station
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.windows import Window

from .paths import Nodes, Times

NONE = -1
"""For a node that is not in the record."""


class Stop(NamedTuple):
    """A station, with where it is."""

    unit: int
    pipeline: Pipeline
    number: int

    @property
    def station(self) -> Station:
        return self.pipeline.stations[self.number]


class Series:
    """Nodes in groups, each in the order of time. The nth of a group is found, if some window holds it."""

    def __init__(self, nodes: Nodes, groups: Nodes, windows: Nodes, earlier: Times) -> None:
        """`earlier` tells for each group and window how many came before that window."""
        self.nodes, self.groups, self._windows, self._width = nodes, groups, windows, earlier.shape[1]
        self._parts = groups * self._width + windows
        self._sizes = np.bincount(self._parts, minlength=earlier.size).astype(np.int32)
        self._starts, self._earlier = np.cumsum(self._sizes, dtype=np.int32) - self._sizes, earlier.ravel()
        self._places = np.arange(len(nodes), dtype=np.int32) - self._starts[self._parts]

    @cached_property
    def numbers(self) -> Times:
        """Of each node in its group, counted from the start of the run."""
        return np.asarray(self._earlier[self._parts] + self._places)

    def before(self, distances: Times | int, *, of: "Series | None" = None, step: int = 0) -> Nodes:
        """For each node, the one whose number is less by its group's distance: in this series or `of` another, and in
        its own group or the one `step` further on."""
        of, groups = of or self, len(self._earlier) // self._width
        parts = np.clip(np.arange(len(self._earlier)) + step * self._width, 0, len(self._earlier) - 1)
        shifts = self._earlier - of._earlier[parts] - np.repeat(np.broadcast_to(distances, groups), self._width)
        places = self._places + np.clip(shifts, -(1 << 30), 1 << 30).astype(np.int32)[self._parts]
        is_there = (places >= 0) & (places < of._sizes[parts][self._parts])
        places += of._starts[parts][self._parts]
        return np.where(is_there, of.nodes.take(places, mode="clip"), NONE) if len(of.nodes) else places * 0 + NONE


class Events:
    """First come the *departures* from stations, then the *transfers* of sites and ports, then the launches, each row
    by row. Last, for each departure, comes the cycle in which its step was first *offered* there."""

    def __init__(self, schedule: Schedule, windows: Sequence[Window]) -> None:
        self.schedule, self.windows = schedule, windows
        units, channels = list(enumerate(schedule.units)), list(enumerate(schedule.channels))
        self.stops = [
            Stop(at, each, n) for at, unit in units for each in unit.pipelines for n in range(len(each.stations))
        ]
        homes = {(stop.unit, site): row for row, stop in enumerate(self.stops) for site in stop.station.sites}
        numbers = {plan.channel: at for at, plan in channels}
        sites = [each.site for each in schedule.sites]
        ports = [2 * at for at, plan in channels if plan.writer is None]
        ports += [2 * at + 1 for at, plan in channels if plan.reader is None]
        ends = [2 * numbers[s.channel] + isinstance(s, Read) if isinstance(s, Read | Write) else NONE for s in sites]
        self.first_launch_row = len(self.stops) + len(sites) + len(ports)
        self.ends_of_rows = self.table([NONE] * len(self.stops), ends, ports)
        """Twice the number of the row's channel, and one more if it reads."""
        self.stops_of_rows = self.table(range(len(self.stops)), (homes[s.unit, s.site] for s in schedule.sites))
        users = ((plan.reader, plan.writer)[end % 2] or 0 for end in ports for plan in [schedule.channels[end // 2]])
        self.units_of_rows = self.table(
            (stop.unit for stop in self.stops), (site.unit for site in schedule.sites), users, range(len(units))
        )
        """A port counts as part of the unit that uses it."""

        log = np.concatenate([each.log for each in windows]) if len(windows) > 1 else windows[0].log
        # NumPy sorts short integers by radix.
        self._order = np.argsort(log[:, 1].astype(np.min_scalar_type(len(self.units_of_rows))), kind="stable")
        self._log, self.count = log, len(log)
        sizes = np.bincount(log[:, 1], minlength=len(self.units_of_rows))
        self.rows = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        self.firsts = np.concatenate([[0], np.cumsum(sizes)])
        """The first node of each row, and the number of all."""
        self.departures = int(self.firsts[len(self.stops)])
        self.transfers = np.arange(self.departures, self.firsts[self.first_launch_row], dtype=np.int32)
        self.nodes = self.count + self.departures
        self.cycles: Times = log[:, 0][self._order]
        self._starts = np.array([each.start for each in windows])
        self.window_numbers = self.window_at(self.cycles)
        self._counts = np.array([each.counts for each in windows]).T
        self.ticks = np.cumsum(np.diff(log[:, 0], prepend=-1) > 0, dtype=np.int32)[self._order]
        """The ranks of the cycles, which leave room in a key for a row."""

    def table(self, *parts: Iterable[Any]) -> Nodes:
        """An item for each row. Those after the parts get `NONE`."""
        items = [item for part in parts for item in part]
        return np.array(items + [NONE] * (self.first_launch_row + len(self.schedule.units) - len(items)), np.int32)

    def window_at(self, cycles: Times) -> Nodes:
        if len(self.windows) == 1:
            return np.zeros(len(cycles), np.int32)
        return (np.searchsorted(self._starts, cycles, "right") - 1).astype(np.int32)

    def offers(self, departures: Nodes) -> Nodes:
        return np.where(departures == NONE, NONE, departures + self.count)

    def without_offers(self, nodes: Nodes) -> Nodes:
        """The departure for each offer, and any other node as it is."""
        return np.where(nodes >= self.count, nodes - self.count, nodes)

    @cached_property
    def steps(self) -> Series:
        """The departures, by station."""
        nodes = np.arange(self.departures, dtype=np.int32)
        return Series(
            nodes, self.rows[: len(nodes)], self.window_numbers[: len(nodes)], self._counts[: len(self.stops)]
        )

    @cached_property
    def words(self) -> tuple[Series, Series]:
        """The writes and the reads, by channel."""
        return self._words(reads=False), self._words(reads=True)

    def _words(self, *, reads: bool) -> Series:
        is_wanted = (self.ends_of_rows != NONE) & (self.ends_of_rows % 2 == reads)
        channels = self.ends_of_rows // 2
        earlier = np.zeros((len(self.schedule.channels), len(self.windows)), np.int64)
        np.add.at(earlier, channels[is_wanted], self._counts[is_wanted])
        nodes = self.transfers[is_wanted[self.rows[self.transfers]]]
        nodes = nodes[np.argsort(keys(channels[self.rows[nodes]], self.ticks[nodes]), kind="stable")]
        return Series(nodes, channels[self.rows[nodes]], self.window_numbers[nodes], earlier)

    @cached_property
    def steps_of_nodes(self) -> Nodes:
        """For each departure itself, and for each transfer the departure of the step that made it."""
        stops = self.stops_of_rows[self.rows[self.transfers]]
        found = np.searchsorted(self._keys[: self.departures], keys(stops, self.ticks[self.transfers])).astype(np.int32)
        is_there = (stops != NONE) & (found < self.firsts[stops + 1])
        is_there &= self.window_numbers.take(found, mode="clip") == self.window_numbers[self.transfers]
        steps = np.full(self.count, NONE, np.int32)
        steps[: self.departures], steps[self.transfers] = self.steps.nodes, np.where(is_there, found, NONE)
        return steps

    @cached_property
    def waits(self) -> Times:
        """For each transfer of a blocking site, the cycles that it stalled. For that of any other, it is above 0 if the
        site has tried in vain since the one before."""
        totals = self._log[:, 2][self._order]
        before = np.roll(totals, 1)
        firsts = np.flatnonzero(np.diff(keys(self.rows, self.window_numbers), prepend=-1))
        before[firsts] = np.array([each.waits for each in self.windows])[self.window_numbers[firsts], self.rows[firsts]]
        is_site = (self.stops_of_rows[self.rows] != NONE) & (self.rows >= len(self.stops))
        return np.where(is_site, totals - before, 0)

    def ticks_before(self, cycles: Times) -> Times:
        """The tick of the last event before each cycle."""
        return np.searchsorted(self._distinct_cycles, cycles)

    def latest(self, rows: Nodes, ticks: Times | Nodes) -> Nodes:
        """For each row, its last event up to a tick, in any window."""
        found = np.searchsorted(self._keys, keys(rows, ticks), "right") - 1
        return np.where(found >= self.firsts[rows], found, NONE).astype(np.int32)

    def latest_among(self, nodes: Nodes, groups: Nodes, wanted: Nodes, ticks: Times | Nodes) -> Nodes:
        """The same for some events in groups, of which those `wanted` are searched."""
        if not len(nodes):
            return np.full(len(wanted), NONE, np.int32)
        order = np.argsort(own := keys(groups, self.ticks[nodes]), kind="stable")
        places = np.searchsorted(own[order], keys(wanted, ticks), "right") - 1
        return np.where((places >= 0) & (groups[order[places]] == wanted), nodes[order[places]], NONE)

    @cached_property
    def _keys(self) -> Times:
        return keys(self.rows, self.ticks)

    @cached_property
    def _distinct_cycles(self) -> Times:
        cycles: Times = self._log[:, 0]
        return np.asarray(cycles[np.diff(cycles, prepend=-1) > 0])


def keys(groups: NDArray[Any], within: NDArray[Any]) -> Times:
    return np.asarray((groups.astype(np.int64) << 32) + within)
