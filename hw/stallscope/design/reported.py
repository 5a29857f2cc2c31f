"""What a vendor's report says of a design, in no vendor's terms. Its figures replace the compiler's estimates."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .errors import Source


class Stage(NamedTuple):
    """Where a loop's pipeline first reads or writes a channel."""

    channel: str
    writes: bool
    offset: int


@dataclass(frozen=True, slots=True)
class LoopFigures:
    """The vendor's timing of one loop. None stands for a figure that the report does not give."""

    ii: int | None = None
    """Exact for an innermost loop, and the least for any other."""
    latency: int | None = None
    most_in_flight: int | None = None
    """How many trips can be in the loop at once. It is 1 for a loop that is not pipelined."""
    serial_regions: tuple[frozenset[Source], ...] = ()
    """For each region that only one trip at a time can be in, its inner loops."""
    reason: str = ""
    """The vendor's own words for what slows the loop."""
    stages: tuple[Stage, ...] = ()

    @property
    def interval(self) -> int | None:
        """The cycles from one trip of an innermost loop to the next."""
        return self.latency if self.most_in_flight == 1 else self.ii


@dataclass(frozen=True, eq=False, kw_only=True)
class ReportedLoop:
    kernel: str | None
    """None if the report does not say."""
    file: str
    line: int
    """That of the loop's keyword or of some code in it, or 0 if the report does not say."""
    outer: "ReportedLoop | None" = None
    copies: int = 1
    """Of the body in one trip, or 0 if the loop is unrolled in full."""
    figures: LoopFigures = LoopFigures()
    serial_regions: tuple[tuple[str, ...], ...] = ()
    """The `name`s of the inner loops for `LoopFigures.serial_regions`, which is set once those are found."""
    name: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class VendorReport:
    path: str
    sources: Mapping[str, str] = field(repr=False)
    """The text of each file as it was compiled, by the path that it had then."""
    top: str | None = None
    """The top function, if the report is of C++."""
    kernels: frozenset[str]
    loops: tuple[ReportedLoop, ...] = field(repr=False)
    """Each comes before those inside it."""
    depths: Mapping[str, int] = field(repr=False)
    """As built, by the name of a channel or a channel array."""
    clock_mhz: float | None = None
    compiler: str | None = None
    """The name of the one that estimates whatever the report leaves out."""
    fp_relaxed: bool = False
    defines: Mapping[str, str] | None = None
    """The macros of the command that compiled the sources, if the report has that command."""

    def without_figures(self) -> "VendorReport":
        """It then only says how the sources are compiled."""
        return replace(self, loops=(), depths={})
