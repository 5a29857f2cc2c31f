"""What changed between two runs, largest first."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from .stored import Part, StoredRun

DIGITS = {"stall_pct": 1, "mean_fill": 1, "mb_per_s": 2, "busy_us": 2, "idle_us": 2}
"""Figures that agree to so many decimals count as unchanged. The others are whole numbers."""
_SETTINGS = ("depth", "ii", "call_latency", "call_interval")
"""Each of these is measured against its own larger value, however small that is beside others."""


@dataclass(frozen=True, slots=True)
class Change:
    kind: str
    name: str
    figure: str
    """Its key in a run's JSON."""
    before: float | None
    """None where only the other run has the thing."""
    after: float | None
    size: float
    """The difference as a share of the figure's scale, which makes unlike figures comparable."""

    @property
    def difference(self) -> float:
        return (self.after or 0) - (self.before or 0)


@dataclass(frozen=True)
class Comparison:
    before: StoredRun
    after: StoredRun
    changes: tuple[Change, ...]
    added: tuple[Part, ...]
    """Compute units and channels, as is `removed`."""
    removed: tuple[Part, ...]

    @property
    def speedup(self) -> float | None:
        """By time, since the clocks may differ. A run that did not finish has no speed."""
        runs = self.before, self.after
        if all(run.verdict == "finished" and run.seconds > 0 for run in runs):
            return self.before.seconds / self.after.seconds
        return None


def compare(before: StoredRun, after: StoredRun) -> Comparison:
    def only_in(run: StoredRun, other: StoredRun) -> tuple[Part, ...]:
        parts = (part for key, part in run.parts.items() if key not in other.parts)
        return tuple(part for part in parts if part.kind in ("kernel", "channel"))

    # Sizes that differ by less than a report shows keep the design's order.
    changes = sorted(_changes(before, after), key=lambda change: -round(change.size, 4))
    return Comparison(before, after, tuple(changes), only_in(after, before), only_in(before, after))


def _changes(before: StoredRun, after: StoredRun) -> Iterator[Change]:
    scales = _scales(before, after)
    for key, part in {**before.parts, **after.parts}.items():
        old, new = (run.parts[key].figures if key in run.parts else {} for run in (before, after))
        for figure in {**old, **new}:
            first, second = old.get(figure), new.get(figure)
            if round(first or 0, DIGITS.get(figure, 0)) == round(second or 0, DIGITS.get(figure, 0)):
                continue
            if figure == "ii" and None in (first, second):  # What a loop that comes or goes costs is an II above 1.
                values = (first or 1, second or 1)
            else:
                values = (first or 0, second or 0)
            scale = max(*map(abs, values), 0 if figure in _SETTINGS else scales[figure])
            yield Change(part.kind, part.name, figure, first, second, abs(values[1] - values[0]) / scale)


def _scales(*runs: StoredRun) -> dict[str, float]:
    """Times count against the longer run, and other figures against the largest of their kind in either run."""
    scales: dict[str, float] = defaultdict(float)
    for part in (part for run in runs for part in run.parts.values()):
        for figure, value in part.figures.items():
            scales[figure] = max(scales[figure], abs(value))
    cycles, us = max(run.cycles for run in runs), max(run.seconds for run in runs) * 1e6
    fill = max(scales["depth"], scales["max_fill"])
    times = {"busy_cycles": cycles, "latency": cycles, "busy_us": us, "idle_us": us}
    return scales | times | {"stall_pct": 100, "max_fill": fill, "mean_fill": fill}
