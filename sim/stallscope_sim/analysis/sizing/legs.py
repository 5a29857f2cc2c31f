"""A bound on the bits that any depths take if the run is to be in time.

The critical path is cut into legs, whose delays add up. So the legs have to share the slack, and each channel needs at
least the depth with which it alone keeps to its leg's share. The bound is the least over all ways to share.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stallscope_sim.analysis.events.paths import lengthen, lengthen_back

from .delays import UNREACHED, Cycles, Paths
from .slack import Delayer, Slack, progress_of
from .space import Depths

_LEGS = 6, 10
"""Two cuttings, as a short leg hides delays that a longer one shows, and a long one those that add up within it."""
_PLACES, _NARROW = (0.1, 0.25, 0.5, 0.75, 0.9), 2
_MOST_STAIRS, _MOST_SHARES, _PRICE_ROUNDS = 16, 256, 7
_PRICE = 1.5


class _Cut(NamedTuple):
    level: int
    node: int | None
    """An event of the critical path. None for the start of the run, or its end."""


def least_further_bits(slack: Slack, depths: Depths) -> int:
    """Beyond those of `slack.lowest`. `depths` use up the slack, and so show what a cycle of it is worth."""
    if not slack.channels:
        return 0
    unit = slack.cycles // _MOST_SHARES + 1
    saved = sum((each.most - depths[each.name]) * each.bits for each in slack.channels)
    legs = _Legs(slack, price=_PRICE * saved / max(slack.cycles, 1))
    return _least_of_any_sharing(*(list(legs.needs(count, unit)) for count in _LEGS))


class _Legs:
    def __init__(self, slack: Slack, price: float) -> None:
        self.graph, self.cycles, self._price = slack.graph, slack.cycles, price
        self.channels = sorted(slack.channels, key=lambda each: each.region.first)

    def needs(self, count: int, unit: int) -> Iterator[tuple[int, NDArray[np.int64]]]:
        """For each channel: its leg, and the further bits that it needs for each share, in units, of that leg."""
        for leg, (first, second) in enumerate(pairwise(self._cuts(count))):
            members, ((paths,),) = self._between([first], [second])
            for each in members:
                yield leg, each.bits * (_stairs(each, paths, unit, self.cycles // unit + 1) - each.least)

    def _cuts(self, count: int) -> list[_Cut]:
        """Many critical paths may tie. Of some events at each level, it takes those whose legs could save least."""
        chains = [(0.0, [_Cut(0, None)])]
        for options in (*map(self._options, self._levels(count)), [_Cut(len(self.graph.levels), None)]):
            if options:
                members, paths = self._between([cuts[-1] for _, cuts in chains], options)
                savings = self._savings(members, paths) + [[so_far] for so_far, _ in chains]
                best = zip(savings.min(0), savings.argmin(0), options, strict=True)
                chains = [(saved, [*chains[at][1], cut]) for saved, at, cut in best if saved < math.inf] or chains
        return chains[0][1]

    def _levels(self, count: int) -> list[int]:
        """At about even shares of the bits, or nearby where few critical paths pass."""
        legs, levels = np.round(progress_of(self.channels) * count), set()
        for number in range(1, count):
            if near := [each.region.first for each, leg in zip(self.channels, legs, strict=True) if leg == number]:
                widths = [len(self._critical(level)) or math.inf for level in near]
                is_narrow = _NARROW * min(widths) < min(widths[0], widths[-1])
                levels.add(near[widths.index(min(widths)) if is_narrow else len(near) // 2])
        return sorted(levels)

    def _critical(self, level: int) -> NDArray[np.intp]:
        whole, (start, stop) = self.graph.whole, self.graph.first_nodes[level : level + 2]
        return np.flatnonzero(whole.since[start:stop] + whole.until[start:stop] == whole.length) + int(start)

    def _options(self, level: int) -> list[_Cut]:
        critical = self._critical(level)
        critical = critical[np.argsort(self.graph.whole.since[critical])]
        picks = (critical[int(place * len(critical))] for place in _PLACES if len(critical))
        return [_Cut(level, int(node)) for node in dict.fromkeys(picks)]

    def _between(self, firsts: Sequence[_Cut], seconds: Sequence[_Cut]) -> tuple[list[Delayer], list[list[Paths]]]:
        """The channels between two levels, and the paths from each cut of one to each of the other. Where none is
        critical, their length is negative."""
        whole, low, high = self.graph.whole, firsts[0].level, seconds[0].level
        members = [each for each in self.channels if low <= each.region.first < high]
        last = max([min(high, len(self.graph.levels) - 1), *(each.region.last for each in members)])
        nodes, edges = self.graph.part(low, last)

        def times(node: int | None, *, backwards: bool) -> Cycles:
            if node is None:
                return (whole.until if backwards else whole.since)[nodes]
            found = np.full(nodes.stop - nodes.start, UNREACHED, np.int32)
            found[node - nodes.start] = 0
            (lengthen_back if backwards else lengthen)(found, *edges)
            return found

        def paths(first: _Cut, since: Cycles, second: _Cut, until: Cycles) -> Paths:
            end = whole.length if second.node is None else whole.since[second.node]
            length = int(end - (0 if first.node is None else whole.since[first.node]))
            is_critical = second.node is None or since[second.node - nodes.start] == length
            return Paths(nodes.start, since, until, length if is_critical else -1)

        starts = [(cut, times(cut.node, backwards=False)) for cut in firsts]
        ends = [(cut, times(cut.node, backwards=True)) for cut in seconds]
        return members, [[paths(*start, *end) for end in ends] for start in starts]

    def _savings(self, members: Sequence[Delayer], table: list[list[Paths]]) -> NDArray[np.float64]:
        """For each leg, about the most that it could save, less the price of the slack that this takes.

        A channel is taken to save bits in proportion to the delay, as it does at the middle of its range.
        """
        shares = np.linspace(0, self.cycles, _MOST_STAIRS * 2)
        saved = np.zeros((len(table), len(table[0]), len(shares))) - self._price * shares
        for each in members:
            middle = (each.least + each.most) // 2
            delays = np.array([each.region.delays(row, middle) for row in table])[..., None]
            saved += each.bits * np.minimum(
                (each.most - middle) * (shares + 0.5) / (delays + 0.5), each.most - each.least
            )
        return np.where([[paths.length < 0 for paths in row] for row in table], math.inf, saved.max(2))


def _stairs(channel: Delayer, paths: Paths, unit: int, count: int) -> NDArray[np.int64]:
    """For each share of the slack, in units, a depth below which the channel delays a leg by more."""
    depths, spans = np.full(count, channel.least, np.int64), [(channel.least, channel.most)]
    delay = cache(partial(channel.region.delay, paths))
    for low, high in spans:
        for depth in (low, high):
            depths[: delay(depth) // unit] = np.maximum(depths[: delay(depth) // unit], depth + 1)
        if high - low > 1 and delay(low) != delay(high) and delay.cache_info().currsize < _MOST_STAIRS:
            spans += [(low, (low + high) // 2), ((low + high) // 2, high)]
    return depths


def _least_of_any_sharing(*cuttings: Sequence[tuple[int, NDArray[np.int64]]]) -> int:
    """Each of two cuttings gives for each channel its leg, and the bits that it needs for each share of that leg.

    A channel needs the more of the two, and each cutting's shares add up to the slack at most. With a price on slack in
    place of that limit, any prices give a bound (Lagrange), and one pass along the legs finds it.
    """
    pairs = groupby(zip(*cuttings, strict=True), key=lambda pair: (pair[0][0], pair[1][0]))
    pieces = [(legs, sum(np.maximum.outer(one[1], other[1]) for one, other in own)) for legs, own in pairs]
    shares = np.arange(len(cuttings[0][0][1]))

    def bound(prices: tuple[float, float]) -> float:
        costs, before = np.zeros((1, 1)), (-1, -1)
        for legs, bits in pieces:
            for axis in (0, 1):
                if legs[axis] != before[axis]:
                    costs = costs.min(axis, keepdims=True) + np.expand_dims(prices[axis] * shares, 1 - axis)
            costs, before = costs + bits, legs
        return float(costs.min() - sum(prices) * shares[-1])

    step = sum(float(bits[0]) for _, bits in cuttings[0]) / len(shares) / 4
    prices = step, step
    for _ in range(_PRICE_ROUNDS):
        moves = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1))
        nearby = ((max(prices[0] + one * step, 0), max(prices[1] + other * step, 0)) for one, other in moves)
        prices, step = max(nearby, key=bound), step * 0.6
    return max(math.floor(bound(prices)), 0)
