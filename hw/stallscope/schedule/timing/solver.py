"""Solves difference constraints, `later >= earlier + gap`, for the least offsets and the least initiation interval."""

import copy
import heapq
from collections.abc import Collection, Sequence
from typing import NamedTuple

from stallscope.schedule.graphs import post_order
from stallscope.schedule.pipeline import Limit

Edge = tuple[int, int, int]
"""Earlier node, later node, gap."""

_MOST_PATHS = 16
"""A node that leads to more nodes of the reduced graph joins it, which keeps the reduction linear."""


class Solver:
    """Starts from constraints without a cycle. Those added afterwards may close cycles, where the gaps allow it.

    They may join only `terminals`. The solver therefore works on a reduced graph, in which one edge stands for all the
    paths between two nodes, and the size of a loop's body does not count in the search for its II.
    """

    def __init__(self, count: int, edges: Sequence[Edge], terminals: Collection[int]) -> None:
        self._all_later: list[list[tuple[int, int]]] = [[] for _ in range(count)]
        for earlier, later, gap in edges:
            self._all_later[earlier].append((later, gap))
        self._order = post_order([[later for later, _ in own] for own in self._all_later])[::-1]
        self.times = [0] * count
        """Those of the terminals are always right, and the others after `settle`."""
        self.settle()

        self._later: dict[int, list[tuple[int, int]]] = {}
        paths: dict[int, dict[int, int]] = {}  # The longest path from each node to the next nodes that are kept.
        for node in reversed(self._order):
            longest: dict[int, int] = {}
            for later, gap in self._all_later[node]:
                assert later in paths, "the constraints within a step have a cycle"
                for target, length in paths[later].items():
                    if target not in longest or longest[target] < gap + length:
                        longest[target] = gap + length
            paths[node] = longest
            if node in terminals or len(longest) > _MOST_PATHS:
                self._later[node], paths[node] = list(longest.items()), {node: 0}

    def settle(self) -> None:
        times = self.times
        for node in self._order:
            for later, gap in self._all_later[node]:
                if times[later] < times[node] + gap:
                    times[later] = times[node] + gap

    def copy(self) -> "Solver":
        twin = copy.copy(self)
        twin._later, twin.times = {node: list(edges) for node, edges in self._later.items()}, list(self.times)
        return twin

    def constrain(self, earlier: int, later: int, gap: int) -> int:
        """Adds the constraint, lowering its gap if the others leave no room. Returns by how much, so 0 if it is met."""
        wanted = max(self.times[earlier] + gap - self.times[later], 0)
        # Moving `later` moves each node behind it by as much, less the slack on the way there.
        slacks: dict[int, int] = {}
        frontier, possible = [(0, later)], wanted
        while frontier and frontier[0][0] < possible:
            slack, node = heapq.heappop(frontier)
            if node == earlier:
                possible = slack
            elif node not in slacks:
                slacks[node] = slack
                for other, other_gap in self._later[node]:
                    heapq.heappush(frontier, (slack + self.times[other] - self.times[node] - other_gap, other))
        for node, slack in slacks.items():
            self.times[node] += max(possible - slack, 0)
        self._later[earlier].append((later, gap - (wanted - possible)))
        return wanted - possible


class BackEdge(NamedTuple):
    """The later node of a step is at least `gap` cycles after the earlier node of the step `distance` before."""

    earlier: int
    later: int
    gap: int
    distance: int
    limit: Limit


def least_ii(solver: Solver, edges: list[BackEdge], least: int) -> tuple[Solver, int, Limit | None]:
    """A copy of the solver with the edges added, the II, and the edge that rules out one less (None at `least`)."""

    def attempt(ii: int) -> Solver | Limit:
        trial = solver.copy()
        for earlier, later, gap, distance, limit in edges:
            if trial.constrain(earlier, later, gap - distance * ii):
                return limit
        return trial

    best = attempt(least)
    if isinstance(best, Solver):
        return best, least, None
    limit, too_low, enough = best, least, max(max(solver.times) + 1, *(edge.gap for edge in edges))
    while enough - too_low > 1:
        # A bisection that leans low, since the II is mostly far below the pipeline's length.
        middle = min((too_low + enough) // 2, 4 * too_low)
        result = attempt(middle)
        if isinstance(result, Limit):
            limit, too_low = result, middle
        else:
            best, enough = result, middle
    best = best if isinstance(best, Solver) else attempt(enough)
    assert isinstance(best, Solver)
    return best, enough, limit
