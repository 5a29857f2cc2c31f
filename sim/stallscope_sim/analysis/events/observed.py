"""One run's own graph, in which an edge explains the cycle of every event.

Where the schedule's figures do not, the record has the weight: a site's stall is its bank's or its link's, and any
other wait ended with the last event that could have released it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stallscope.design.processes import Internal, InternalChannel, channels_of
from stallscope.design.statements import Read
from stallscope.schedule.actions import Flush, is_blocking

from .events import NONE, Events, keys
from .paths import UNREACHED, Nodes, Times, edge_order
from .waits import Reason, Waits, for_room, waits, within_channels, within_pipelines

_Mask = NDArray[np.bool_]


class Edges(NamedTuple):
    sources: Nodes
    targets: Nodes
    weights: Times
    reasons: NDArray[np.int8]
    parts: Nodes

    @classmethod
    def of(cls, batches: list[Waits]) -> "Edges":
        sources, targets, weights, parts = (np.concatenate(column) for column in list(zip(*batches, strict=True))[1:])
        reasons = np.repeat(np.array([each.reason for each in batches], np.int8), [len(each.parts) for each in batches])
        return cls(sources, targets, weights, reasons, parts)


class Observed:
    def __init__(self, events: Events) -> None:
        self.events, schedule = events, events.schedule
        before_sites = [0] * len(events.stops)
        self._blocks = events.table(before_sites, (is_blocking(each.site) for each in schedule.sites))[events.rows] > 0
        self._stalls = np.where(self._blocks, events.waits, 0)
        self.cycles = self._cycles()
        """Of each node."""
        stated = [*within_pipelines(events), *within_channels(events), for_room(events)]
        # An offer is only known to come no later than its step's first access.
        stated = [each._replace(weights=np.minimum(each.weights, self._between(*each[1:3]))) for each in stated]
        edges = self._stated = Edges.of(stated)
        self._bounds = np.full(events.nodes, UNREACHED)
        np.maximum.at(self._bounds, edges.targets, self.cycles[edges.sources] + edges.weights)
        self._is_open = self._bounds < self.cycles
        """No edge explains it yet."""
        self._is_open[events.firsts[events.first_launch_row] : events.count] = False

        edges = Edges.of([*stated, *self._stalls_on_banks(), self._stalls_on_links(), *self._within_units()])
        order = edge_order(events.nodes, edges.sources, edges.targets)
        self.edges = Edges._make(column[order] for column in edges)
        """In order."""
        self._is_open[events.firsts[events.first_launch_row] : events.count] = True
        self.given = np.where(self._is_open, self.cycles, UNREACHED)
        """The cycles of launches, and of events that waited for something before their window."""
        # A port's word may wait for nothing but room. With that relieved, the words after it must still be reached.
        ports = events.transfers[events.stops_of_rows[events.rows[events.transfers]] == NONE]
        starts = np.array([each.start for each in events.windows])[events.window_numbers[ports]]
        self.given[ports] = np.maximum(self.given[ports], starts)
        is_idle, is_vain = self._steps_without_transfers()
        own = self.edges.reasons < Reason.DATA
        self.edges.weights[is_vain[self.edges.targets] & own] = 0
        self.into_idle_steps = is_idle[self.edges.targets] & own
        """The edges that lead to a step that moves nothing."""

    def _between(self, sources: Nodes, targets: Nodes) -> Times:
        return self.cycles[targets] - self.cycles[sources]

    def _cycles(self) -> Times:
        events = self.events
        offered, steps = events.cycles[: events.departures].copy(), events.steps_of_nodes[events.transfers]
        attempts = (events.cycles - self._stalls)[events.transfers]
        np.minimum.at(offered, steps[steps != NONE], attempts[steps != NONE])
        starts = np.array([each.start for each in events.windows])[events.window_numbers[: events.departures]]
        previous = events.steps.before(1)
        offered = np.maximum(offered, np.where(previous == NONE, starts, events.cycles[previous] + 1))
        return np.concatenate([events.cycles, offered])

    def _explained(self, reason: Reason, sources: Nodes, nodes: Nodes, parts: Nodes) -> Waits:
        found = waits(reason, sources, nodes, self._between(sources, nodes), parts)
        self._is_open[found.targets] = False
        return found

    def _open_transfers(self, rows: _Mask) -> Nodes:
        transfers = self.events.transfers
        return transfers[self._is_open[transfers] & rows[self.events.rows[transfers]]]

    def _stalls_on_banks(self) -> Iterator[Waits]:
        events = self.events
        nodes = self._open_transfers((events.ends_of_rows == NONE) & (events.stops_of_rows != NONE))
        nodes = nodes[self._stalls[nodes] > 0]
        offers = events.offers(events.steps_of_nodes[nodes])
        yield self._explained(Reason.BANK, offers, nodes, events.rows[nodes] - len(events.stops))

    def _stalls_on_links(self) -> Waits:
        """A link's credit has run out, or what is outside a port is not ready."""
        events, ends = self.events, self.events.ends_of_rows
        is_port = (ends != NONE) & (events.stops_of_rows == NONE)
        is_slow = np.array([*(plan.rate < 1 or bool(plan.ready) for plan in events.schedule.channels), False])[
            ends // 2
        ]
        nodes = self._open_transfers(is_port | (is_slow & (ends % 2 == 0)))
        nodes = nodes[is_port[events.rows[nodes]] | (self._stalls[nodes] > 0)]
        rows = events.rows[nodes]
        follows = (nodes > events.firsts[rows]) & (events.window_numbers[nodes - 1] == events.window_numbers[nodes])
        sources = np.where(
            is_port[rows], np.where(follows, nodes - 1, NONE), events.offers(events.steps_of_nodes[nodes])
        )
        return self._explained(Reason.RATE, sources, nodes, ends[rows] // 2)

    def _within_units(self) -> Iterator[Waits]:
        events, stated = self.events, self._stated
        nodes = np.flatnonzero(self._is_open & ~self._is_cut_off()).astype(np.int32)
        stops = events.stops_of_rows[events.rows[events.without_offers(nodes)]]
        nodes, stops = nodes[stops != NONE], stops[stops != NONE]
        latest = np.full(events.nodes, NONE, np.int32)
        is_latest = self._is_open[stated.targets] & (stated.reasons != Reason.ROOM)
        is_latest[is_latest] = (self.cycles[stated.sources] + stated.weights == self._bounds[stated.targets])[is_latest]
        latest[stated.targets[is_latest]] = stated.sources[is_latest]

        sources, reasons, parts = latest[nodes], *self._reasons_of_last_resort(stops)
        freed = self._bounds[nodes]
        for reason, found, cycles in (*self._releases(nodes, stops), self._thaws(nodes, stops)):
            windows = events.window_numbers[found] == events.window_numbers[events.without_offers(nodes)]
            is_later = (found != NONE) & windows & (cycles > freed)
            freed = np.where(is_later, cycles, freed)
            sources, reasons, parts = (
                np.where(is_later, *pair)
                for pair in zip((found, reason, stops), (sources, reasons, parts), strict=True)
            )
        for reason in np.unique(reasons):
            own = reasons == reason
            yield self._explained(Reason(reason), sources[own], nodes[own], parts[own])

    def _is_cut_off(self) -> _Mask:
        """The nodes whose step or word set out before their window."""
        events, (writes, reads) = self.events, self.events.words
        is_cut_off = np.zeros(events.nodes, bool)
        is_first = events.table(stop.number for stop in events.stops)[events.steps.groups] == 0
        is_cut_off[events.count :] = (events.steps.before(0, step=-1) == NONE) & ~is_first
        is_cut_off[events.transfers] = events.steps_of_nodes[events.transfers] == NONE
        is_cut_off[reads.nodes] |= reads.before(0, of=writes) == NONE
        return is_cut_off

    def _reasons_of_last_resort(self, stops: Nodes) -> tuple[Nodes, Nodes]:
        """The model passes over the steps of an empty loop, and no count shows a store that is flushed."""
        events = self.events
        numbers = {(each.unit, each.site): number for number, each in enumerate(events.schedule.sites)}
        found = []
        for row, stop in enumerate(events.stops):
            if stop.pipeline.empty_loop:
                found.append((Reason.II if stop.pipeline.ii > 1 else Reason.STEP, row))
            else:
                stores = (numbers[stop.unit, site.store] for site in stop.station.sites if isinstance(site, Flush))
                found.append(next(((Reason.BANK, store) for store in stores), (Reason.OLDER_STEP, row)))
        reasons, parts = np.array(found, np.int32).reshape(-1, 2)[stops].T
        return reasons, parts

    def _releases(self, nodes: Nodes, stops: Nodes) -> Iterator[tuple[Nodes, Nodes, Times]]:
        """For each thing that may have held the nodes up: the reason, its last event, and when that let them go."""
        options = self._releasing_rows()
        for turn in range(max((len(options[stop]) for stop in np.unique(stops)), default=0)):
            table = np.array([each[min(turn, len(each) - 1)] if each else (0, 0, 0) for each in options], np.int32)
            reasons, rows, delays = table[stops].T
            found = self.events.latest(rows, self.events.ticks_before(self.cycles[nodes] - delays + 1))
            yield reasons, np.where(reasons, found, NONE), self.cycles[found] + delays

    def _releasing_rows(self) -> list[list[tuple[Reason, int, int]]]:
        """For each station: the rows whose events may let it go on, each with a reason and a delay."""
        events = self.events
        rows = {(each.unit, each.site): len(events.stops) + at for at, each in enumerate(events.schedule.sites)}
        sharing: defaultdict[tuple[int, InternalChannel], list[int]] = defaultdict(list)
        options: list[dict[tuple[Reason, int, int], None]] = [{} for _ in events.stops]
        for row, stop in enumerate(events.stops):
            for channel in (c for site in stop.station.sites if isinstance(site, Internal) for c in channels_of(site)):
                sharing[stop.unit, channel].append(row)
            if stop.number:
                continue
            for each in stop.pipeline.interlocks:
                releasing = row + each.released_at, rows.get((stop.unit, each.released_by), row + each.released_at)  # type: ignore[arg-type]
                options[row + each.waits_at] |= {(Reason.OLDER_STEP, at, max(each.delay, 1)): None for at in releasing}
            options[row][Reason.LAUNCH, events.first_launch_row + stop.unit, 1] = None
        for ends in sharing.values():
            for row in ends:
                options[row] |= {(Reason.OTHER_PROCESS, other, 1): None for other in ends if other != row}
        for row, stop in enumerate(events.stops):
            if not stop.number:
                options[row][Reason.DRAIN, row + len(stop.pipeline.stations) - 1, 1] = None
        return [list(each) for each in options]

    def _thaws(self, nodes: Nodes, stops: Nodes) -> tuple[Nodes, Nodes, Times]:
        """A pipeline that stalls as a whole goes on with the transfer that it has waited for."""
        events = self.events
        heads = events.table(row - s.number if s.pipeline.stalls_whole else NONE for row, s in enumerate(events.stops))
        stalled = events.transfers[((self._stalls > 0) & ~self._is_open[: events.count])[events.transfers]]
        groups = heads[events.stops_of_rows[events.rows[stalled]]]
        # Where a channel answers within the cycle, an edge within that cycle could close a ring.
        at_once = all(plan.is_registered for plan in events.schedule.channels)
        ticks = events.ticks_before(self.cycles[nodes] + at_once)
        found = events.latest_among(stalled[groups != NONE], groups[groups != NONE], heads[stops], ticks)
        # A step in flight arrives late by the length of the stall, however long ago that ended.
        is_in_flight = (
            self.cycles[found] + events.table(s.pipeline.latency + s.pipeline.ii for s in events.stops)[stops]
        )
        return np.full_like(stops, Reason.LATENCY), found, np.minimum(is_in_flight, self.cycles[nodes])

    def _steps_without_transfers(self) -> tuple[_Mask, _Mask]:
        """The offers of such steps, and those of them that are only a poll's wait for its next word."""
        events, steps = self.events, self.events.steps
        heads = events.table(row - stop.number for row, stop in enumerate(events.stops))[steps.groups]
        windows = events.window_numbers[: events.departures]
        first = np.array([each.counts for each in events.windows])[windows, heads]
        own = keys(heads * len(events.windows) + windows, steps.numbers - first + (1 << 30))
        transfers = events.transfers[events.steps_of_nodes[events.transfers] != NONE]
        moving = np.append(np.sort(own[events.steps_of_nodes[transfers]], kind="stable"), -UNREACHED)
        following = moving[np.searchsorted(moving, own)]
        is_idle, is_vain = np.zeros(events.nodes, bool), np.zeros(events.nodes, bool)
        is_idle[events.count :] = following != own
        if not all(is_blocking(each.site) for each in events.schedule.sites):
            awaited = transfers[(events.waits[transfers] > 0) & ~self._blocks[transfers]]
            polls = events.table(
                any(isinstance(site, Read) and not is_blocking(site) for site in stop.pipeline.sites)
                and not stop.number
                for stop in events.stops
            )
            is_last = (following >> 32 != own >> 32) & (polls[heads] > 0)
            is_vain[events.count :] = is_last | np.isin(following, own[events.steps_of_nodes[awaited]])
        return is_idle, is_vain & is_idle
