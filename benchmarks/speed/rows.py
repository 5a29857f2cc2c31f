"""A row of the table, and how its two sides are measured."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

DESIGNS = Path(__file__).with_name("designs")


@dataclass(frozen=True)
class Row:
    work: str
    other: str
    measured: str
    ratio: float | None
    """None if it could not be measured."""
    least: float = 0
    most: float = math.inf
    """The target: the ratio should be from `least` to under `most`."""

    def __str__(self) -> str:
        ratio, target = "", ""
        if self.least:
            target = f"at least {self.least:g}"
        elif self.most < math.inf:
            target = f"under {self.most:g}"
        if self.ratio is not None:
            ratio = f"{self.ratio:,.0f}" if self.ratio >= 10 else f"{self.ratio:.2f}"
            if not self.least <= self.ratio < self.most:
                target += " (missed)"
        return f"| {self.work} | {self.other} | {self.measured} | {ratio} | {target} |"


def least_of_turns(turns: int, measures: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Calls all the measures in turn, `turns` times over, and gives each one's least result."""
    results = [{name: measure() for name, measure in measures.items()} for _ in range(turns)]
    return {name: min(result[name] for result in results) for name in measures}
