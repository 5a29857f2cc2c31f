"""What a run found. Fields are named as in the JSON, which `docs/reports.md` and `docs/hangs.md` describe."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from numpy.typing import NDArray

from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.network import Kernel

from .sampling import FillHistory
from .windows import Window

Verdict: TypeAlias = Literal["finished", "deadlock", "livelock", "limit"]
Cause: TypeAlias = Literal["host", "not-launched", "count", "depth", "cycle"]


@dataclass(frozen=True, slots=True)
class Thing:
    """Something that waits or is waited for. Only a kernel has a unit."""

    kind: str
    name: str
    unit: int | None = None


@dataclass(frozen=True, slots=True)
class Wait:
    who: Thing
    waits_for: Thing
    where: Source
    reason: str
    at_fault: bool
    """Part of the wait cycle or the dead end that is the hang's cause, rather than held up by it."""
    _cure: str = field(default="", repr=False, metadata={"json": False})
    """What to change in the host's call at `where`, so that it does not wait."""


@dataclass(frozen=True, slots=True)
class Fix:
    """It lists only the channels that must grow."""

    depths: Mapping[str, int]
    """The least that finish, which take `cycles`."""
    full_rate_depths: Mapping[str, int]
    """Those that also keep the speed."""
    cycles: int
    full_rate_cycles: int


@dataclass(frozen=True, slots=True)
class Hang:
    cause: Cause
    chain: tuple[Wait, ...]
    fix: Fix | None = None
    notes: tuple[str, ...] = ()
    """What the re-runs showed, the most important first."""
    seed: int | None = None
    """The seed of the jitter under which it happened, if any."""
    _probes: tuple[str, ...] = field(default=(), repr=False, metadata={"json": False})
    """Those of the notes that only give the figures of the search's re-runs."""


@dataclass(frozen=True, slots=True)
class SiteProfile:
    """Percentages and bandwidth are over the busy cycles of the site's compute unit."""

    id: str
    kernel: str
    unit: int
    op: str
    target: str
    where: Source
    transfers: int
    stall_cycles: int
    stall_pct: float
    occupancy_pct: float
    activity_pct: float
    idle_pct: float
    mb_per_s: float
    first_cycle: int | None
    last_cycle: int | None


class Wire(NamedTuple):
    """What sets a link's rate. One word on the wire holds `lanes` of the user's."""

    bits: int
    padded_bits: int
    lanes: int
    gbit_per_s: float


@dataclass(frozen=True, slots=True)
class ChannelProfile:
    name: str
    kind: str
    depth: int
    max_fill: int
    mean_fill: float
    leftover: int
    dropped: int = 0
    _where: Source | None = field(default=None, kw_only=True, repr=False, metadata={"json": False})
    _array: str | None = field(default=None, kw_only=True, repr=False, metadata={"json": False})
    _wire: Wire | None = field(default=None, kw_only=True, repr=False, metadata={"json": False})


@dataclass(frozen=True, slots=True)
class IntervalLimit:
    """The dependence or hint that sets an II above 1."""

    reason: str
    where: Source | None


@dataclass(frozen=True, slots=True)
class PipelineProfile:
    where: Source
    ii: int
    latency: int
    limit: IntervalLimit | None
    basis: Literal["estimated", "report"] = "estimated"


@dataclass(frozen=True, slots=True)
class KernelProfile:
    """One compute unit."""

    name: str
    unit: int
    launches: int
    busy_cycles: int
    pipelines: tuple[PipelineProfile, ...]
    index: tuple[int, ...] = ()
    """Its place in each dimension of a replicated kernel."""


@dataclass(frozen=True, slots=True)
class CommandRecord:
    """A command that the run did not start, or did not end, has None for that time."""

    queue: str
    kind: str
    name: str
    queued_us: float
    start_us: float | None
    end_us: float | None
    waited_for: Thing | None
    runs_on: Thing | None
    where: Source
    _setup_us: float = field(default=0, repr=False, metadata={"json": False})
    """From a launch's start to the kernel's first cycle."""


@dataclass(frozen=True, slots=True)
class Usage:
    """How a DMA engine or a kernel spent the run. `idle_us` is by reason, longest first."""

    of: Thing
    busy_us: float
    idle_us: Mapping[str, float]


class SpanKind(enum.Enum):
    WORKING = enum.auto()
    """A host thread computes or enqueues."""
    BLOCKED = enum.auto()
    """A host thread is in a blocking call."""
    LAUNCH = enum.auto()
    """A kernel runs, in a design without a host."""


@dataclass(frozen=True, slots=True)
class Span:
    """A part of the timeline that is not a command."""

    kind: SpanKind
    of: Thing
    name: str
    start_us: float
    end_us: float
    where: Source


