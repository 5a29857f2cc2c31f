"""Places boxes and routes arrows, with Graphviz's dot. dot is given only sizes, so no name needs escaping."""

import itertools
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

XY: TypeAlias = tuple[float, float]
"""A position, or a width and a height, in pixels."""

_POINTS_AN_INCH = 72
# Graphviz runs in a child process, so that it can be interrupted and its crash does not lose the run's result.
_SCRIPT = """
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.read())
graph.layout("dot")
for node in graph.nodes_iter():
    print("box", node, node.attr["pos"], "", sep=";")
for edge in graph.edges_iter():
    print("arrow", edge.attr["id"], edge.attr["pos"].replace(";", " "), edge.attr["lp"] or "", sep=";")
"""
_PATIENCE_SECONDS = 60


class LayoutError(Exception):
    pass


@dataclass(frozen=True)
class Connection:
    tail: int
    head: int
    label: XY | None
    """The label's width and height."""


@dataclass(frozen=True)
class Route:
    curve: list[XY]
    """A start, and three points for each cubic Bézier piece."""
    tip: XY
    """The point of the arrowhead, whose base is the curve's end."""
    label: XY | None
    """The label's centre."""


def lay_out(sizes: Sequence[XY], connections: Sequence[Connection], *, tight: bool) -> tuple[list[XY], list[Route]]:
    """The centre of each box, and each connection's route. The flow is from left to right."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _SCRIPT],
            input=_dot(sizes, connections, tight),
            capture_output=True,
            text=True,
            timeout=_PATIENCE_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise LayoutError(f"Graphviz took over {_PATIENCE_SECONDS} s") from None
    if done.returncode:
        raise LayoutError(done.stderr.strip().rpartition("\n")[2] or f"Graphviz ended with status {done.returncode}")
    centres, routes = {}, {}
    for kind, position, place, label in (line.split(";") for line in done.stdout.replace("\\\n", "").splitlines()):
        if kind == "box":
            centres[int(position)] = _point(place)
        elif place:
            tip, *curve = map(_point, place.removeprefix("e,").split())
            routes[int(position)] = Route(curve, tip, _point(label) if label else None)
    placed = [centres[position] for position in range(len(sizes))]
    return placed, [
        routes.get(at) or _straight(placed[each.tail], placed[each.head]) for at, each in enumerate(connections)
    ]


def _dot(sizes: Sequence[XY], connections: Sequence[Connection], tight: bool) -> str:
    # The limits cut short searches that gain little on a large graph.
    spacing = "nodesep=0.16 ranksep=0.55 nslimit=2 nslimit1=2 mclimit=0.5" if tight else "nodesep=0.3 ranksep=0.42"
    boxes = (
        f"{at} [width={width / _POINTS_AN_INCH:.3f} height={height / _POINTS_AN_INCH:.3f}]"
        for at, (width, height) in enumerate(sizes)
    )
    arrows = (f"{each.tail} -> {each.head} [id={at} {_blank_label(each.label)}]" for at, each in enumerate(connections))
    start = f'digraph {{ graph [rankdir=LR {spacing}] node [shape=box fixedsize=true label=""] edge [lp=""]'
    return "\n".join(itertools.chain([start], boxes, arrows, ["}"]))


def _blank_label(size: XY | None) -> str:
    """An attribute that makes dot keep room of this size beside an edge."""
    if size is None:
        return ""
    cell = f'<TD FIXEDSIZE="TRUE" WIDTH="{size[0]:.0f}" HEIGHT="{size[1]:.0f}"></TD>'
    return f'label=<<TABLE BORDER="0" CELLPADDING="0" CELLSPACING="0"><TR>{cell}</TR></TABLE>>'


def _straight(start: XY, end: XY) -> Route:
    """For the rare arrow that dot finds no way for."""
    middle = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    return Route([start, middle, middle, middle], end, None)


def _point(text: str) -> XY:
    """Graphviz's y runs upwards."""
    x, y = text.split(",")
    return float(x), -float(y)
