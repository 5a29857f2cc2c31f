"""The host's timeline: what each thread, DMA engine and kernel did, and the reason for each gap."""

import bisect
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stallscope_sim.engine.result import CommandRecord, Gap, GapKind, History, Result, Span, SpanKind, Thing
from stallscope_sim.engine.wording import counted
from stallscope_sim.report.formatting import duration, thing_text
from stallscope_sim.report.marks import marked_things
from stallscope_sim.report.tables import usage_listing

from .axes import Scale, time_axis
from .document import WIDTH, Section, drawing, folded, legend, note, table
from .markup import Content, shortened, tag, tip

# In pixels.
_LEFT, _RIGHT, _TOP, _ROW, _GAP, _SMALL_CHARACTER = 170, WIDTH - 30, 24, 30, 6, 5.8
_LEAST_BAR, _LEAST_COLUMN = 3, 6
_LANES_A_CHART, _MOST_LANES, _MOST_SHAPES, _CLOSE_UP_INTERVALS = 16, 240, 4000, 8
_LEGEND = {
    "busy": "kernel or transfer",
    "working": "host computing or enqueueing",
    "blocked": "host in a call, or no more commands",
    "unqueued": "gap: not yet queued by the host",
    "waiting": "gap: waiting for an event or its queue",
    "held": "gap: held by the driver",
}
"""By CSS class."""
_STYLES = {
    SpanKind.LAUNCH: "busy",
    SpanKind.WORKING: "working",
    SpanKind.BLOCKED: "blocked",
    GapKind.NO_MORE_COMMANDS: "blocked",
    GapKind.NOT_QUEUED: "unqueued",
    GapKind.WAITING: "waiting",
    GapKind.HELD: "held",
}


class _Interval(NamedTuple):
    start: float
    end: float
    style: str
    label: str
    origin: CommandRecord | Span | Gap


@dataclass(frozen=True)
class _Lane:
    """The row of one host thread, DMA engine or kernel."""

    of: Thing
    intervals: list[_Interval]
    """In the order of time, and without overlap."""

    def within(self, start: float, end: float) -> list[_Interval]:
        first = bisect.bisect_right(self.intervals, start, key=lambda interval: interval.end)
        return self.intervals[first : bisect.bisect_left(self.intervals, end, key=lambda interval: interval.start)]


