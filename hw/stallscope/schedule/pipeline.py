"""A scheduled pipeline. docs/timing.md gives the rules by which steps move through it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from stallscope.design.errors import Source
from stallscope.design.reported import LoopFigures
from stallscope.design.resources import Channel
from stallscope.design.statements import Carry, Caution, Check, Effect, Fence, Interleaving, Print, Store, outputs_of
from stallscope.design.values import Value

from .actions import GlobalAtomic, GlobalLoad, Site, Variable


@dataclass(frozen=True, eq=False)
class Limit:
    """A dependence or hint that sets an II above 1 or makes a step wait, as the reports name it."""

    wording: str
    where: Source
    carry: Carry | None = None
    """If the dependence is that of a loop's variable."""
    is_guess: bool = False
    """See `Overlap.is_guess`."""
    channel: Channel | None = None
    """The one whose name replaces `{channel}` in the wording. Each instance of a definition has its own."""

    @property
    def reason(self) -> str:
        return self.wording.replace("{channel}", self.channel.name) if self.channel else self.wording


@dataclass(frozen=True, eq=False, kw_only=True)
class Interlock:
    """Makes a step at station `waits_at` wait for the older steps that have yet to pass station `released_at`.

    A step holds the interlock from when it leaves `waits_at`. It lets go when `released_by` passes or, if that is
    None, when it leaves `released_at`; waiters may go on `delay` cycles later. A step whose `holds_if` is false lets
    go as soon as it is offered at `known_at`, and never holds at all if that is `waits_at`.
    """

    waits_at: int
    waiting_sites: tuple[Site, ...] = ()
    """If there are any, only these wait. Otherwise the station makes no offer."""
    waits_if: Value | None = None
    released_at: int
    released_by: Site | None = None
    delay: int = 1
    holds_if: Value | None = None
    known_at: int
    allows: int = 0
    """How many older steps may still hold it: one less than the distance of the dependence. It is above 0 only where
    `known_at` is `waits_at` and `delay` is 1."""
    limit: Limit | None = None
    """The dependence that it keeps, for reports. None for one that only paces the steps."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Station:
    """A station, and the stall-free stretch that follows it. The last station's has no length."""

    offset: int
    length: int
    capacity: int
    sites: tuple[Site, ...]
    follows: dict[Site, Site]
    """For a site, the station's previous site on the same channel end. That one, and those that it follows in turn,
    must be done or predicated off first."""
    checks: tuple[Check, ...]
    """A step that fails one is never offered, and ends the run once all older steps have left the pipeline."""
    cautions: tuple[Caution, ...]
    """Each is noted for good if its predicate is true as a step leaves."""
    prints: dict[Print, tuple[Check, ...]]
    """In program order, each with the station's checks that precede it. They hold no step up."""
    fences: tuple[Fence, ...]
    """Those for global memory. As the step leaves, each whose predicate is true makes the pipeline's loads forget
    their words."""
    actions: tuple[Effect, ...]
    """The accesses to variables and on-chip arrays that fall in the stretch. Those to arrays act in this order, and
    variables are read before any is written."""
    awaits: tuple[GlobalLoad | GlobalAtomic, ...] = ()
    """Where responses may be late: a step is offered only once those that it has asked for have come."""


@dataclass(frozen=True, eq=False)
class EmptyLoop:
    """The pipeline's innermost loop only counts, so every step but a run's first and last is like any other."""

    counter: Variable
    step: int
    stop: Value
    first: Value
    """True in the first step of a run. Like `stop`, it is known by the time the step leaves station 0."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Pipeline:
    where: Source
    ii: int
    limit: Limit | None
    stations: tuple[Station, ...]
    interlocks: tuple[Interlock, ...]
    times: dict[Value | Effect, int]
    """The offset at which each operation and action starts. Constants, arguments and their wiring have none."""
    latencies: dict[Value, int]
    """Of the operations that are not combinational."""
    clashes: dict[Effect, tuple[Store, ...]]
    """For an access to an on-chip array, the earlier stores of its step that may reach the same element."""
    going: Variable
    """Station 0 has a step to offer while this is true. The pipeline's end makes it true again."""
    last: Value
    """True if the pipeline ends as this step leaves the last station."""
    successor: Value
    """When the pipeline ends: the number of its process's next pipeline, or one past the last to end the process."""
    chained: tuple[Site, ...]
    """The sites whose results later channel accesses of their own station may use."""
    empty_loop: EmptyLoop | None
    reported: LoopFigures | None
    """What a vendor's report says of the innermost loop."""
    interleaving: Interleaving | None
    """If its steps belong to several runs. `ii` is then that of all of them together."""
    stalls_whole: bool = False
    """While a blocking channel access cannot complete, no site passes, no step moves and no timer runs."""

    @property
    def is_reported(self) -> bool:
        """It is timed as that report says."""
        return self.reported is not None and self.reported.interval in (None, self.ii)

    @property
    def latency(self) -> int:
        return self.stations[-1].offset

    @property
    def sites(self) -> Iterator[Site]:
        return (site for station in self.stations for site in station.sites)

    @cached_property
    def loads(self) -> tuple[GlobalLoad, ...]:
        return tuple(site for site in self.sites if isinstance(site, GlobalLoad))

    @cached_property
    def definers(self) -> dict[Value, Effect]:
        """The action that gives each DEFINED value."""
        return {value: node for node in self.times if isinstance(node, Effect) for value in outputs_of(node)}

    @cached_property
    def awaited_at(self) -> dict[Effect, int]:
        """The number of the station that awaits each load's response, if responses may be late."""
        return {load: number for number, station in enumerate(self.stations) for load in station.awaits}

    @property
    def credits(self) -> dict[Effect, int]:
        """How many responses each of those can have under way: one for each step up to that station."""
        return {
            load: 1 + self.steps_between(self.stretch_at(self.times[load]), station)
            for load, station in self.awaited_at.items()
        }

    @cached_property
    def _offsets(self) -> list[int]:
        return [station.offset for station in self.stations]

    def stretch_at(self, time: int) -> int:
        """The last station at or before an offset."""
        return stretch_at(self._offsets, time)

    def start_of(self, value: Value) -> int | None:
        return self.times.get(self.definers.get(value, value))

    def steps_between(self, first: int, last: int) -> int:
        """The most steps that can have left station `first` but not station `last`."""
        return sum(station.capacity for station in self.stations[first:last])


def stretch_at(offsets: list[int], time: int) -> int:
    """The number of the last station at or before `time`, given the stations' offsets."""
    return bisect_right(offsets, time) - 1


def stretch_capacity(length: int, ii: int) -> int:
    """How many steps a stretch of so many cycles holds."""
    return -(-(length + 1) // ii) if length else 0
