"""Plots a figure of a sweep's points against one parameter, with a line for each setting of the others."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from markupsafe import Markup

from stallscope_sim.analysis.sweeps import Point
from stallscope_sim.engine.wording import short_place
from stallscope_sim.report.flags import parameter_flags, value_text
from stallscope_sim.report.formatting import time_unit
from stallscope_sim.report.sweep_table import problem_text

from .axes import Scale, round_step, ticks
from .document import WIDTH, drawing, note
from .markup import Content, number, shortened, tag, tip

_TOP, _BOTTOM, _HEIGHT, _PANEL = 34, 270, 322, WIDTH // 2
# SVG paths around the origin: a circle, a square, a triangle, a diamond, an inverted triangle and a plus.
_MARKERS = (
    "m-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0",
    "m-3.5,-3.5h7v7h-7z",
    "m0,-5l4.5,8h-9z",
    "m0,-5l5,5l-5,5l-5,-5z",
    "m0,5l4.5,-8h-9z",
    "m-1.5,-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
)
_NEAR, _DASH, _MARKER_ROOM = 3, 9, 12
"""In pixels: points that are so near coincide, and then share their lines in dashes and stand side by side."""
_CROSS = "m-4,-4l8,8m0,-8l-8,8"

_Figure: TypeAlias = Callable[[Point], float | None]
"""What a panel plots of a point. It is None for a point that did not finish."""


class Plots:
    """Throughput and time, side by side."""

    def __init__(self, points: Sequence[Point], best: Point | None, name: str) -> None:
        self._best, self._name, self._points = best, name, points
        self._places = _places([point.parameters[name] for point in points])
        varied = [key for key in points[0].parameters if len({value_text(each.parameters[key]) for each in points}) > 1]
        self._lines: dict[str, list[Point]] = defaultdict(list)
        for point in sorted(points, key=self._place):
            others = (f"{key}={value_text(point.parameters[key])}" for key in varied if key != name)
            self._lines[", ".join(others)].append(point)
        self._is_crowded = len(self._lines) > len(_MARKERS)
        self._coincide = False

    def content(self) -> Content:
        longest = max((_us(point) or 0 for point in self._points), default=0)
        unit, size = time_unit(longest)
        panels = (
            self._panel(0, "MB/s", lambda point: point.mb_per_s),
            self._panel(_PANEL, f"Time in {unit}", lambda point: (us := _us(point)) and us / size),
        )
        words = "Each line is one setting of the other parameters, and the coloured one leads through the best point."
        return (
            tag("p.key", self._legend()),
            drawing(f"Throughput and time against {self._name}", _HEIGHT, panels),
            note(words) if self._is_crowded and self._best else None,
            note("Lines that coincide take turns, and their points stand side by side.") if self._coincide else None,
        )

    def _place(self, point: Point) -> float:
        return self._places[value_text(point.parameters[self._name])]

    def _styled(self) -> Iterator[tuple[str, list[Point], str, str]]:
        """Each line's label, points, CSS class and marker. The line through the best point is last, to lie on top."""
        lines = sorted(enumerate(self._lines.items()), key=lambda line: any(each is self._best for each in line[1][1]))
        for position, (label, points) in lines:
            if not self._is_crowded:
                yield label, points, f"c{position}", _MARKERS[position]
            else:
                yield label, points, "c0" if any(each is self._best for each in points) else "crowd", _MARKERS[0]

    def _legend(self) -> Iterator[Content]:
        def entry(shape: Markup, meaning: str) -> Markup:
            return tag("span", tag("svg", shape, viewBox="-10 -10 20 20"), meaning)

        styles = {label: (style, marker) for label, _, style, marker in self._styled()}
        for label in self._lines:
            style, marker = styles[label]
            if label and style != "crowd":
                yield entry(tag(f"path.point.{style}", d=f"M0,0{marker}"), shortened(label, 80))
        if self._best:
            yield entry(tag("circle.best", r=8), "best")
        if any(point.mb_per_s is None for point in self._points):
            yield entry(tag("path.failed", d=f"M0,0{_CROSS}"), "did not finish")

    def _panel(self, left: float, title: str, figure: _Figure) -> Iterator[Content]:
        highest = max((figure(point) or 0 for point in self._points), default=0) or 1
        step = round_step(highest, 6)
        y = Scale(0, math.ceil(highest / step) * step, _BOTTOM, _TOP)
        x = Scale(min(self._places.values()), max(self._places.values()), left + 96, left + _PANEL - 50)
        yield tag("text.axis", title, x=left + 70, y=_TOP - 16)
        yield self._axes(left, x, y, step)
        yield from self._lines_of(figure, x, y)

    def _axes(self, left: float, x: Scale, y: Scale, step: float) -> Iterator[Content]:
        for value, label in ticks(0, y.high, step):
            yield tag(
                "line.grid" if value else "line.base", x1=left + 70, x2=left + _PANEL - 24, y1=y(value), y2=y(value)
            )
            yield tag("text.tick.end", label, x=left + 62, y=y(value) + 4)
        free = -math.inf  # A label that would overlap the one before is left out.
        for text, place in sorted(self._places.items(), key=lambda item: item[1]):
            label = shortened(text, 14)
            if x(place) - 3.5 * len(label) > free:
                free = x(place) + 3.5 * len(label) + 4
                yield tag("text.tick.middle", label, x=x(place), y=_BOTTOM + 20)
        yield tag("text.axis.middle", shortened(self._name, 50), x=(x.first + x.last) / 2, y=_BOTTOM + 42)

    def _lines_of(self, figure: _Figure, x: Scale, y: Scale) -> Iterator[Content]:
        """A point that did not finish is a cross on the axis, and breaks its line."""
        spots: dict[float, list[_Spot]] = defaultdict(list)
        pieces: dict[tuple[_Spot, _Spot], list[str]] = defaultdict(list)
        for _, points, style, marker in self._styled():
            before = None
            for point in points:
                across, height = x(self._place(point)), figure(point)
                spot = _spot_near(spots[across], across, y(height or 0))
                spot.points.append((point, style, marker if height is not None else None))
                if before and height is not None:
                    pieces[before, spot].append(style)
                before = spot if height is not None else None
        for (start, end), sharing in sorted(pieces.items(), key=lambda piece: piece[1][-1] != "crowd"):
            path, styles = f"M{start.at()}L{end.at()}", sharing[-1:] if self._is_crowded else sharing
            for turn, style in enumerate(styles):
                dashes = f"0 {turn * _DASH} {_DASH} {(len(styles) - turn - 1) * _DASH}" if styles[1:] else None
                yield tag(f"path.series.{style}", d=path, stroke_dasharray=dashes)
        for spot in itertools.chain(*spots.values()):
            for turn, (point, style, shape) in enumerate(spot.points):
                aside = 0 if self._is_crowded else _MARKER_ROOM * (turn - (len(spot.points) - 1) / 2)
                self._coincide |= bool(aside)
                about = tip(parameter_flags(point.parameters), _outcome(point))
                if point is self._best:
                    yield tag("circle.best", cx=spot.x + aside, cy=spot.y, r=8)
                yield tag(
                    f"path.point.{style}" if shape else "path.failed", about, d=f"M{spot.at(aside)}{shape or _CROSS}"
                )


