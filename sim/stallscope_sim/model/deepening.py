"""A run in strict order that deepens a channel by a word whenever a ring of waits needs that, and goes on."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from stallscope.schedule.plan import ProfiledSite, Schedule
from stallscope_sim.engine.protocol import Stop

from .compiled import ModelCode
from .engine import Model

_MOST_STEPS = 4096
"""For one channel. Beyond that, a bisection with whole runs is quicker."""


class Shortage(NamedTuple):
    channel: str
    depth: int
    """The least that frees the ring."""
    ring: list[ProfiledSite]
    """Its waiting accesses. If only one is a write, no other depths could have avoided the hang."""


class DeepeningModel(Model):
    def __init__(
        self, schedule: Schedule, *, code: ModelCode, ceiling: dict[str, int], note: Callable[[Shortage], object]
    ) -> None:
        super().__init__(schedule, code=code)
        self._ceiling, self._note = ceiling, note
        self._positions = {plan.channel.name: at for at, plan in enumerate(schedule.channels)}
        self._steps, self._first_unit = Counter[int](), 0

    def advance(self, until: int | None, *, stop_when_quiet: bool) -> Stop:
        while True:
            stop = super().advance(until, stop_when_quiet=stop_when_quiet)
            if stop.ended or stop.fault or stop.cancelled or not (stop.quiet and self._free_a_ring()):
                return stop

    def _free_a_ring(self) -> bool:
        """The next ring tends to be the last one, or to hold that up, so the search starts there."""
        count, seen = len(self._schedule.units), set[int]()
        for start in range(self._first_unit, self._first_unit + count):
            ring = self._ring_from(start % count, seen)
            full = (self._positions[site.target] for site in ring if site.op == "write")
            if options := [at for at in full if self._steps[at] < _MOST_STEPS and self._has_room_to_grow(at)]:
                at = min(options, key=lambda at: self._schedule.channels[at].channel.type.bits)
                self._steps[at] += 1
                self.deepen(at, self._schedule.channels[at].slots + self._steps[at])
                self._note(Shortage(self._schedule.channels[at].channel.name, self._depth(at), ring))
                self._first_unit = ring[0].unit
                return True
        return False

    def _depth(self, at: int) -> int:
        plan = self._schedule.channels[at]
        return (plan.slots + self._steps[at]) * plan.channel.lanes - (plan.capacity - plan.depth)

    def _has_room_to_grow(self, at: int) -> bool:
        channel = self._schedule.channels[at].channel
        return self._depth(at) + channel.lanes <= self._ceiling[channel.name]

    def _ring_from(self, unit: int | None, seen: set[int]) -> list[ProfiledSite]:
        path: dict[int, ProfiledSite] = {}
        while unit is not None and unit not in seen:
            seen.add(unit)
            if (site := self._readout.blocked_on_channel(unit)) is None:
                return []
            path[unit], plan = site, self._schedule.channels[self._positions[site.target]]
            unit = plan.reader if site.op == "write" else plan.writer
        return list(path.values())[list(path).index(unit) :] if unit in path else []
