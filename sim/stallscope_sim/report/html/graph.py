"""The graph that a page draws, and ways to thin out one that is too large to read."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from stallscope.design.errors import Source


class Size(NamedTuple):
    nodes: int
    edges: int


@dataclass(eq=False)
class Node:
    kind: str
    """kernel, memory, port or host."""
    name: str
    detail: str
    tip: list[str] = field(default_factory=list)
    stall: float = 0
    marked: bool = False
    about: object = None
    """The figures that it links to."""
    declared: Source | None = None
    members: tuple["Node", ...] = ()
    """The like nodes that it stands for. `anchor` is where a page lists them."""
    anchor: str | None = None


@dataclass(eq=False)
class Edge:
    kind: str
    """channel, link, memory or wait."""
    tail: Node
    head: Node
    name: str = ""
    detail: str = ""
    tip: list[str] = field(default_factory=list)
    stall: float = 0
    marked: bool = False
    about: object = None


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[Edge]

    @property
    def has_marks(self) -> bool:
        return any(node.marked for node in self.nodes) or any(edge.marked for edge in self.edges)

    def fits(self, most: Size) -> bool:
        return len(self.nodes) <= most.nodes and len(self.edges) <= most.edges

    def close_up(self, most: Size) -> "Graph":
        """What is marked, or else the node that stalls most, with as much of its surroundings as fits."""
        nearest = self._by_distance()
        if len(self.nodes) <= most.nodes:
            nearest = list(dict.fromkeys([*nearest, *self.nodes]))
        rank = {node: position for position, node in enumerate(nearest[: most.nodes])}
        edges = [edge for edge in self.edges if edge.tail in rank and edge.head in rank]
        by_rank = sorted(edges, key=lambda edge: (not edge.marked, max(rank[edge.tail], rank[edge.head])))
        kept = set(by_rank[: most.edges])
        return Graph([node for node in self.nodes if node in rank], [edge for edge in edges if edge in kept])

    def _by_distance(self) -> list[Node]:
        """The nodes that a breadth-first search reaches from the centre of a close-up."""
        neighbours = defaultdict(list)
        for edge in self.edges:
            neighbours[edge.tail].append(edge.head)
            neighbours[edge.head].append(edge.tail)
        near = [node for node in self.nodes if node.marked]
        near += [end for edge in self.edges if edge.marked for end in (edge.tail, edge.head)]
        near = list(dict.fromkeys(near)) or [max(self.nodes, key=lambda node: node.stall)]
        seen = set(near)
        for node in near:
            fresh = [each for each in dict.fromkeys(neighbours[node]) if each not in seen]
            seen.update(fresh)
            near += fresh
        return near

    def without_memory(self) -> "Graph":
        """A buffer that many kernels use hides the shape of their channels."""
        nodes = dict.fromkeys(node for node in self.nodes if node.kind != "memory" or node.marked)
        return Graph(list(nodes), [edge for edge in self.edges if edge.tail in nodes and edge.head in nodes])

    def without_fans(self, most: int, kept: int) -> "Graph":
        """Thins out the edges into, or out of, any node that has more than `most` of them.

        The first and the last edge stay, with the marked ones and the `kept` that stall most.
        """
        fans = defaultdict(list)
        for edge in self.edges:
            fans["out", edge.tail].append(edge)
            fans["in", edge.head].append(edge)
        dropped: set[Edge] = set()
        for fan in fans.values():
            if len(fan) > most:
                dropped.update(
                    edge for edge in sorted(fan[1:-1], key=lambda edge: -edge.stall)[kept:] if not edge.marked
                )
        linked = {end for edge in self.edges if edge not in dropped for end in (edge.tail, edge.head)}
        # A node with no other edge would lose its place in the flow.
        return Graph(
            self.nodes, [edge for edge in self.edges if edge not in dropped or not {edge.tail, edge.head} <= linked]
        )

    def bundled(self, most: int) -> "Graph":
        """Where more edges than `most` join the same two nodes, the worst stands for them all."""
        bundles = defaultdict(list)
        for edge in self.edges:
            bundles[edge.tail, edge.head].append(edge)
        edges = []
        for bundle in bundles.values():
            if len(bundle) > most:
                worst = max(bundle, key=lambda edge: (edge.marked, edge.stall))
                more = f" +{len(bundle) - 1}"
                tip = [*worst.tip, f"and {len(bundle) - 1:,} more beside it"]
                bundle = [replace(worst, name=worst.name + more, tip=tip)]
            edges += bundle
        return Graph(self.nodes, edges)