class GapKind(enum.Enum):
    """Where the next command of an idle DMA engine or kernel was."""

    NOT_QUEUED = enum.auto()
    """The host had yet to enqueue it."""
    WAITING = enum.auto()
    """It waited for an event or for its queue, or it never started."""
    HELD = enum.auto()
    """A quirk of the driver held it back."""
    NO_MORE_COMMANDS = enum.auto()


class Call(NamedTuple):
    """A command, as in "write a", and the host's line that enqueued it."""

    name: str
    where: Source


class Gap(NamedTuple):
    """A time in which a DMA engine or a kernel stood idle. Only one of kind NOT_QUEUED can have several reasons."""

    start_us: float
    end_us: float
    idle_us: Mapping[str, float]
    kind: GapKind
    delayed: Call | None = None
    """The command that the gap kept from starting."""
    awaited: Call | None = None
    """The command that that one waited for."""


@dataclass(frozen=True, slots=True)
class Timeline:
    end_us: float
    overlap_us: float
    """For how long a transfer and a launch were under way together."""
    usage: tuple[Usage, ...]
    _spans: tuple[Span, ...] = field(repr=False, metadata={"json": False})


@dataclass(frozen=True, slots=True)
class Relief:
    """What a re-run without the bottleneck showed. Where none could be made, `cycles` is None and `change` says why."""

    change: str
    cycles: int | None = None
    next: Thing | None = None
    """The bottleneck of the re-run."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Bottleneck(Thing):
    reason: str
    where: Source | None
    relief: Relief | None = None


@dataclass(frozen=True, slots=True)
class Spread:
    """In cycles."""

    min: int
    mean: int
    max: int


@dataclass(frozen=True, slots=True)
class Calls:
    """Those of a test bench to its top function."""

    count: int
    latency: Spread
    interval: Spread | None
    """From one call's start to the next one's."""


@dataclass(frozen=True)
class History:
    """How fills and idle times developed over a run. It is kept only for the HTML report."""

    fills: FillHistory
    final_fills: tuple[int, ...]
    gaps: Mapping[Thing, Sequence[Gap]]


@dataclass(frozen=True, kw_only=True)
class Result:
    verdict: Verdict
    engine: str
    compiler: str
    cycles: int
    seconds: float
    clock_mhz: float
    sites: tuple[SiteProfile, ...] = field(repr=False)
    channels: tuple[ChannelProfile, ...] = field(repr=False)
    kernels: tuple[KernelProfile, ...] = field(repr=False)
    commands: tuple[CommandRecord, ...] = field(repr=False)
    timeline: Timeline = field(repr=False)
    calls: Calls | None = None
    bottleneck: Bottleneck | None = None
    hang: Hang | None
    warnings: tuple[Notice, ...]
    _data: Mapping[str, NDArray[Any]] | None = field(repr=False, compare=False, metadata={"json": False})
    _history: History | None = field(default=None, repr=False, compare=False, metadata={"json": False})
    _endless: frozenset[str] = field(default=frozenset(), repr=False, metadata={"json": False})
    """The launched kernels that had no exit."""
    _steps: tuple[tuple[int, ...], ...] = field(default=(), repr=False, compare=False, metadata={"json": False})
    """See `Counters.steps`."""
    _windows: Sequence[Window] = field(default=(), repr=False, compare=False, metadata={"json": False})
    """The model's record, until the run has been analysed."""
    _arguments: Mapping[int, Sequence[int]] = field(
        default_factory=dict, repr=False, compare=False, metadata={"json": False}
    )
    """Those of each kernel's last launch, by the kernel's position."""
    _error: StallscopeError | None = field(default=None, repr=False, compare=False, metadata={"json": False})
    """The fault that stopped the run. Such a result comes only with that error."""

    def _never_ends(self, kernel: Kernel) -> bool:
        return kernel.autorun or kernel.name in self._endless

    @property
    def data(self) -> Mapping[str, NDArray[Any]]:
        """By name: what each buffer held at the end, and all that was written to each output port."""
        if self._data is None:
            raise StallscopeError("a timing-only run computes no data; run without timing_only")
        return self._data


class KernelFault(StallscopeError):
    """A run-time check of a kernel failed."""

    result: Result | None = None
    """The profile up to then, with the verdict `limit`."""

    def after(self, result: Result) -> "KernelFault":
        self.result = replace(result, verdict="limit", _error=StallscopeError(self.message, self.where))
        return self


class HostFault(KernelFault):
    """A host program failed. Like a kernel's fault, it comes with the profile so far."""
