"""What one run tells about other depths than its own."""

from stallscope.schedule import Schedule
from stallscope.schedule.actions import is_blocking
from stallscope_sim.engine.hang import Hang
from stallscope_sim.engine.result import Result, Thing

from .space import Depths


class Evidence:
    def __init__(self, schedule: Schedule) -> None:
        self._in_flight = {plan.channel.name: plan.capacity - plan.depth for plan in schedule.channels}
        self._readers = {
            plan.channel.name: Thing(
                "kernel", schedule.units[plan.reader].kernel.name, schedule.units[plan.reader].number
            )
            for plan in schedule.channels
            if plan.reader is not None and plan.writer is not None
        }
        # An input port and a non-blocking write are turned away without any stall being counted.
        self._refusing_without_stall = {plan.channel.name for plan in schedule.channels if plan.writer is None}
        self._refusing_without_stall |= {
            each.target for each in schedule.sites if each.op == "write" and not is_blocking(each.site)
        }

    def used(self, result: Result) -> Depths:
        """The peak fills. With these as depths, the run would have been the very same."""
        return {each.name: max(each.max_fill - self._in_flight[each.name], 0) for each in result.channels}

    def refusing(self, result: Result) -> list[str]:
        """The channels that may have turned a write away. Deepening only others would change nothing."""
        stalled = {site.target for site in result.sites if site.op == "write" and site.stall_cycles}
        return [
            each.name
            for each in result.channels
            if each.max_fill >= each.depth + self._in_flight[each.name]
            and (each.name in stalled or each.name in self._refusing_without_stall)
        ]

    def blocking(self, result: Result) -> list[str]:
        """The full channels that a hang waits on. One that an autorun kernel filled in passing is not among them."""
        if not (result.hang and result.hang.chain):
            return self.refusing(result)
        awaited = self.awaiting_room(result.hang)
        return [name for name in self.refusing(result) if name in awaited]

    def awaiting_room(self, hang: Hang) -> set[str]:
        """The channels that, in the wait chain, wait for their reader to make room."""
        return {
            wait.who.name
            for wait in hang.chain
            if wait.who.kind in ("channel", "link") and wait.waits_for == self._readers.get(wait.who.name)
        }
