"""The tables of a run's report, with a row for each thing. `listing.condensed` shortens them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from stallscope_sim.engine.result import ChannelProfile, KernelProfile, Result, Thing
from stallscope_sim.engine.wording import counted, indexed, listed_briefly
from stallscope_sim.profile.comparison import LoopComparison, LoopTiming
from stallscope_sim.profile.source_loops import SourceLoop

from .formatting import bandwidth, duration, position_text, unit_names
from .listing import Figure, Listing, Row, family, name_ranges
from .marks import marked_channels, marked_sites, marked_things, marked_units

_NOTABLE_STALL_PCT = 5
_MOST_REASONS = 4


def tenths(value: float) -> Figure:
    return Figure(value, f"{value:,.1f}")


def time_figure(us: float) -> Figure:
    return Figure(us, duration(us))


def line_figure(line: int) -> Figure:
    return Figure(line, str(line))


def site_listing(result: Result) -> Listing:
    rows, names = [], unit_names(result)
    marked = marked_sites(result)
    working = {(site.kernel, site.unit) for site in result.sites if site.transfers}
    for site in result.sites:
        unit, access = (site.kernel, site.unit), f"{site.op} {site.target}"
        figures = (Figure(site.transfers), tenths(site.stall_pct), tenths(site.occupancy_pct))
        rate = Figure(site.mb_per_s, bandwidth(site.mb_per_s))
        rows.append(
            Row(
                (names[unit], line_figure(site.where.line), access, *figures, rate),
                site.stall_pct,
                site.stall_pct >= _NOTABLE_STALL_PCT,
                like=(family(names[unit]), site.where, family(access)),
                idle=unit not in working or not (site.transfers or site.stall_cycles),
                marked=site.id in marked,
                about=site,
            )
        )
    headings = ("Kernel", "Line", "Access", "Transfers", "Stall%", "Occupancy%", "MB/s")
    return Listing(
        headings, (0, 2), rows, "that stall most", idleness="accesses moved nothing", slight=_NOTABLE_STALL_PCT
    )


def channel_listing(result: Result) -> Listing:
    rows, marked, has_drops = [], marked_channels(result), any(channel.dropped for channel in result.channels)
    for channel in result.channels:
        name = f"{channel.name} (link)" if channel.kind == "link" else channel.name
        figures = Figure(channel.depth), Figure(channel.max_fill), tenths(channel.mean_fill), Figure(channel.leftover)
        rows.append(
            Row(
                (name, *figures, *[Figure(channel.dropped)] * has_drops),
                fullness(channel) + channel.leftover + channel.dropped,
                like=(family(name), channel._where),
                idle=not (channel.max_fill or channel.leftover or channel.dropped),
                marked=channel.name in marked,
                about=channel,
            )
        )
    headings = ("Channel", "Depth", "Max fill", "Mean fill", "Left over", *["Dropped"] * has_drops)
    return Listing(headings, (0,), rows, "that are fullest", idleness="channels never held a value")


def fullness(channel: ChannelProfile) -> float:
    """The mean share of the channel that is in use. A link holds more than its depth."""
    return channel.mean_fill / max(channel.depth, channel.max_fill, 1)


def kernel_listing(result: Result) -> Listing:
    rows, limited, units = [], defaultdict(list), marked_units(result)
    has_report = any(pipeline.basis == "report" for kernel in result.kernels for pipeline in kernel.pipelines)
    for kernel in result.kernels:
        name, is_marked = indexed(kernel.name, kernel.index), (kernel.name, kernel.unit) in units
        usage: tuple[str, ...] = (name, Figure(kernel.launches), Figure(kernel.busy_cycles))
        own = Row((*usage, "", "", "", *[""] * has_report), like=family(name), idle=not kernel.launches, about=kernel)
        for position, pipeline in enumerate(kernel.pipelines):
            figures = (line_figure(pipeline.where.line), Figure(pipeline.ii), Figure(pipeline.latency))
            cells = (*usage, *figures, *[pipeline.basis] * has_report)
            like = (own.like, position, pipeline.where, pipeline.ii, pipeline.basis)
            rows.append(replace(own, cells=cells, rank=pipeline.ii, like=like, marked=is_marked))
            usage = (name, "", "")
            if limit := pipeline.limit:
                limited[pipeline.ii, (limit.where or pipeline.where).line, limit.reason].append(kernel.name)
        if not kernel.pipelines:
            rows.append(replace(own, marked=is_marked))
    notes = [
        f"II {ii} in {listed_briefly(name_ranges(names))}, set on line {line}: {reason}"
        for (ii, line, reason), names in sorted(limited.items(), key=lambda item: -item[0][0])
    ]
    headings = ("Kernel", "Launches", "Busy cycles", "Loop at line", "II", "Latency", *["Basis"] * has_report)
    return Listing(headings, (0, 6), rows, "with the highest II", notes, idleness="units never ran")


def loop_listing(units: Sequence[tuple[KernelProfile, Sequence[SourceLoop]]]) -> Listing:
    rows = []
    for kernel, loops in units:
        name = indexed(kernel.name, kernel.index)
        for position, loop in enumerate(loops):
            pipeline = loop.pipeline
            ii, limit = (pipeline.ii, pipeline.limit) if pipeline else (0, None)
            reason = f"line {(limit.where or loop.where).line}: {limit.reason}" if limit else loop.remark
            figures = (Figure(ii), Figure(pipeline.latency)) if pipeline else ("", "")
            like = (family(name), position, loop.where, ii, family(reason))
            rows.append(Row((name, position_text(loop.where), *figures, reason), ii, limit is not None, like))
    return Listing(("Kernel", "Loop", "II", "Latency", "Reason"), (0, 1, 4), rows, "with the highest II")


def comparison_listing(loops: Sequence[LoopComparison]) -> Listing:
    rows = []
    for loop in loops:
        ours, theirs = _timing_cells(loop.estimated), _timing_cells(loop.report)
        cells = (loop.kernel, position_text(loop.where), ours[0], theirs[0], ours[1], theirs[1], loop.basis)
        differs = ours[0] != theirs[0] and not (loop.report and loop.report.form == "outer")
        rows.append(Row(cells, differs, differs))
    notes = [f"The report on {position_text(loop.where)}: {loop.reason}" for loop in loops if loop.reason]
    headings = ("Kernel", "Loop", "Our II", "Report's", "Our latency", "Report's", "Basis")
    return Listing(headings, (0, 1, 6), rows, "that differ", list(dict.fromkeys(notes)))


def _timing_cells(timing: LoopTiming | None) -> tuple[str, str]:
    if timing is None:
        return "", ""
    ii = f">={timing.ii}" if timing.form == "outer" and (timing.ii or 1) > 1 else timing.form
    return str(timing.ii or "") if timing.form == "innermost" else ii, f"{timing.latency:,}" if timing.latency else ""


def usage_listing(result: Result) -> Listing:
    timeline, rows = result.timeline, []
    marked = {Thing(thing.kind, thing.name) for thing in marked_things(result)}
    for usage in timeline.usage:
        reasons = list(usage.idle_us.items())
        if len(reasons) > _MOST_REASONS + 1:
            rest = reasons[_MOST_REASONS:]
            reasons[_MOST_REASONS:] = [(counted(len(rest), "other reason"), sum(us for _, us in rest))]
        name = usage.of.name if usage.of.kind == "kernel" else f"DMA {usage.of.name.removeprefix('dma')}".strip()
        busy = time_figure(usage.busy_us), tenths(100 * usage.busy_us / (timeline.end_us or 1))
        idle = Figure(sum(usage.idle_us.values()), "\n".join(duration(us) for _, us in reasons))
        rank = timeline.end_us + 1 if usage.of.kind == "dma" else usage.busy_us
        rows.append(Row((name, *busy, idle, "\n".join(why for why, _ in reasons)), rank, marked=usage.of in marked))
    notes = []
    if len({usage.of.kind for usage in timeline.usage}) > 1:
        share = f"{100 * timeline.overlap_us / (timeline.end_us or 1):.1f}%"
        overlap = f"overlap for {duration(timeline.overlap_us)}, {share} of the run"
        notes.append(f"Transfers and kernels {overlap if timeline.overlap_us else 'never overlap'}.")
    return Listing(("Timeline", "Busy", "Busy%", "Idle", "Reason"), (0, 4), rows, "that are busiest", notes)
