"""Scales, and the round numbers to mark on them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from stallscope_sim.report.formatting import time_unit

from .markup import Content, tag


@dataclass(frozen=True)
class Scale:
    """Maps the values from `low` to `high` linearly onto the coordinates from `first` to `last`."""

    low: float
    high: float
    first: float
    last: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high != self.low else 0.5
        return self.first + share * (self.last - self.first)


def round_step(span: float, most: int) -> float:
    """The least of 1, 2, 5, 10 and so on that divides the span into at most so many parts."""
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power * most >= span * (1 - 1e-9))


def ticks(low: float, high: float, step: float) -> list[tuple[float, str]]:
    """The multiples of `step` in the range, each labelled with just enough digits to tell them apart."""
    digits = max(-math.floor(math.log10(step) + 1e-9), 0)
    multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [(multiple * step, f"{multiple * step:,.{digits}f}") for multiple in multiples]


def time_axis(scale: Scale, top: float, bottom: float) -> Content:
    """`scale` is in microseconds."""
    return _axis(scale, top, bottom, *time_unit(scale.high), least_step=0)


def cycle_axis(scale: Scale, top: float, bottom: float) -> Content:
    units = (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3))
    unit, size = next((unit for unit in units if scale.high >= 5 * unit[1]), ("", 1.0))
    return _axis(scale, top, bottom, unit, size, least_step=1 / size)


def _axis(scale: Scale, top: float, bottom: float, unit: str, size: float, least_step: float) -> Iterator[Content]:
    """The labels stand above `top`, and lines run from there to `bottom`."""
    low, high = scale.low / size, scale.high / size
    for value, label in ticks(low, high, max(round_step(high - low, 8), least_step)):
        x = scale(value * size)
        yield tag("line.grid", x1=x, x2=x, y1=top, y2=bottom)
        yield tag("text.tick.middle", f"{label} {unit}".strip() if value else "0", x=x, y=top - 6)
