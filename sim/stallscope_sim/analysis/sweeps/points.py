"""What a sweep found. Fields are named as in the JSON, which `docs/sweeps.md` describes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stallscope.design.errors import StallscopeError
from stallscope_sim.engine.result import Result

# Rates that differ by less than this share count as equal.
TIE = 0.001


@dataclass(frozen=True, slots=True)
class Point:
    """It has a `result`, or else an `error`."""

    parameters: Mapping[str, Any]
    result: Result | None = None
    error: StallscopeError | None = None

    @property
    def mb_per_s(self) -> float | None:
        """Of a run that finished: the most payload that one kernel took in or gave out, over the run's whole time."""
        result = self.result
        if result is None or result.verdict != "finished":
            return None
        busy = {(kernel.name, kernel.unit): kernel.busy_cycles for kernel in result.kernels}
        bits: Counter[tuple[str, bool]] = Counter()
        for site in result.sites:
            busy_us = busy[site.kernel, site.unit] / result.clock_mhz
            bits[site.kernel, site.op in ("read", "load")] += round(8 * site.mb_per_s * busy_us)
        return max(bits.values(), default=0) / 8e6 / result.seconds if result.seconds else 0.0


@dataclass(frozen=True, slots=True)
class Sweep:
    points: tuple[Point, ...]
    """In the order of the combinations, in which the last parameter varies fastest."""

    @property
    def best(self) -> Point | None:
        """The first point whose `mb_per_s` is within 0.1% of the highest. If none moves any data, the quickest.

        A point that lost words counts only if all did.
        """
        if tied := tied_for_best(self):
            return tied[0]
        finished = _contenders(self)
        return min(finished, key=lambda pair: pair[1].seconds)[0] if finished else None


def tied_for_best(sweep: Sweep) -> list[Point]:
    """Empty if no point that counts moves any data."""
    rates = [(point, point.mb_per_s or 0) for point, _ in _contenders(sweep)]
    enough = (1 - TIE) * max((rate for _, rate in rates), default=0)
    return [point for point, rate in rates if rate and rate >= enough]


def _contenders(sweep: Sweep) -> list[tuple[Point, Result]]:
    finished = [(point, run) for point in sweep.points if (run := point.result) and run.verdict == "finished"]
    return [each for each in finished if not any(port.dropped for port in each[1].channels)] or finished


class SweepInterrupted(KeyboardInterrupt):
    """Ctrl-C ended a sweep. `result` holds the points that were done."""

    def __init__(self, result: Sweep) -> None:
        super().__init__()
        self.result = result
