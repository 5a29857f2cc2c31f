"""The host's timeline: the whole run, a close-up that opens on the worst gap, and the gaps by their reason.

These drawings stand by themselves. `timeline.js` then redraws those that have `data-lanes`, to zoom and pan.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from stallscope_sim.engine.result import History, Result, Thing
from stallscope_sim.engine.wording import counted
from stallscope_sim.report.formatting import duration
from stallscope_sim.report.listing import Figure, Listing, Row
from stallscope_sim.report.marks import marked_things
from stallscope_sim.report.tables import time_figure, usage_listing

from .axes import Scale, time_axis
from .document import WIDTH, Section, drawing, folded, legend, note, table
from .markup import Content, data_script, shortened, tag, tip
from .timeline_data import MEANINGS, Delay, Interval, Lane, delays_of, lanes_of, script_data

# In pixels.
_LEFT, _RIGHT, _TOP, _ROW, _GAP, _SMALL_CHARACTER = 170, WIDTH - 30, 24, 30, 6, 5.8
_LEAST_BAR, _LEAST_COLUMN = 3, 6
_LANES_A_CHART, _MOST_LANES, _MOST_SHAPES, _MOST_DELAYS = 16, 240, 4000, 12
_FEW_INTERVALS, _LAST_INTERVALS = 24, 8


def timeline_section(result: Result, history: History) -> Section | None:
    end, every_lane = result.timeline.end_us, lanes_of(result, history)
    if not (end and every_lane and (result.commands or any(lane.of.kind == "host" for lane in every_lane))):
        return None
    marked = {Thing(thing.kind, thing.name) for thing in marked_things(result)}
    delays = delays_of(every_lane)[:_MOST_DELAYS]
    first, *others = groups = _grouped(every_lane, marked, {delay.lane for delay in delays})
    charts = _Charts([lane for group in groups for lane in group], marked)
    title, start, span = _opening(result, first, delays)
    windows = [_around(delay.longest, end) for delay in delays]
    data = script_data(charts.lanes, [start + span / 2, *(at + length / 2 for at, length in windows)])
    styles = {interval.style for lane in every_lane for interval in lane.intervals}
    styles |= {style for style, *_ in data["kinds"]}
    content: list[Content] = [legend(*((style, meaning) for style, meaning in MEANINGS.items() if style in styles))]
    if span < end:
        content += [tag("h3", "The whole run"), charts.whole(first, end, start, span)]
    content.append(tag("div", tag("h3", title), charts.live(first, start, start + span), id="close-up"))
    if others:
        more = f"{counted(sum(map(len, others)), 'row')} with fewer commands, of {len(every_lane):,} in all"
        content.append(folded(more, (charts.live(each, 0, end, _MOST_SHAPES // len(others)) for each in others)))
    if delays:
        content.append(tag("div", tag("h3", "The longest gaps"), table(_delay_listing(delays)), id="gaps"))
    if result.timeline.usage:
        content += [tag("h3", "Idle time by reason"), table(usage_listing(result))]
    pixels = _LEFT, _RIGHT, _TOP, _ROW, _GAP, _SMALL_CHARACTER
    content.append(
        data_script("timeline-data", data | {"end": end, "opening": (start, span), "gaps": windows, "pixels": pixels})
    )
    content.append(note(tag("code", "--trace PATH"), " writes every command in the Trace Event format, for Perfetto."))
    return Section("Timeline", content)


def _grouped(lanes: Sequence[Lane], marked: set[Thing], delayed: set[Lane]) -> list[list[Lane]]:
    """Each chart's lanes. The first takes DMA engines and what is delayed or marked, then hosts, then the fullest."""

    def rank(lane: Lane) -> tuple[int, ...]:
        return (
            lane.of.kind != "dma",
            lane not in delayed,
            lane.of not in marked,
            lane.of.kind != "host",
            -len(lane.intervals),
        )

    ranked = sorted(lanes, key=rank)
    groups = (set(ranked[at : at + _LANES_A_CHART]) for at in range(0, min(len(lanes), _MOST_LANES), _LANES_A_CHART))
    return [[lane for lane in lanes if lane in group] for group in groups]


def _opening(result: Result, lanes: Sequence[Lane], delays: Sequence[Delay]) -> tuple[str, float, float]:
    """The close-up's title, start and length. A run of few commands needs none, and is shown whole."""
    end, densest = result.timeline.end_us, max((lane.intervals for lane in lanes), key=len)
    if len(densest) > _FEW_INTERVALS:
        if result.hang or not delays:
            start = densest[-_LAST_INTERVALS].start
            return f"Close-up of the last {duration(end - start)}", start, end - start
        gap = delays[0].longest
        return f"Close-up of the longest gap: {duration(gap.length)}, at {duration(gap.start)}", *_around(gap, end)
    return "The whole run", 0, end


def _around(gap: Interval, end: float) -> tuple[float, float]:
    """The start and length of a window in which the gap has room for its label, and its neighbours show."""
    length = min(2.5 * gap.length, end)
    return min(max(gap.start - (length - gap.length) / 2, 0), end - length), length


