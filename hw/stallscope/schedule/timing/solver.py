"""The least offsets that satisfy constraints of the form `later >= earlier + gap`."""

import heapq
from collections.abc import Sequence

from stallscope.schedule.graphs import finishing_order

Edge = tuple[int, int, int]
"""Earlier node, later node, gap."""


class Solver:
    """Starts from constraints without a cycle. Those added afterwards may close cycles, where the gaps allow it."""

    def __init__(self, count: int, edges: Sequence[Edge]) -> None:
        self._later: list[list[tuple[int, int]]] = [[] for _ in range(count)]
        for earlier, later, gap in edges:
            self._later[earlier].append((later, gap))
        self.times = [0] * count
        for node in reversed(finishing_order(count, (edge[:2] for edge in edges))):
            for later, gap in self._later[node]:
                self.times[later] = max(self.times[later], self.times[node] + gap)

    def copy(self) -> "Solver":
        twin = Solver(0, [])
        twin._later, twin.times = [list(edges) for edges in self._later], list(self.times)
        return twin

    def approach(self, earlier: int, later: int, gap: int) -> int:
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
