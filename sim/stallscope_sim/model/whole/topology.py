"""Which units meet at which channels, banks and dispatchers, and the islands that this makes of a design."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from stallscope.schedule.actions import channel_end
from stallscope.schedule.graphs import cycle_labels
from stallscope.schedule.plan import Schedule

from ..emit.numbers import Number
from ..emit.places import Cell, Frame
from ..parts.channels import ChannelCode
from ..parts.pause import Pause
from ..parts.units import UnitCode
from .design_parts import DesignParts


class Exchange(Protocol):
    """A channel, bank or dispatcher. After the units have made their offers, it decides which of those complete."""

    acts_alone: bool
    """It can change while no unit offers it anything."""

    def exchange(self) -> None: ...

    def is_busy(self) -> Number:
        """Of one that acts alone: whether it may do so in the next cycle."""

    def report_timers(self, pause: Pause) -> None: ...

    def skip(self, cycles: Number) -> None: ...


_Part = TypeVar("_Part", UnitCode, Exchange)


@dataclass(frozen=True)
class Contact:
    """Where a unit meets an exchange. Both are given by their positions."""

    unit: int
    exchange: int
    asks: Cell | None = None
    """The wire by which the unit tries an access. With none, the exchange looks at the unit whenever that runs."""
    waits: bool = True
    """The unit may sleep while it waits here, so the exchange must wake it. One that waits for a bank stays awake."""


@dataclass(frozen=True, eq=False)
class Member(Generic[_Part]):
    part: _Part
    frames: list[Frame]
    """Its own, and then those of the other parts that its code touches."""
    island: int
    """Parts of different islands never affect each other."""


class Topology:
    """Units are in the schedule's order. Without `finds_islands`, the whole design counts as one island."""

    def __init__(self, schedule: Schedule, parts: DesignParts, *, finds_islands: bool) -> None:
        self._schedule, self._parts = schedule, parts
        plans = zip(parts.dispatchers, schedule.kernels, strict=True)
        launched = [dispatcher for dispatcher, plan in plans if not plan.kernel.autorun]
        exchanges: list[Exchange] = [*parts.channels, *parts.banks.values(), *launched]
        self.position_of = {part: position for position, part in enumerate(exchanges)}
        contacts = list(self._contacts())
        self.contacts_of: list[list[Contact]] = [[] for _ in parts.units]
        """For each unit."""
        self.units_at: list[list[int]] = [[] for _ in exchanges]
        """For each exchange."""
        for contact in contacts:
            self.contacts_of[contact.unit].append(contact)
            self.units_at[contact.exchange].append(contact.unit)

        units, count = len(parts.units), len(parts.units) + len(exchanges)
        joined = [(each.unit, units + each.exchange) for each in contacts]
        first_users: dict[object, int] = {}
        for at, plan in enumerate(schedule.units):
            joined += [(at, first_users.setdefault(each.memory, at)) for each in plan.shared_accesses]
        islands = _islands_of(count, joined) if finds_islands else [0] * count
        self.islands = max(islands, default=0) + 1
        self.units: list[Member[UnitCode]] = []
        for at, unit in enumerate(parts.units):
            channels = (exchanges[contact.exchange] for contact in self.contacts_of[at] if contact.asks)
            frames = [parts.frames[each] for each in (unit, unit.context.dispatcher, *channels)]
            self.units.append(Member(unit, [*frames, *unit.site_frames], islands[at]))
        self.exchanges: list[Member[Exchange]] = []
        for at, part in enumerate(exchanges):
            served = () if isinstance(part, ChannelCode) else (parts.units[unit] for unit in self.units_at[at])
            self.exchanges.append(Member(part, [parts.frames[each] for each in (part, *served)], islands[units + at]))

    def link_periods(self, island: int | None) -> set[int]:
        """The cycles after which each link of an island, or of them all, can be back at the same credit or phase."""
        return {
            period
            for channel in self._parts.channels
            for period in (channel.plan.rate.denominator, len(channel.plan.ready or b""))
            if period > 1 and island in (None, self.exchanges[self.position_of[channel]].island)
        }

    def _contacts(self) -> Iterator[Contact]:
        """A unit's are in the order of its sites, so that those of like units correspond."""
        schedule, parts, position_of = self._schedule, self._parts, self.position_of
        for unit, (plan, code) in enumerate(zip(schedule.units, parts.units, strict=True)):
            ends = (channel_end(site) for pipeline in plan.pipelines for site in pipeline.sites)
            for end in dict.fromkeys(filter(None, ends)):
                channel = code.context.channels[end.channel]
                yield Contact(unit, position_of[channel], channel.asks[end.writes])
        for bank, part in parts.banks.items():
            for unit in dict.fromkeys(unit for unit, _ in schedule.accesses_to(bank)):
                yield Contact(unit, position_of[part], waits=False)
        for dispatcher, kernel in zip(parts.dispatchers, schedule.kernels, strict=True):
            if not kernel.kernel.autorun:
                yield from (Contact(unit, position_of[dispatcher]) for unit in kernel.units)


def _islands_of(count: int, joined: Sequence[tuple[int, int]]) -> list[int]:
    """The island of each of `count` parts, numbered from 0 in the order of their first parts."""
    labels = cycle_labels(count, [*joined, *((other, one) for one, other in joined)])
    numbers: dict[int, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]