def _delay_listing(delays: Sequence[Delay]) -> Listing:
    rows = []
    for delay in delays:
        gap = delay.longest
        times = map(time_figure, (delay.total_us, delay.usual_us, gap.length, gap.start))
        rows.append(Row((delay.lane.name, "\n".join(gap.lines[:2]), Figure(delay.times), *times)))
    return Listing(("Idle", "Reason", "Gaps", "In all", "Median", "Longest", "At"), (0, 1), rows, "")


class _Charts:
    def __init__(self, lanes: list[Lane], marked: set[Thing]) -> None:
        self.lanes, self._marked = lanes, marked

    def whole(self, lanes: Sequence[Lane], end: float, start: float, span: float) -> Content:
        """With a frame around the close-up."""
        x = Scale(0, end, _LEFT, _RIGHT)
        width, height = max(x(start + span) - x(start), 1), len(lanes) * (_ROW + _GAP) + 2
        frame = tag("rect.window", x=x(start), y=_TOP + 2, width=width, height=height)
        return self._chart("whole", lanes, x, _MOST_SHAPES // 2, frame)

    def live(self, lanes: Sequence[Lane], start: float, end: float, most: int = _MOST_SHAPES // 2) -> Content:
        numbers = json.dumps([self.lanes.index(lane) for lane in lanes])
        return self._chart("", lanes, Scale(start, end, _LEFT, _RIGHT), most, data_lanes=numbers)

    def _chart(
        self, style: str, lanes: Sequence[Lane], x: Scale, shapes_in_all: int, above: Content = None, **attributes: str
    ) -> Content:
        most, rows, is_summed = shapes_in_all // len(lanes), [], False
        for position, lane in enumerate(lanes):
            top, intervals = _TOP + _GAP + position * (_ROW + _GAP), lane.within(x.low, x.high)
            if len(intervals) <= min(most, (_RIGHT - _LEFT) // _LEAST_BAR):
                shapes: Content = [_bar(interval, x, top) for interval in intervals]
            else:
                # A column takes about three shapes.
                shapes = list(_columns(intervals, x, top, min(most // 3, (_RIGHT - _LEFT) // _LEAST_COLUMN)))
                is_summed = True
            label = tag("text.name.end", tip(lane.name), shortened(lane.name, 21), x=_LEFT - 14, y=top + _ROW / 2 + 4)
            rows.append(tag(f"g.lane.{'marked' * (lane.of in self._marked)}", label, tag("g.bars", shapes)))
        bottom = _TOP + _GAP + len(lanes) * (_ROW + _GAP)
        axis = tag("g.axis-lines", time_axis(x, _TOP, bottom))
        words = "Where commands are too many to draw, a column's heights are shares of its time."
        chart = drawing("The timeline", bottom + 6, axis, rows, above, style=style, **attributes)
        return chart, note(words) if is_summed else None


def _bar(interval: Interval, x: Scale, top: float) -> Content:
    left, right = x(max(interval.start, x.low)), x(min(interval.end, x.high))
    lines = _fitted(interval, int((right - left - 5) / _SMALL_CHARACTER))
    first = top + _ROW / 2 + 9.5 - 6 * len(lines)
    return tag(
        f"g.bar.{interval.style}",
        tip(*interval.lines, f"{duration(interval.length)}, from {duration(interval.start)}"),
        tag("rect", x=left, y=top, width=max(right - left - (right - left > 3), 0.5), height=_ROW),
        (tag("text.small.middle", line, x=(left + right) / 2, y=first + 12 * row) for row, line in enumerate(lines)),
    )


def _fitted(interval: Interval, room: int) -> list[str]:
    """Up to two lines of `room` characters, cut as timeline.js cuts them."""
    lines = interval.lines[: 0 if room < 5 else 1 if room < 12 else 2]
    return [line if len(line) <= room else f"{line[: room - 1]}…" for line in lines]


def _columns(intervals: Sequence[Interval], x: Scale, top: float, count: int) -> Iterator[Content]:
    """Cuts the time into `count` columns, and stacks in each the share of it that each style takes."""
    length = (x.high - x.low) / count
    spent: list[dict[tuple[str, str], float]] = [defaultdict(float) for _ in range(count)]
    for start, end, style, lines, _ in intervals:
        start, end = max(start - x.low, 0), min(end, x.high) - x.low
        for column in range(int(start / length), min(int(end / length) + 1, count)):
            spent[column][style, lines[0]] += min(end, (column + 1) * length) - max(start, column * length)
    width = (x.last - x.first) / count
    for column, times in enumerate(spent):
        base, parts = top + _ROW, []
        for style in MEANINGS:
            if (height := _ROW * sum(us for (own, _), us in times.items() if own == style) / length) >= 0.1:
                base -= height
                parts.append(tag(f"rect.{style}", x=x.first + column * width, y=base, width=width, height=height))
        longest = sorted(times.items(), key=lambda item: -item[1])[:4]
        shares = (f"{100 * us / length:.0f}% {label}" for (_, label), us in longest if us > 0)
        yield tag("g.column", tip(*shares), parts) if parts else None
