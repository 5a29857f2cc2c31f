"""Warnings that only a run's final counters can give."""

from collections.abc import Iterator, Sequence

from stallscope.design.errors import Notice
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import Counters
from stallscope_sim.engine.result import ChannelProfile
from stallscope_sim.engine.wording import counted


def idle_units(schedule: Schedule, counters: Counters) -> Iterator[Notice]:
    for plan in schedule.kernels:
        kernel, used = plan.kernel, sum(counters.units[position].launches > 0 for position in plan.units)
        if 0 < used < len(plan.units):
            remedy = (
                "launch more work-groups, with a smaller local_size, or use fewer units"
                if kernel.ndrange
                else "a task is one work-group, so call ss.global_id() and launch many, or make the units autorun"
            )
            message = f"kernel {kernel.name!r} used {used} of its {len(plan.units)} compute units; {remedy}"
            yield Notice("idle-units", message, kernel.where)


def leftovers(schedule: Schedule, channels: Sequence[ChannelProfile]) -> Iterator[Notice]:
    for plan, channel in zip(schedule.channels, channels, strict=True):
        if channel.leftover and plan.reader is not None:
            reader = schedule.units[plan.reader].kernel
            remedy = (
                f"a run does not wait for autorun kernel {reader.name!r}, so let a launched kernel read its results"
                if reader.autorun
                else f"make kernel {reader.name!r} read as many as are sent, or its next launch will get them first"
            )
            message = f"{channel.kind} {channel.name!r} has {counted(channel.leftover, 'value')} left unread; {remedy}"
            yield Notice("leftover", message, plan.channel.where)
