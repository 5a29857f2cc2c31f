"""Draws the design's graph. One that is wider than the page is wrapped into rows."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup

from .document import WIDTH, note, stall_class
from .graph import Edge, Graph, Node
from .layout import XY, Connection, Route, lay_out
from .links import Links
from .markup import Content, number, shortened, tag, tip

_MOST_SHRUNK = 1.25
"""A graph up to this much wider than the page is scaled down. A wider one is cut into rows."""
# In pixels. The widths of characters are those of the fonts in report.css.
_MARGIN, _LINE_HEIGHT, _ARROW_ROOM = 8, 14, 18
_NAME_CHARACTER, _DETAIL_CHARACTER = 7.25, 6.2


def draw_graph(graph: Graph, links: Links, *, detailed: bool) -> Markup:
    """Only a `detailed` drawing has figures in its nodes and labels on its edges. Raises `LayoutError`."""
    return _Drawing(graph, links, detailed=detailed).rows()


@dataclass(frozen=True)
class _Box:
    centre: XY
    size: XY

    def span(self, axis: int) -> tuple[float, float]:
        """Its least and greatest x, for axis 0, or y, for axis 1."""
        return self.centre[axis] - self.size[axis] / 2, self.centre[axis] + self.size[axis] / 2

    def reaches_into(self, left: float, right: float) -> bool:
        return self.span(0)[0] < right and self.span(0)[1] > left


class _Drawing:
    def __init__(self, graph: Graph, links: Links, *, detailed: bool) -> None:
        self._links, self._detailed = links, detailed
        sizes, labels = [*map(self._node_size, graph.nodes)], [*map(self._label_size, graph.edges)]
        at = {node: position for position, node in enumerate(graph.nodes)}
        pairs = zip(graph.edges, labels, strict=True)
        connections = [Connection(at[edge.tail], at[edge.head], label) for edge, label in pairs]
        centres, routes = lay_out(sizes, connections, tight=not detailed)
        self._nodes = dict(zip(graph.nodes, map(_Box, centres, sizes), strict=True))
        self._routes = dict(zip(graph.edges, routes, strict=True))
        self._labels = {
            edge: _Box(route.label, size)
            for edge, route, size in zip(graph.edges, routes, labels, strict=True)
            if route.label and size
        }

    def rows(self) -> Markup:
        cuts = self._cuts()
        rows = [self._row(left, right) for left, right in itertools.pairwise(cuts)]
        if len(rows) > 1:
            return tag("div.graph.wrapped", rows, note("Each row continues where the one above ends."))
        return tag("div.graph", rows)

    def _name(self, name: str) -> str:
        return shortened(name, 28 if self._detailed else 16)

    def _node_size(self, node: Node) -> XY:
        if not (self._detailed and node.detail):
            return len(self._name(node.name)) * _NAME_CHARACTER + 14, 24
        return max(len(self._name(node.name)) * _NAME_CHARACTER, len(node.detail) * _DETAIL_CHARACTER) + 22, 44

    def _label_size(self, edge: Edge) -> XY | None:
        if not (self._detailed and (edge.name or edge.detail)):
            return None
        width = max(len(self._name(edge.name)) * _NAME_CHARACTER, len(edge.detail) * _DETAIL_CHARACTER)
        return width + 4, _LINE_HEIGHT * (bool(edge.name) + bool(edge.detail)) + 8

    def _cuts(self) -> list[float]:
        """Where each row starts, and the last ends. A row that finds no place to end in time is scaled down."""
        xs = [x for box in (*self._nodes.values(), *self._labels.values()) for x in box.span(0)]
        xs += [x for route in self._routes.values() for x, _ in route.curve]
        cuts, end = [min(xs) - _MARGIN], max(xs) + _MARGIN
        if end - cuts[0] > WIDTH * _MOST_SHRUNK:
            free = self._free_places()
            while end - cuts[-1] > WIDTH and (ahead := [place for place in free if place[1] > cuts[-1]]):
                fitting = [place for place in ahead if place[1] <= cuts[-1] + WIDTH]
                cuts.append(max(fitting)[1] if fitting else ahead[0][1])
        return [*cuts, end]

    def _free_places(self) -> list[tuple[bool, float]]:
        """Each x at which no box or label lies, and whether nodes follow it, as a row should start with those."""
        boxes = [(box.span(0), True) for box in self._nodes.values()]
        boxes += [(box.span(0), False) for box in self._labels.values()]
        places, reached = [], math.inf
        for (left, right), is_node in sorted(boxes):
            if left > reached:
                places.append((is_node, max(left - _ARROW_ROOM, (reached + left) / 2)))
            reached = right if reached == math.inf else max(reached, right)
        return places

    def _linked(self, shape: Markup, target: str | None) -> Markup:
        return tag("a", shape, href=target) if target else shape

    def _row(self, left: float, right: float) -> Markup:
        shapes: list[Content] = []
        ys: list[float] = []
        for edge, route in sorted(self._routes.items(), key=lambda item: (item[0].marked, item[0].stall)):
            pieces = [route.curve[at : at + 4] for at in range(0, len(route.curve) - 3, 3)]
            pieces = [piece for piece in pieces if min(piece)[0] < right and max(piece)[0] > left]
            if pieces or left <= route.tip[0] <= right:
                shapes.append(self._linked(_arrow(edge, pieces, route), self._links.to_figures(edge.about)))
                ys += [y for piece in pieces for x, y in _along(piece) if left <= x <= right]
        labels = {edge: box for edge, box in self._labels.items() if box.reaches_into(left, right)}
        nodes = {node: box for node, box in self._nodes.items() if box.reaches_into(left, right)}
        shapes += [*itertools.starmap(self._label, labels.items()), *itertools.starmap(self._box, nodes.items())]
        ys += [y for box in (*labels.values(), *nodes.values()) for y in box.span(1)]
        top, height = min(ys, default=0) - _MARGIN, max(ys, default=0) - min(ys, default=0) + 2 * _MARGIN
        view = " ".join(map(number, (left, top, right - left, height)))
        share = f"--share:{min((right - left) / WIDTH, 1):.4f}"
        return tag("svg", shapes, viewBox=view, style=share, role="group", aria_label="The design's graph")

    def _label(self, edge: Edge, box: _Box) -> Markup:
        lines = [(style, text) for style, text in (("name", self._name(edge.name)), ("small", edge.detail)) if text]
        top = box.span(1)[0] + _LINE_HEIGHT - 1
        texts = (
            tag(f"text.middle.{style}", text, x=box.centre[0], y=top + _LINE_HEIGHT * row)
            for row, (style, text) in enumerate(lines)
        )
        label = tag(f"g.label.{'marked' * edge.marked}", tip(*edge.tip), texts)
        return self._linked(label, self._links.to_figures(edge.about))

    def _box(self, node: Node, box: _Box) -> Markup:
        (x, y), (width, height), has_detail = box.centre, box.size, self._detailed and node.detail
        radius = {"kernel": 6, "memory": 0}.get(node.kind, 12)
        pile = f"M{_listed([(x - width / 2 + 5, y - height / 2 - 4)])}h{number(width - 10)}"
        shape = tag(
            f"g.node.{node.kind}.{stall_class(node.stall)}.{'marked' * node.marked}",
            tip(*node.tip),
            tag("path.pile", d=pile) if node.members else None,
            tag("rect", x=x - width / 2, y=y - height / 2, width=width, height=height, rx=radius),
            tag("text.middle.name", self._name(node.name), x=x, y=y - 3 if has_detail else y + 4),
            tag("text.middle.small", node.detail, x=x, y=y + 12) if has_detail else None,
        )
        return self._linked(shape, f"#{node.anchor}" if node.members else self._links.to_figures(node.about))


def _arrow(edge: Edge, pieces: list[list[XY]], route: Route) -> Markup:
    path = "".join(f"M{_listed(piece[:1])}C{_listed(piece[1:])}" for piece in pieces)
    (x, y), (tip_x, tip_y) = route.curve[-1], route.tip
    across = 4.5 / (math.dist((x, y), route.tip) or 1)
    dx, dy = (tip_y - y) * across, (x - tip_x) * across
    return tag(
        f"g.edge.{edge.kind}.{stall_class(edge.stall)}.{'marked' * edge.marked}",
        tip(*edge.tip),
        tag("path.line", d=path),
        tag("path.head", d=f"M{_listed([route.tip, (x + dx, y + dy), (x - dx, y - dy)])}Z"),
    )


def _along(piece: list[XY]) -> Iterator[XY]:
    """Points on a cubic Bézier piece, to find how high and low it goes."""
    for step in range(17):
        t = step / 16
        weights = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
        x, y = (sum(weight * point[axis] for weight, point in zip(weights, piece, strict=True)) for axis in (0, 1))
        yield x, y


def _listed(points: list[XY]) -> str:
    return " ".join(f"{number(x)},{number(y)}" for x, y in points)
