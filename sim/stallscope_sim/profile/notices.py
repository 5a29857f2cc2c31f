"""Warnings that only a run's final counters can give."""

from collections.abc import Collection, Iterator, Sequence

from stallscope.design.errors import Notice
from stallscope.design.statements import Read, Write
from stallscope.schedule.actions import GlobalStore
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import Counters
from stallscope_sim.engine.result import ChannelProfile
from stallscope_sim.engine.wording import counted


def idle_units(schedule: Schedule, counters: Counters) -> Iterator[Notice]:
    for plan in schedule.kernels:
        kernel, used = plan.kernel, sum(counters.units[position].launches > 0 for position in plan.units)
        if 0 < used < len(plan.units):
            asking = kernel.language.global_id
            remedy = (
                "launch more work-groups, with a smaller local_size, or use fewer units"
                if kernel.ndrange
                else f"a task is one work-group, so call {asking} and launch many, or make the units autorun"
            )
            message = f"kernel {kernel.name!r} used {used} of its {len(plan.units)} compute units; {remedy}"
            yield Notice("idle-units", message, kernel.where)


def drops(schedule: Schedule, counters: Counters) -> Iterator[Notice]:
    for plan, port in zip(schedule.channels, counters.channels, strict=True):
        if port.dropped and plan.channel.data is not None:
            offered = len(plan.channel.data) - port.unsent
            message = (
                f"input {plan.channel.name!r} lost {port.dropped:,} of its {counted(offered, 'word')}, which found no "
                "room; `stallscope size` gives the depths that lose none"
            )
            yield Notice("dropped", message, plan.channel.where)


def not_arrived(schedule: Schedule, counters: Counters, cycles: int) -> Iterator[Notice]:
    for plan, port in zip(schedule.channels, counters.channels, strict=True):
        if words := plan.yet_to_arrive(port.unsent, cycles):
            message = f"the run ended before the last {counted(words, 'word')} of input {plan.channel.name!r} arrived"
            yield Notice("leftover", message, plan.channel.where)


def leftovers(schedule: Schedule, channels: Sequence[ChannelProfile], endless: Collection[str]) -> Iterator[Notice]:
    """`endless` names the launched kernels that have no exit."""
    for plan, channel in zip(schedule.channels, channels, strict=True):
        if channel.leftover and plan.reader is not None:
            reader = schedule.units[plan.reader].kernel
            remedy = (
                f"a run does not wait for autorun kernel {reader.name!r}, so let a launched kernel read its results"
                if reader.autorun
                else f"kernel {reader.name!r} has no exit, so let a kernel that ends read all its results"
                if reader.name in endless
                else f"make kernel {reader.name!r} read as many as are sent, or its next launch will get them first"
            )
            message = f"{channel.kind} {channel.name!r} has {counted(channel.leftover, 'value')} left unread; {remedy}"
            yield Notice("leftover", message, plan.channel.where)


def values_under_way(schedule: Schedule, counters: Counters, cycles: int, endless: Collection[str]) -> Iterator[Notice]:
    """A run does not wait for kernels that never end, so what one has read may never come out."""
    counted_at = {(site.unit, site.site): each for site, each in zip(schedule.sites, counters.sites, strict=True)}
    for plan in (plan for plan in schedule.kernels if plan.kernel.autorun or plan.kernel.name in endless):
        for position, pipeline in ((n, each) for n in plan.units for each in schedule.units[n].pipelines):
            sites = [(each.offset, site) for each in pipeline.stations for site in each.sites]
            reads = [(at, counted_at[position, site]) for at, site in sites if isinstance(site, Read)]
            writes = [(at, counted_at[position, site]) for at, site in sites if isinstance(site, Write | GlobalStore)]
            if any(
                read.transfers
                and write.occupied < read.occupied
                and (write.waiting or read.last_cycle + end - start >= cycles)
                for start, read in reads
                for end, write in writes
                if end > start
            ):
                kind, reader = (
                    ("autorun kernel", "launched kernel") if plan.kernel.autorun else ("kernel", "kernel that ends")
                )
                message = (
                    f"{kind} {plan.kernel.name!r} still holds values that it has read; "
                    f"a run does not wait for it, so let a {reader} read its results"
                )
                yield Notice("leftover", message, pipeline.where)
                break
