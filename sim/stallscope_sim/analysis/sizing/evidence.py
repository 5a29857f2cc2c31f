"""What one run tells about other depths than its own."""

from collections import Counter, defaultdict
from collections.abc import Collection

from stallscope.schedule import Schedule
from stallscope.schedule.actions import is_blocking
from stallscope.schedule.plan import ProfiledSite
from stallscope_sim.engine.result import Hang, Result, Thing

from .space import Depths


def dropping_sites(schedule: Schedule) -> list[ProfiledSite]:
    """The non-blocking writes. Each loses its value when the channel is full, unless the kernel tries again."""
    return [each for each in schedule.sites if each.op == "write" and not is_blocking(each.site)]


class Evidence:
    def __init__(self, schedule: Schedule) -> None:
        self._in_flight = {plan.channel.name: plan.capacity - plan.depth for plan in schedule.channels}
        self._registered = {plan.channel.name for plan in schedule.channels if plan.is_registered}
        self._least = {plan.channel.name: plan.channel.least_depth for plan in schedule.channels}
        self._lanes = {plan.channel.name: plan.channel.lanes for plan in schedule.channels}
        self._readers = {
            plan.channel.name: Thing(
                "kernel", schedule.units[plan.reader].kernel.name, schedule.units[plan.reader].number
            )
            for plan in schedule.channels
            if plan.reader is not None and plan.writer is not None
        }
        tries = dropping_sites(schedule)
        self._may_drop = {each.target for each in tries}
        self._droppers = {each.target: schedule.units[each.unit].kernel for each in tries}
        # An input port and a non-blocking write are turned away without any stall being counted.
        ports = {plan.channel.name for plan in schedule.channels if plan.writer is None}
        self._refusing_without_stall = ports | self._may_drop

    def used(self, result: Result) -> Depths:
        """With these as depths, the run would have been the very same: the peak fills, and a word more for a channel
        that takes no write while it is full."""
        peaks = [(each, each.max_fill - self._in_flight[each.name]) for each in result.channels]
        return {
            each.name: max(min(peak + 1, each.depth) if each.name in self._registered else peak, self._least[each.name])
            for each, peak in peaks
        }

    def refusing(self, result: Result) -> list[str]:
        """The channels that may have turned a write away. Deepening only others would change nothing."""
        stalled = {site.target for site in result.sites if site.op == "write" and site.stall_cycles}
        return [
            each.name
            for each in result.channels
            if each.max_fill + self._lanes[each.name] > each.depth + self._in_flight[each.name]
            and (each.name in stalled or each.name in self._refusing_without_stall)
        ]

    def blocking(self, result: Result) -> list[str]:
        """The channels whose depth may be to blame for a hang: those that it waits for room in, and those that may
        have dropped a value. One that an endless kernel filled in passing, off the wait chain, is not among them."""
        if not (result.hang and result.hang.chain) or any(each.dropped for each in result.channels):
            return self.refusing(result)
        on_chain = {wait.who.name for wait in result.hang.chain if wait.who.kind in ("channel", "link")}
        in_passing = {name for name, kernel in self._droppers.items() if result._never_ends(kernel)} - on_chain
        suspects = self.awaiting_room(result.hang) | (self._may_drop - in_passing)
        return [name for name in self.refusing(result) if name in suspects]

    def starving(self, result: Result, suspects: Collection[str]) -> list[str]:
        waits = defaultdict[tuple[str, int], Counter[str]](Counter)
        for site in (each for each in result.sites if each.op == "read"):
            waits[site.kernel, site.unit][site.target] += site.stall_cycles
        return [name for own in waits.values() for name in own if name in suspects and own[name] < max(own.values())]

    def awaiting_room(self, hang: Hang) -> set[str]:
        """The channels that, in the wait chain, wait for their reader to make room."""
        return {
            wait.who.name
            for wait in hang.chain
            if wait.who.kind in ("channel", "link") and wait.waits_for == self._readers.get(wait.who.name)
        }
