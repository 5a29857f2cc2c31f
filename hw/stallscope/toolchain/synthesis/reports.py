"""Reads what nextpnr's --report says."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Use:
    """How many cells of one type the design takes, and how many the device has."""

    used: int
    available: int


@dataclass(frozen=True, slots=True)
class Clock:
    achieved_mhz: float
    required_mhz: float
    start: str
    """The cell at which its slowest path begins."""
    end: str


@dataclass(frozen=True, slots=True)
class Report:
    cells: dict[str, Use]
    """By nextpnr's cell type; only those in use."""
    clocks: tuple[Clock, ...]
    """Empty before routing."""

    @property
    def fmax_mhz(self) -> float:
        """Of the slowest clock, which is the design's: any other drives only a small clock divider."""
        return min(clock.achieved_mhz for clock in self.clocks)


def read_report(path: Path) -> Report:
    report = json.loads(path.read_text(encoding="utf-8"))
    cells = {kind: Use(use["used"], use["available"]) for kind, use in report["utilization"].items() if use["used"]}
    paths = {each["to"].split()[-1]: each["path"] for each in report["critical_paths"] if each["from"] == each["to"]}
    clocks = []
    for name, timing in report["fmax"].items():
        steps = paths.get(name)
        start, end = (steps[0]["to"]["cell"], steps[-1]["to"]["cell"]) if steps else ("", "")
        clocks.append(Clock(timing["achieved"], timing["constraint"], start, end))
    return Report(dict(sorted(cells.items())), tuple(clocks))