def timeline_section(result: Result, history: History) -> Section | None:
    end, every_lane = result.timeline.end_us, _lanes(result, history)
    if not (end and every_lane and (result.commands or any(lane.of.kind == "host" for lane in every_lane))):
        return None
    marked = {Thing(thing.kind, thing.name) for thing in marked_things(result)}
    lanes, *others = _grouped(every_lane, marked)
    styles = {interval.style for lane in every_lane for interval in lane.intervals}
    content: list[Content] = [legend(*((style, meaning) for style, meaning in _LEGEND.items() if style in styles))]
    content.append(_chart(lanes, 0, end, marked, _MOST_SHAPES // 2))
    if others:
        more = f"{counted(sum(map(len, others)), 'row')} with fewer commands, of {len(every_lane):,} in all"
        content.append(folded(more, (_chart(each, 0, end, marked, _MOST_SHAPES // len(others)) for each in others)))
    content += _close_up(lanes, marked, end if result.hang else None)
    if result.timeline.usage:
        usage = table(usage_listing(result))
        content.append(folded("Idle time by reason", usage) if others else usage)
    return Section("Timeline", content)


def _grouped(lanes: Sequence[_Lane], marked: set[Thing]) -> list[list[_Lane]]:
    """The lanes of each chart. Marked lanes go into the first, then DMA engines, then those with the most to show."""
    ranked = sorted(lanes, key=lambda lane: (lane.of not in marked, lane.of.kind != "dma", -len(lane.intervals)))
    starts = range(0, min(len(lanes), _MOST_LANES), _LANES_A_CHART)
    groups = ({lane.of for lane in ranked[at : at + _LANES_A_CHART]} for at in starts)
    return [[lane for lane in lanes if lane.of in group] for group in groups]


def _close_up(lanes: Sequence[_Lane], marked: set[Thing], hang_us: float | None) -> Iterator[Content]:
    """A few commands of a run that has many: the last before a hang, or else some from halfway through them."""
    densest = max(lanes, key=lambda lane: len(lane.intervals)).intervals
    if len(densest) <= 3 * _CLOSE_UP_INTERVALS:
        return
    if hang_us is None:
        middle = len(densest) // 2
        start, end = densest[middle].start, densest[middle + _CLOSE_UP_INTERVALS - 1].end
        title = f"Close-up of {duration(end - start)}, starting at {duration(start)}"
    else:
        start, end = densest[-_CLOSE_UP_INTERVALS].start, hang_us
        title = f"Close-up of the last {duration(end - start)}"
    if active := [lane for lane in lanes if lane.within(start, end)]:
        yield tag("h3", title)
        yield _chart(active, start, end, marked, _MOST_SHAPES // 4)


def _lanes(result: Result, history: History) -> list[_Lane]:
    intervals: dict[Thing, list[_Interval]] = defaultdict(list)
    for span in result.timeline._spans:
        intervals[span.of].append(_Interval(span.start_us, span.end_us, _STYLES[span.kind], span.name, span))
    for thing, gaps in history.gaps.items():
        for gap in gaps:
            main_reason = max(gap.idle_us, key=gap.idle_us.__getitem__)
            intervals[thing].append(_Interval(gap.start_us, gap.end_us, _STYLES[gap.kind], main_reason, gap))
    for command in result.commands:
        if command.runs_on and command.start_us is not None:
            end = result.timeline.end_us if command.end_us is None else command.end_us
            if end > command.start_us:
                label = f"{command.kind} {command.name}"
                intervals[command.runs_on].append(_Interval(command.start_us, end, "busy", label, command))
    return [_Lane(thing, sorted(listed, key=lambda interval: interval.start)) for thing, listed in intervals.items()]


def _chart(lanes: Sequence[_Lane], start: float, end: float, marked: set[Thing], shapes_in_all: int) -> Content:
    x, most = Scale(start, end, _LEFT, _RIGHT), shapes_in_all // len(lanes)
    rows, is_summed = [], False
    for position, lane in enumerate(lanes):
        top, intervals = _TOP + _GAP + position * (_ROW + _GAP), lane.within(start, end)
        if len(intervals) <= min(most, (_RIGHT - _LEFT) // _LEAST_BAR):
            shapes: Content = [_bar(interval, x, top) for interval in intervals]
        else:
            # A column takes about three shapes.
            shapes = list(_columns(intervals, x, top, min(most // 3, (_RIGHT - _LEFT) // _LEAST_COLUMN)))
            is_summed = True
        name = lane.of.name if lane.of.kind == "kernel" else thing_text(lane.of)
        label = tag("text.name.end", tip(name), shortened(name, 21), x=_LEFT - 14, y=top + _ROW / 2 + 4)
        rows.append(tag(f"g.lane.{'marked' * (lane.of in marked)}", label, shapes))
    bottom = _TOP + _GAP + len(lanes) * (_ROW + _GAP)
    words = "Where commands are too many to draw, a column's heights are shares of its time."
    return drawing("The timeline", bottom, time_axis(x, _TOP, bottom), rows), note(words) if is_summed else None


def _bar(interval: _Interval, x: Scale, top: float) -> Content:
    left, right = x(max(interval.start, x.low)), x(min(interval.end, x.high))
    lines = _fitted(interval, int((right - left - 5) / _SMALL_CHARACTER))
    first = top + _ROW / 2 + 9.5 - 6 * len(lines)
    return tag(
        f"g.bar.{interval.style}",
        tip(*_about(interval)),
        tag("rect", x=left, y=top, width=max(right - left - (right - left > 3), 0.5), height=_ROW),
        (tag("text.small.middle", line, x=(left + right) / 2, y=first + 12 * row) for row, line in enumerate(lines)),
    )


def _fitted(interval: _Interval, room: int) -> list[str]:
    """The label in up to two lines of `room` characters. Where that is very little, only a command's first word."""
    if room < 4:
        return []
    lines = textwrap.wrap(interval.label, room, break_long_words=False)
    if len(lines) <= 2 and all(len(line) <= room for line in lines):
        return lines
    if room >= 8:
        return [shortened(line, room) for line in (lines[0], " ".join(lines[1:])) if line]
    return lines[:1] if interval.style == "busy" and len(lines[0]) <= room else []


def _about(interval: _Interval) -> Iterator[str]:
    """The lines of its tooltip."""
    origin = interval.origin
    if isinstance(origin, Gap):
        yield from (f"idle for {duration(us)}: {reason}" for reason, us in origin.idle_us.items())
    else:
        yield f"{interval.label}: {duration(interval.end - interval.start)}, line {origin.where.line}"
    if isinstance(origin, CommandRecord):
        yield f"queue {origin.queue}{', never ended' if origin.end_us is None else ''}"
    yield f"from {duration(interval.start)}"


def _columns(intervals: Sequence[_Interval], x: Scale, top: float, count: int) -> Iterator[Content]:
    """Cuts the time into `count` columns, and stacks in each the share of it that each style takes."""
    length = (x.high - x.low) / count
    spent: list[dict[tuple[str, str], float]] = [defaultdict(float) for _ in range(count)]
    for start, end, style, label, _ in intervals:
        start, end = max(start - x.low, 0), min(end, x.high) - x.low
        for column in range(int(start / length), min(int(end / length) + 1, count)):
            spent[column][style, label] += min(end, (column + 1) * length) - max(start, column * length)
    width = (x.last - x.first) / count
    for column, times in enumerate(spent):
        base, parts = top + _ROW, []
        for style in _LEGEND:
            if (height := _ROW * sum(us for (own, _), us in times.items() if own == style) / length) >= 0.1:
                base -= height
                parts.append(tag(f"rect.{style}", x=x.first + column * width, y=base, width=width, height=height))
        longest = sorted(times.items(), key=lambda item: -item[1])[:4]
        shares = (f"{100 * us / length:.0f}% {label}" for (_, label), us in longest if us > 0)
        yield tag("g.column", tip(*shares), parts) if parts else None
