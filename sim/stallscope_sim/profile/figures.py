"""Turns an engine's counters into the figures of a profile."""

from stallscope.design.errors import Source
from stallscope.design.resources import Channel
from stallscope.schedule.pipeline import Pipeline
from stallscope.schedule.plan import Schedule, UnitPlan
from stallscope.schedule.rates import wire_bits
from stallscope_sim.engine.protocol import Counters
from stallscope_sim.engine.result import (
    ChannelProfile,
    IntervalLimit,
    KernelProfile,
    PipelineProfile,
    SiteProfile,
    Wire,
)
from stallscope_sim.engine.wording import unit_index


def site_profiles(schedule: Schedule, counters: Counters) -> tuple[SiteProfile, ...]:
    profiles = []
    for site, counted in zip(schedule.sites, counters.sites, strict=True):
        unit, busy = schedule.units[site.unit], counters.units[site.unit].busy
        profiles.append(
            SiteProfile(
                id=site.id,
                kernel=unit.kernel.name,
                unit=unit.number,
                op=site.op,
                target=site.target,
                where=site.where,
                transfers=counted.transfers * site.words,
                stall_cycles=counted.stalled,
                stall_pct=_per(100 * counted.stalled, busy),
                occupancy_pct=_per(100 * counted.occupied, busy),
                activity_pct=_per(100 * counted.transfers, busy),
                idle_pct=_per(100 * (busy - counted.stalled - counted.occupied), busy),
                mb_per_s=_per(counted.transfers * site.bits, 8 * busy) * schedule.network.clock_mhz,
                first_cycle=counted.first_cycle if counted.transfers else None,
                last_cycle=counted.last_cycle if counted.transfers else None,
            )
        )
    return tuple(profiles)


def channel_profiles(schedule: Schedule, counters: Counters, cycles: int) -> tuple[ChannelProfile, ...]:
    return tuple(
        ChannelProfile(
            name=plan.channel.name,
            kind="link" if plan.channel.link else "channel",
            depth=plan.depth,
            max_fill=counted.max_fill * plan.channel.lanes,
            mean_fill=_per(counted.fill_sum * plan.channel.lanes, cycles),
            # An output port takes every word in the end, so what is on its way there is as good as delivered.
            leftover=0
            if plan.reader is None
            else counted.fill * plan.channel.lanes + counted.unsent - plan.yet_to_arrive(counted.unsent, cycles),
            dropped=counted.dropped,
            _where=plan.channel.where,
            _array=plan.channel.array,
            _wire=_wire(plan.channel),
        )
        for plan, counted in zip(schedule.channels, counters.channels, strict=True)
    )


def _wire(channel: Channel) -> Wire | None:
    if not (channel.link and channel.link.gbit_per_s):
        return None
    return Wire(channel.type.bits, wire_bits(channel), channel.lanes, channel.link.gbit_per_s)


def kernel_profiles(schedule: Schedule, counters: Counters) -> tuple[KernelProfile, ...]:
    return tuple(
        kernel_profile(unit, counted.launches, counted.busy)
        for unit, counted in zip(schedule.units, counters.units, strict=True)
    )


def kernel_profile(unit: UnitPlan, launches: int = 0, busy_cycles: int = 0) -> KernelProfile:
    index = unit_index(unit.kernel, unit.number)
    return KernelProfile(unit.kernel.name, unit.number, launches, busy_cycles, pipeline_profiles(unit), index)


def pipeline_profiles(unit: UnitPlan) -> tuple[PipelineProfile, ...]:
    return tuple(
        pipeline_profile(pipeline, where)
        for pipeline in unit.shown
        for where in (pipeline.where, *unit.fused.get(pipeline.where, ()))
    )


def pipeline_profile(pipeline: Pipeline, where: Source) -> PipelineProfile:
    """Like a vendor's report, it gives the II of one run."""
    ii, limit = pipeline.ii, IntervalLimit(pipeline.limit.reason, pipeline.limit.where) if pipeline.limit else None
    if shared := pipeline.interleaving:
        ii, limit = shared.ii, IntervalLimit(f"{shared.reason}; up to {shared.runs} runs interleave", shared.where)
    return PipelineProfile(where, ii, pipeline.latency, limit, "report" if pipeline.is_reported else "estimated")


def _per(amount: int, cycles: int) -> float:
    return amount / cycles if cycles else 0.0
