"""Deepens the channels whose depth is left to the compiler, so that paths of unequal latency meet without a stall."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stallscope.design.errors import Notice

from .actions import ChannelEnd, channel_end
from .graphs import cycle_labels, finishing_order
from .plan import ChannelPlan, UnitPlan

_MOST_NAMED = 4


@dataclass(frozen=True, slots=True)
class _EndSites:
    """The sites of one pipeline on one end of a channel."""

    pipeline: int
    ii: int
    offsets: list[int]


def deepened(channels: Sequence[ChannelPlan], units: Sequence[UnitPlan]) -> tuple[ChannelPlan, ...]:
    """A channel on a cycle of compute units gets the least depth, since there depth may decide what the design does."""
    if not any(plan.channel.may_deepen for plan in channels):
        return tuple(channels)
    pairs = {
        plan: (plan.writer, plan.reader)
        for plan in channels
        if plan.writer is not None and plan.reader is not None
        if not (units[plan.writer].kernel.block or units[plan.reader].kernel.block)
    }
    cycle = cycle_labels(len(units), pairs.values())
    ends = _busiest_ends(units)
    joins = {
        plan: (ends[ChannelEnd(plan.channel, writes=True)], ends[ChannelEnd(plan.channel, writes=False)])
        for plan in pairs
    }
    starts = _starts(sum(len(unit.pipelines) for unit in units), joins)

    def fitted(plan: ChannelPlan) -> ChannelPlan:
        if plan not in pairs or not plan.channel.may_deepen or plan.channel.link:
            return plan
        depth = _least_depth(plan)
        if cycle[pairs[plan][0]] != cycle[pairs[plan][1]]:
            writer, reader = joins[plan]
            wait = starts[reader.pipeline] - starts[writer.pipeline] + reader.offsets[0] - writer.offsets[0]
            depth = max(depth, -(-wait // max(writer.ii, reader.ii)) * len(writer.offsets) * plan.channel.lanes)
        return replace(plan, depth=depth, capacity=depth)

    return tuple(map(fitted, channels))


def _least_depth(plan: ChannelPlan) -> int:
    return max(plan.stated_depth, plan.channel.compiler.least_unstated_depth)


def deepening_notices(channels: Sequence[ChannelPlan]) -> Iterator[Notice]:
    plans = sorted((plan for plan in channels if plan.depth > _least_depth(plan)), key=lambda plan: -plan.depth)
    if plans:
        named = ", ".join(f"'{plan.channel.name}' to {plan.depth}" for plan in plans[:_MOST_NAMED])
        others = f" and {len(plans) - _MOST_NAMED} more" if len(plans) > _MOST_NAMED else ""
        yield Notice(
            "deepened",
            f"channels that state no depth were deepened to cover unequal latencies, as Intel's compiler does: "
            f"{named}{others}. Its figures differ, so state any depth that the design needs, or give --depth",
            plans[0].channel.where,
        )


def _busiest_ends(units: Sequence[UnitPlan]) -> dict[ChannelEnd, _EndSites]:
    """Where several pipelines use an end, the longest is taken for the one that does the work."""
    ends: dict[ChannelEnd, _EndSites] = {}
    pipelines = [pipeline for unit in units for pipeline in unit.pipelines]
    for number, pipeline in sorted(enumerate(pipelines), key=lambda each: each[1].latency):
        own: dict[ChannelEnd, _EndSites] = {}
        for site in pipeline.sites:
            if end := channel_end(site):
                own.setdefault(end, _EndSites(number, pipeline.ii, [])).offsets.append(pipeline.times[site])
        ends |= own
    return ends


def _starts(count: int, joins: dict[ChannelPlan, tuple[_EndSites, _EndSites]]) -> list[int]:
    """The relative time at which each pipeline starts a step, such that no value is read before it is written.

    Pipelines are visited writers first, and gathered into connected parts. When a reader joins two parts, one part is
    shifted in time as a whole so that neither waits. A value therefore waits only where two paths meet again.
    """
    feeds: list[list[tuple[int, int]]] = [[] for _ in range(count)]
    for plan, (writes, reads) in joins.items():
        feeds[reads.pipeline].append((writes.pipeline, writes.offsets[0] + plan.latency - reads.offsets[0]))
    starts, parts = [0] * count, dict[int, list[int]]()
    edges = ((writer.pipeline, reader.pipeline) for writer, reader in joins.values())
    for reader in reversed(finishing_order(count, edges)):
        # By the first member of each part that feeds the reader: when that part lets it start.
        earliest: dict[int, int] = {}
        for writer, lag in feeds[reader]:
            if writer in parts:
                part = parts[writer][0]
                earliest[part] = max(earliest.get(part, starts[writer] + lag), starts[writer] + lag)
        parts[reader], earliest[reader] = [reader], 0
        largest = max(earliest, key=lambda part: len(parts[part]))
        whole = parts[largest]
        for part in (part for part in earliest if part != largest):
            for member in parts[part]:
                starts[member] += earliest[largest] - earliest[part]
                parts[member] = whole
                whole.append(member)
    return starts
