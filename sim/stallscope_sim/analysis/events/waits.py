"""The waits that hold in every run of a schedule: the edges between events, with the schedule's figures as weights.

They say only that an event comes no sooner, and leave out all that depends on values or on a bank. So no run takes
less time than their longest path, and a test holds each of them against the model.
"""

import enum
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .events import NONE, Events
from .paths import Nodes, Times

_CREDIT_SPANS = (1, 64)
"""A link's rate is seen between words that are so many apart."""


class Reason(enum.IntEnum):
    """Why one event waits for another. Each reason is that of a station, of a channel or of a site.

    Of waits that end in the same cycle, the critical path takes the one whose reason comes first.
    """

    STEP = enum.auto()
    """A station offers one step a cycle."""
    II = enum.auto()
    LATENCY = enum.auto()
    FULL_STRETCH = enum.auto()
    OLDER_STEP = enum.auto()
    """An interlock, or whatever else holds a step back within its pipeline."""
    OTHER_PROCESS = enum.auto()
    DRAIN = enum.auto()
    LAUNCH = enum.auto()
    WORD = enum.auto()
    """A station's site finds its end of the channel used: that moves one word a cycle."""
    NEEDS = enum.auto()
    """A step and its own transfers, at no cost."""

    DATA = enum.auto()
    """A read waits for its word."""
    RATE = enum.auto()
    ROOM = enum.auto()

    BANK = enum.auto()


class Waits(NamedTuple):
    reason: Reason
    sources: Nodes
    targets: Nodes
    weights: Times
    parts: Nodes
    """The numbers of the stations, channels or sites."""


def waits(reason: Reason, sources: Nodes, targets: Nodes, weights: Times | int, parts: Nodes) -> Waits:
    """Without those of which an end is not in the record, or whose weight is negative."""
    cycles = np.broadcast_to(weights, len(sources))
    kept = (sources != NONE) & (targets != NONE) & (cycles >= 0)
    return Waits(reason, sources[kept], targets[kept], cycles[kept], parts[kept])


def _figures(items: Iterable[int]) -> Times:
    return np.fromiter(items, np.int64)


def within_pipelines(events: Events) -> Iterator[Waits]:
    steps, stops = events.steps, events.stops
    rows, offers, previous = steps.groups, events.offers(steps.nodes), steps.before(1)
    yield waits(Reason.NEEDS, offers, steps.nodes, 0, rows)
    yield waits(Reason.STEP, previous, offers, 1, rows)
    intervals = _figures(stop.pipeline.ii if stop.pipeline.ii > 1 else NONE for stop in stops)
    yield waits(Reason.II, events.offers(previous), offers, intervals[rows], rows)
    lengths = _figures(stop.pipeline.stations[stop.number - 1].length if stop.number else NONE for stop in stops)
    yield waits(Reason.LATENCY, steps.before(0, step=-1), offers, lengths[rows], rows)
    capacities = _figures(stop.station.capacity for stop in stops)
    leaving = steps.before(capacities, step=1)
    yield waits(Reason.FULL_STRETCH, leaving, offers, np.where(capacities, 1, NONE)[rows], rows)

    own, homes = events.steps_of_nodes[events.transfers], events.stops_of_rows[events.rows[events.transfers]]
    yield waits(Reason.NEEDS, events.offers(own), events.transfers, 0, homes)
    yield waits(Reason.NEEDS, events.transfers, own, 0, homes)
    yield _drains(events)


def _drains(events: Events) -> Waits:
    """A process starts a pipeline once the one before is empty."""
    units, steps = events.schedule.units, events.steps
    processes = [(at, process) for at, unit in enumerate(units) for process in unit.processes if len(process) > 1]
    numbers = {(at, pipeline): number for number, (at, process) in enumerate(processes) for pipeline in process}
    groups = events.table(numbers.get((stop.unit, stop.pipeline), NONE) for stop in events.stops)
    heads = events.table(row - stop.number for row, stop in enumerate(events.stops))
    is_head, is_tail = heads == np.arange(len(heads)), heads != np.roll(heads, -1)
    firsts, lasts = (steps.nodes[(each & (groups != NONE))[steps.groups]] for each in (is_head, is_tail))
    rows = events.rows[firsts]
    ended = events.latest_among(lasts, groups[events.rows[lasts]], groups[rows], events.ticks[firsts] - 1)
    is_new = (heads[events.rows[ended]] != rows) & (events.window_numbers[ended] == events.window_numbers[firsts])
    is_new[1:] &= (ended[1:] != ended[:-1]) | (rows[1:] != rows[:-1])
    return waits(Reason.DRAIN, np.where(is_new, ended, NONE), events.offers(firsts), 1, rows)


def within_channels(events: Events) -> Iterator[Waits]:
    """As if all were unbounded."""
    plans, (writes, reads) = events.schedule.channels, events.words
    for end in (writes, reads):
        # A site's own words are a step apart anyway.
        previous, stops = end.before(1), events.stops_of_rows[events.rows[end.nodes]]
        previous[(previous == end.nodes - 1) & (events.rows[previous] == events.rows[end.nodes]) & (stops != NONE)] = (
            NONE
        )
        yield waits(Reason.WORD, previous, end.nodes, 1, stops)
    latencies = _figures(max(plan.latency, plan.is_registered) for plan in plans)
    yield waits(Reason.DATA, reads.before(0, of=writes), reads.nodes, latencies[reads.groups], reads.groups)
    for span in _CREDIT_SPANS if any(plan.rate < 1 for plan in plans) else ():
        cycles = _figures(math.floor(span / plan.rate) if plan.rate < 1 else NONE for plan in plans)
        yield waits(Reason.RATE, writes.before(span), writes.nodes, cycles[writes.groups], writes.groups)


def for_room(events: Events) -> Waits:
    """A write waits for the read that frees its slot or, with no slots, for the reader to offer."""
    plans, (writes, reads) = events.schedule.channels, events.words
    slots, delays = _figures(plan.slots for plan in plans), _figures(plan.is_registered for plan in plans)
    freeing = writes.before(slots, of=reads)
    meets = (slots == 0)[writes.groups] & (freeing != NONE)
    freeing[meets] = events.offers(events.steps_of_nodes[freeing[meets]])
    return waits(Reason.ROOM, freeing, writes.nodes, delays[writes.groups], writes.groups)
