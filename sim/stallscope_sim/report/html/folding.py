"""Folds like nodes of a graph into one, and lists the members of each."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from stallscope_sim.engine.result import KernelProfile
from stallscope_sim.report.listing import family, name_range, name_ranges

from .document import folded, stall_class
from .graph import Edge, Graph, Node
from .links import Links
from .markup import Content, shortened, tag

_LEAST_NODES, _LEAST_MARKED_NODES = 4, 13
"""Marked nodes fold only when they are many, since that hides the shape of a hang's cycle."""
_MOST_TILES, _MOST_COLUMNS, _MOST_NAMED_COLUMNS = 4096, 64, 8


def fold(graph: Graph) -> Graph:
    """Nodes are alike if one line declares them and their names differ only in numbers."""
    alike: dict[Hashable, list[Node]] = defaultdict(list)
    for node in graph.nodes:
        alike[node.kind, family(node.name), node.declared, node.marked].append(node)
    groups = [
        members
        for members in alike.values()
        if len(members) >= (_LEAST_MARKED_NODES if members[0].marked else _LEAST_NODES)
    ]
    stands_for = {member: group for at, each in enumerate(groups) for group in [_group(each, at)] for member in each}
    edges: dict[Hashable, list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        tail, head = stands_for.get(edge.tail, edge.tail), stands_for.get(edge.head, edge.head)
        # Several loops on one node would run through each other's labels.
        key = (
            (tail, head, edge.kind, tail is head or family(edge.name), edge.marked)
            if tail.members or head.members
            else edge
        )
        edges[key].append(replace(edge, tail=tail, head=head))
    nodes = dict.fromkeys(stands_for.get(node, node) for node in graph.nodes)
    return Graph(list(nodes), [_bundle(each) for each in edges.values()])


def _group(members: Sequence[Node], number: int) -> Node:
    worst, stalls = max(members, key=lambda node: node.stall), [node.stall for node in members]
    name, detail = name_range([node.name for node in members]), f"{len(members):,} alike"
    if worst.kind == "kernel":
        extremes = "\u2013".join(dict.fromkeys(f"{stall:.0f}" for stall in (min(stalls), max(stalls))))
        detail = f"{len(members):,} units, stall {extremes}%"
    tip = [f"{name}: click to open. The one that stalls most:", *worst.tip]
    return replace(worst, name=name, detail=detail, tip=tip, members=tuple(members), anchor=f"g{number}")


def _bundle(edges: Sequence[Edge]) -> Edge:
    """It has the figures of the one that stalls most."""
    worst = max(edges, key=lambda edge: edge.stall)
    if len(edges) == 1:
        return worst
    names = name_ranges([edge.name for edge in edges])
    name = ", ".join(names) if len(names) == 1 or len(edges) == 2 else f"{len(edges):,} channels"
    detail = f"stall up to {worst.stall:.0f}%" if worst.detail and not worst.marked else worst.detail
    return replace(worst, name=name, detail=detail, tip=[f"Of {len(edges):,}, the one that stalls most:", *worst.tip])


def opened_groups(graph: Graph, links: Links) -> Content:
    """A tile for each member, in the colour of its stall. Units stand in the rows and columns of their source."""
    groups = [node for node in graph.nodes if node.members]
    most = _MOST_TILES // max(len(groups), 1)
    return [folded(f"{group.name}: {group.detail}", _tiles(group, links, most)) for group in groups]


def _tiles(group: Node, links: Links, most: int) -> Content:
    kept = set(sorted(group.members, key=lambda node: -node.stall)[:most])
    members = [node for node in group.members if node in kept]
    indices = [node.about.index if isinstance(node.about, KernelProfile) else () for node in members]
    columns = max(index[-1] + 1 if len(index) > 1 else 0 for index in indices)
    is_grid = 0 < columns <= _MOST_COLUMNS
    is_named = not is_grid or columns <= _MOST_NAMED_COLUMNS
    tiles = (
        tag(
            f"a.{stall_class(node.stall)}",
            (tag("b", shortened(node.name, 16)), node.detail) if is_named else f"{node.stall:.0f}",
            href=links.to_figures(node.about),
            title="\n".join(node.tip[:2]),
            style=f"grid-column:{index[-1] + 1}" if is_grid else None,
        )
        for node, index in zip(members, indices, strict=True)
    )
    layout = f"grid-template-columns:repeat({columns},minmax(0,128px))" if is_grid else None
    rest = len(group.members) - len(members)
    left_out = tag("p.note", f"And {rest:,} that stall less.") if rest else None
    return tag("div.tiles", tiles, id=group.anchor, style=layout), left_out
