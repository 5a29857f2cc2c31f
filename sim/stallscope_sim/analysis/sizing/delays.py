"""How much a short channel delays a run at the least, worked out on the record of a run with unbounded ones.

Where timing steers nothing, every run makes the same accesses, so the graph of `analysis/events` holds for all depths.
A depth adds an edge from each read to the write that reuses its slot. Only the units between the channel's ends have
to be solved again for that, which takes a fraction of a millisecond.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stallscope.schedule.graphs import cycle_labels, finishing_order
from stallscope.schedule.plan import Schedule
from stallscope_sim.analysis.events.events import NONE, Events
from stallscope_sim.analysis.events.paths import Nodes, edge_order, lengthen, lengthen_back
from stallscope_sim.analysis.events.waits import within_channels, within_pipelines

Cycles = NDArray[np.int32]
"""Half the width makes the work on millions of events much quicker."""
MOST_CYCLES = 1 << 28
UNREACHED = -(1 << 29)


class Edges(NamedTuple):
    sources: Nodes
    targets: Nodes
    weights: Cycles

    def at(self, index: Nodes | slice | NDArray[np.bool_]) -> "Edges":
        return Edges(self.sources[index], self.targets[index], self.weights[index])


class Paths(NamedTuple):
    """The longest paths from one event of the critical path to a later one, through the nodes from `first` on."""

    first: int
    since: Cycles
    until: Cycles
    length: int


class Graph:
    """With no bound on any channel. Its nodes and edges are grouped by *level*: a unit, or all those of a cycle. Each
    level comes after those that write to it."""

    def __init__(self, events: Events, ending: Collection[int]) -> None:
        """The run lasts at least until the last step of the units that are `ending`."""
        self.events, self.levels = events, _levels(events.schedule)
        units = events.units_of_rows[events.rows]
        levels = self.levels[np.concatenate([units, units[: events.departures]])]
        self.numbers = np.empty(events.nodes, np.int32)
        """Here, of each of the events' nodes."""
        self.numbers[np.argsort(levels, kind="stable")] = np.arange(events.nodes, dtype=np.int32)
        self.first_nodes = _firsts(np.bincount(levels, minlength=len(self.levels)))

        by_level: list[list[Edges]] = [[] for _ in self.levels]
        for waits in (*within_pipelines(events), *within_channels(events)):
            edges = Edges(self.numbers[waits.sources], self.numbers[waits.targets], waits.weights.astype(np.int32))
            own = levels[waits.targets]
            starts = np.flatnonzero(np.diff(own, prepend=own[:1] + 1))
            for start, stop in zip(starts, [*starts[1:], len(own)], strict=False):
                by_level[own[start]].append(edges.at(slice(start, stop)))
        self._edges = [self._in_order(level, parts) for level, parts in enumerate(by_level)]

        since, until = np.zeros(events.nodes, np.int32), np.full(events.nodes, UNREACHED, np.int32)
        until[self.numbers[: events.departures][np.isin(units[: events.departures], list(ending))]] = 1
        self.lengthen(since, 0, len(self.levels) - 1)
        self.lengthen_back(until, 0, len(self.levels) - 1)
        self.whole = Paths(0, since, until, int((since + until).max(initial=0)))

    def lengthen(self, times: Cycles, first: int, last: int) -> None:
        for edges in self._edges[first : last + 1]:
            lengthen(times, *edges)

    def lengthen_back(self, times: Cycles, first: int, last: int) -> None:
        for edges in reversed(self._edges[first : last + 1]):
            lengthen_back(times, *edges)

    def size(self, first: int, last: int) -> int:
        return sum(len(edges.sources) for edges in self._edges[first : last + 1])

    def part(self, first: int, last: int) -> tuple[slice, Edges]:
        """The nodes of some levels, and the edges among them, counted from the first of those."""
        start, edges = int(self.first_nodes[first]), _joined(self._edges[first : last + 1])
        edges = edges.at(edges.sources >= start)
        nodes = slice(start, int(self.first_nodes[last + 1]))
        return nodes, Edges(edges.sources - start, edges.targets - start, edges.weights)

    def _in_order(self, level: int, parts: list[Edges]) -> Edges:
        """For the order, node 0 stands for all those of earlier levels."""
        edges, (start, stop) = _joined(parts), self.first_nodes[level : level + 2].tolist()
        sources, targets = np.maximum(edges.sources - (start - 1), 0), edges.targets - (start - 1)
        return edges.at(edge_order(stop - start + 1, sources, targets))