@dataclass(eq=False)
class _Spot:
    """A place in a plot, with each point that lies there, its CSS class and its marker."""

    x: float
    y: float
    points: list[tuple[Point, str, str | None]] = field(default_factory=list)

    def at(self, aside: float = 0) -> str:
        return f"{number(self.x + aside)},{number(self.y)}"


def _spot_near(spots: list[_Spot], x: float, y: float) -> _Spot:
    """One of `spots`, to which it is added if need be."""
    if not (spot := next((each for each in spots if abs(each.y - y) <= _NEAR), None)):
        spots.append(spot := _Spot(x, y))
    return spot


def _places(values: Sequence[object]) -> dict[str, float]:
    """The position of each value on the x axis, by its text.

    Numbers lie on a linear or a logarithmic scale, whichever spreads them better, and other values in even steps.
    """
    named = {value_text(value): value for value in values}
    numbers = {
        text: float(value)
        for text, value in named.items()
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
    }
    if len(numbers) < len(named):
        return {text: position for position, text in enumerate(named)}
    low, high, ordered = min(numbers.values()), max(numbers.values()), sorted(numbers.values())
    middle = (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
    if low >= 0 and high >= 8 * low and middle - low < (high - low) / 4:
        zero = min(value for value in ordered if value) / 2
        return {text: math.log(value or zero) for text, value in numbers.items()}
    return numbers


def _us(point: Point) -> float | None:
    return point.result.seconds * 1e6 if point.result and point.mb_per_s is not None else None


def _outcome(point: Point) -> str:
    if point.result and point.mb_per_s is not None:
        return f"{point.mb_per_s:,.1f} MB/s, {point.result.cycles:,} cycles"
    return shortened(problem_without_folder(point) or "stopped unfinished", 160)


def problem_without_folder(point: Point) -> str:
    """A page may be sent on, so it names a file without its folder."""
    return problem_text(point, short_place) or ""
