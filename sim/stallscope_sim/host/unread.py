"""The inputs that a design at rest has not consumed."""

from collections.abc import Iterable

from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import Counters


def unread_inputs(schedule: Schedule, counters: Counters, waiting: Iterable[int]) -> list[int]:
    """`waiting` are the sites that wait or poll. Words that were lost are unread if nothing waits for more."""
    awaited = {schedule.sites[position].target for position in waiting}
    return [
        at
        for at, (plan, port) in enumerate(zip(schedule.channels, counters.channels, strict=True))
        if plan.writer is None and (port.fill + port.unsent or (port.dropped and plan.channel.name not in awaited))
    ]