class Region:
    """The levels between the ends of a channel, with that channel's depth left open."""

    def __init__(self, graph: Graph, channel: int, least_depth: int) -> None:
        events = graph.events
        self.plan = plan = events.schedule.channels[channel]
        self.first, self.last = levels_of(graph, channel)
        self.nodes, edges = graph.part(self.first, self.last)
        self._nowhere = self.nodes.stop - self.nodes.start
        """A further node, which nothing reaches."""
        bounds = np.array([channel, channel + 1], np.int32)
        writes, reads = (end.nodes[slice(*np.searchsorted(end.groups, bounds))] for end in events.words)
        offers = reads if plan.reader is None else events.offers(events.steps_of_nodes[reads])
        writes, self._reads, self._offers = (
            np.where(each == NONE, self._nowhere, graph.numbers[each] - self.nodes.start)
            for each in (writes, reads, offers)
        )
        self._count = len(writes)
        self.ample_depth = max(len(writes) * plan.channel.lanes, least_depth)
        edges = _joined(
            [Edges(self._freeing(least_depth), writes, np.full(len(writes), plan.is_registered, np.int32)), edges]
        )
        # What is in order for one depth is so for any greater one, as the reads come one after the other.
        order = edge_order(self._nowhere + 1, edges.sources, edges.targets)
        self._edges, self._room = edges.at(order), np.flatnonzero(order < len(writes))
        self._words = order[self._room]

    def times(self, depth: int, before: Cycles, *, backwards: bool = False) -> Cycles:
        """What becomes of the times of its nodes."""
        self._edges.sources[self._room] = self._freeing(depth)[self._words]
        (lengthen_back if backwards else lengthen)(times := np.append(before, np.int32(UNREACHED)), *self._edges)
        return times[:-1]

    def delay(self, paths: Paths, depth: int) -> int:
        return self.delays([paths], depth)[0]

    def delays(self, paths: Sequence[Paths], depth: int) -> list[int]:
        """By how much it makes each longer. All start at the same event."""
        own = slice(self.nodes.start - paths[0].first, self.nodes.stop - paths[0].first)
        times = self.times(depth, paths[0].since[own])
        return [max(int((times + each.until[own]).max(initial=0)) - each.length, 0) for each in paths]

    def _freeing(self, depth: int) -> Nodes:
        """For each write, what it waits for."""
        plan = self.plan
        slots = min((depth + plan.capacity - plan.depth) // plan.channel.lanes, self._count)
        sources = np.full(self._count, self._nowhere, np.int32)
        known = (self._reads if slots else self._offers)[: self._count - slots]
        sources[slots : slots + len(known)] = known
        return sources


def levels_of(graph: Graph, channel: int) -> tuple[int, int]:
    plan = graph.events.schedule.channels[channel]
    levels = [int(graph.levels[unit]) for unit in (plan.writer, plan.reader) if unit is not None]
    return min(levels), max(levels)


def _levels(schedule: Schedule) -> NDArray[np.unsignedinteger]:
    count = len(schedule.units)
    pairs = [
        (each.writer, each.reader) for each in schedule.channels if each.writer is not None and each.reader is not None
    ]
    labels = cycle_labels(count, pairs)
    order = finishing_order(count, [(labels[reader], labels[writer]) for writer, reader in pairs])
    levels: NDArray[np.unsignedinteger] = np.argsort(order)[labels].astype(np.min_scalar_type(count))
    return levels


def _firsts(sizes: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.concatenate([[0], np.cumsum(sizes)])


def _joined(parts: list[Edges]) -> Edges:
    return Edges._make(np.concatenate([np.empty(0, np.int32), *(each[at] for each in parts)]) for at in range(3))
