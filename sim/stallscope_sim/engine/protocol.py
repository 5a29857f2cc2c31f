"""The one interface through which everything else drives the model or the gateware.

Only `advance` takes simulated time. A new engine stands before cycle 0, with its buffers holding the design's data
and its input ports about to offer theirs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from stallscope.design.resources import Words

from .records import PortRecords


@dataclass(frozen=True, slots=True)
class Fault:
    check: int
    """A position in `Schedule.faults`."""
    value: int
    """64 bits, unsigned."""


@dataclass(frozen=True, slots=True)
class Livelock:
    """The state that steers control is what it was `period` cycles ago, so those cycles repeat for ever."""

    period: int
    polling: tuple[int, ...]
    """The non-blocking sites that tried in vain in a period, and never transferred."""
    blocked: tuple[int, ...]
    """The blocking sites that were stalled throughout."""
    transferring: tuple[int, ...]
    """The sites that did transfer."""


@dataclass(frozen=True, slots=True)
class Stop:
    """Where `advance` stopped. Several reasons may hold at once."""

    cycle: int
    """The cycles run so far, and so the number of the next."""
    ended: tuple[int, ...] = ()
    """Kernels whose launch has ended, each reported once."""
    quiet: bool = False
    """`stop_when_quiet` was set, and in the last cycle run nothing moved and no timer ran. Until the next `start`,
    every further cycle is the same."""
    fault: Fault | None = None
    cancelled: bool = False
    livelock: Livelock | None = None
    """`stop_when_quiet` was set, and no launch will ever end. Only the model can tell."""


@dataclass(frozen=True, slots=True)
class SiteCounters:
    transfers: int
    stalled: int
    occupied: int
    first_cycle: int
    """Of a transfer; like `last_cycle`, 0 if there was none."""
    last_cycle: int
    waiting: bool
    """The site was stalled in the last cycle run."""


@dataclass(frozen=True, slots=True)
class ChannelCounters:
    fill: int
    max_fill: int
    fill_sum: int
    """The fill at the start of each cycle, summed."""
    unsent: int
    """What is left of an input port's data."""
    dropped: int = 0
    """The words of a lossy input that found no room."""


@dataclass(frozen=True, slots=True)
class UnitCounters:
    launches: int
    """How often the unit was started; 1 for an autorun unit."""
    busy: int
    running: bool


@dataclass(frozen=True, slots=True)
class Counters:
    """In the order of the schedule's tuples."""

    sites: tuple[SiteCounters, ...]
    channels: tuple[ChannelCounters, ...]
    units: tuple[UnitCounters, ...]
    cautions: int = 0
    """The bit of each of `Schedule.cautions` that has come true."""
    steps: tuple[tuple[int, ...], ...] = field(default=(), compare=False)
    """Those that each pipeline of each unit has taken. Only the model counts them."""


class Engine(Protocol):
    records: PortRecords

    def start(self, kernel: int, arguments: Sequence[int], groups: tuple[int, int, int]) -> None:
        """Launch an idle kernel in the next cycle. `arguments` are the bits of its `KernelPlan.arguments`."""

    def advance(self, until: int | None, *, stop_when_quiet: bool) -> Stop:
        """Run until `until` cycles have been run in all, a launch ends, a check fails or, if asked, nothing can move.

        Unless `until` is reached already, at least one cycle is run.
        """

    def read_memory(self, bank: int, address: int, size: int) -> bytes: ...

    def write_memory(self, bank: int, address: int, data: bytes | memoryview) -> None: ...

    def recorded(self, channel: int) -> Words:
        """All that has left through an output port."""

    def counters(self) -> Counters: ...

    def cancel(self) -> None:
        """Make the running or the next `advance` return soon. Safe in a signal handler."""

    def close(self) -> None: ...
