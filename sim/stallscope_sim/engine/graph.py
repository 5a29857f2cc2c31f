"""Walks a graph without recursion, since a chain of commands can be as long as the run."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from stallscope.schedule.graphs import cycle_labels

Node = TypeVar("Node", bound=Hashable)


def reach(roots: Iterable[Node], successors: Callable[[Node], Sequence[Node]]) -> list[Node]:
    """All that the roots lead to, themselves included, depth first."""
    seen: dict[Node, None] = {}
    stack = list(roots)[::-1]
    while stack:
        node = stack.pop()
        if node not in seen:
            seen[node] = None
            stack.extend(reversed(successors(node)))
    return list(seen)


def components(graph: Mapping[Node, Sequence[Node]]) -> dict[Node, Node]:
    """Maps nodes that lie on a common cycle to the same node."""
    nodes = list(graph)
    numbers = {node: number for number, node in enumerate(nodes)}
    labels = cycle_labels(len(nodes), [(numbers[node], numbers[other]) for node in nodes for other in graph[node]])
    return {node: nodes[label] for node, label in zip(nodes, labels, strict=True)}
