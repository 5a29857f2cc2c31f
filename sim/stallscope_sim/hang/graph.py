"""Walks a wait graph without recursion, since a chain of commands can be as long as the run."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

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
    """Maps nodes that lie on a common cycle to the same node (Kosaraju's algorithm)."""
    predecessors: dict[Node, list[Node]] = {node: [] for node in graph}
    for node, successors in graph.items():
        for successor in successors:
            predecessors[successor].append(node)
    leaders: dict[Node, Node] = {}
    for leader in reversed(_postorder(graph)):
        if leader not in leaders:
            members = reach([leader], lambda node: [other for other in predecessors[node] if other not in leaders])
            leaders.update(dict.fromkeys(members, leader))
    return leaders


def _postorder(graph: Mapping[Node, Sequence[Node]]) -> list[Node]:
    order, seen = [], set()
    stack = [(node, False) for node in graph]
    while stack:
        node, finished = stack.pop()
        if finished:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((successor, False) for successor in graph[node])
    return order
