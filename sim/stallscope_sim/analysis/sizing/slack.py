"""Shares a run's slack among its channels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .delays import Graph, Paths, Region, levels_of
from .descent import least_depth_near
from .space import Depths, Space

_MOST_EDGES = 100_000_000
"""In the regions of all the channels together. Those with the largest are left out."""
_AT_ONCE = 0.15
"""The share of the slack that the first channel may use. Later ones mostly delay other paths."""


@dataclass(eq=False)
class Delayer:
    """A channel that can delay the run."""

    region: Region
    name: str
    bits: int
    least: int
    """The depth with which it alone uses up the slack."""
    most: int
    """The depth with which it delays nothing."""


class Slack:
    def __init__(self, graph: Graph, space: Space, lowest: Depths, within: int) -> None:
        """No depth may be below `lowest`, and the run must end `within` so many cycles."""
        self.graph, self._space, self.cycles = graph, space, within - graph.whole.length
        self.channels = sorted(self._delaying(lowest), key=lambda each: (each.region.last, -each.region.first))
        self.lowest = lowest | {each.name: each.least for each in self.channels}
        """With less in any one channel, the run is late."""

    def depths(self, share: float) -> Depths:
        """Depths that delay the run by this share of the slack, as far as the graph can tell.

        Down the stream, each channel is made as short as keeps the delay so far within a growing allowance. On the way
        back, each takes what is left on the paths through it.
        """
        graph, depths, done, cycles = self.graph, dict(self.lowest), -1, share * self.cycles
        paths = graph.whole._replace(since=np.zeros_like(graph.whole.since))
        for each, progress in zip(self.channels, progress_of(self.channels), strict=True):
            region = each.region
            graph.lengthen(paths.since, done + 1, done := region.last)
            allowed = max(cycles * (_AT_ONCE + (1 - _AT_ONCE) * progress), region.delay(paths, region.ample_depth))
            depths[each.name] = _least(region, paths, allowed, each.least, region.ample_depth, each.most)
            paths.since[region.nodes] = region.times(depths[each.name], paths.since[region.nodes])
        paths, done = paths._replace(until=paths.until.copy()), len(graph.levels)
        for each in sorted(self.channels, key=lambda each: -each.region.first):
            region, depth = each.region, depths[each.name]
            graph.lengthen_back(paths.until, region.first + 1, done)
            depths[each.name], done = _least(region, paths, cycles, each.least, depth, depth - 1), region.first
            paths.until[region.nodes] = region.times(depths[each.name], paths.until[region.nodes], backwards=True)
        return depths

    def _delaying(self, lowest: Depths) -> Iterator[Delayer]:
        graph, space, plans = self.graph, self._space, self.graph.events.schedule.channels
        free = [at for at, plan in enumerate(plans) if lowest[plan.channel.name] < space.ceiling[plan.channel.name]]
        sizes, edges = {at: graph.size(*levels_of(graph, at)) for at in free}, 0
        for at in sorted(free, key=sizes.__getitem__):
            name = plans[at].channel.name
            if (edges := edges + sizes[at]) > _MOST_EDGES:
                return
            region = Region(graph, at, lowest[name])
            if region.delay(graph.whole, lowest[name]):
                most = _least(region, graph.whole, 0, lowest[name], region.ample_depth, 64)
                least = _least(region, graph.whole, self.cycles, lowest[name], most, most * 3 // 4)
                yield Delayer(region, name, space.widths[name], least, most)


def _least(region: Region, paths: Paths, allowed: float, lowest: int, enough: int, guess: int) -> int:
    return least_depth_near(guess, lowest - 1, enough, lambda depth: region.delay(paths, depth) <= allowed)


def progress_of(channels: Sequence[Delayer]) -> NDArray[np.float64]:
    """The share of all the bits that each has, with those before it."""
    bits = np.cumsum([each.most * each.bits for each in channels], dtype=float)
    return np.asarray(bits / bits[-1:])
