"""What a timeline shows: the intervals of each host thread, DMA engine and kernel, and the worst gaps among them."""

import bisect
import heapq
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from stallscope.design.errors import Source
from stallscope_sim.engine.result import Call, Gap, GapKind, History, Result, SpanKind, Thing
from stallscope_sim.engine.wording import short_place
from stallscope_sim.report.formatting import printable, thing_text

MEANINGS = {
    "busy": "kernel or transfer",
    "working": "host computing or enqueueing",
    "blocked": "host in a call, or no more commands",
    "unqueued": "gap: not yet queued by the host",
    "waiting": "gap: waiting for an event or its queue",
    "held": "gap: held by the driver",
    "merged": "short commands and gaps, merged",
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
MOST_INTERVALS = 40_000
"""For the script. Of more, each lane keeps its longest, and those at the places that the page leads to."""
_AROUND_A_PLACE = 50


class Interval(NamedTuple):
    start: float
    end: float
    style: str
    lines: tuple[str, ...]
    """What it is, and then the commands and the lines of the host that it concerns."""
    is_gap: bool = False

    @property
    def length(self) -> float:
        return self.end - self.start


@dataclass(frozen=True, eq=False)
class Lane:
    """The row of one host thread, DMA engine or kernel."""

    of: Thing
    intervals: list[Interval]
    """In the order of time, and without overlap."""

    @property
    def name(self) -> str:
        return self.of.name if self.of.kind == "kernel" else thing_text(self.of)

    def within(self, start: float, end: float) -> list[Interval]:
        first = bisect.bisect_right(self.intervals, start, key=lambda interval: interval.end)
        return self.intervals[first : bisect.bisect_left(self.intervals, end, key=lambda interval: interval.start)]


class Delay(NamedTuple):
    """The gaps of one lane that have the same reason and concern the same calls."""

    lane: Lane
    longest: Interval
    times: int
    usual_us: float
    total_us: float
    is_at_start: bool
    """The longest comes before the lane's first command."""


def lanes_of(result: Result, history: History) -> list[Lane]:
    intervals: dict[Thing, list[Interval]] = defaultdict(list)
    for span in result.timeline._spans:
        lines = span.name, _line(span.where)
        intervals[span.of].append(Interval(span.start_us, span.end_us, _STYLES[span.kind], lines))
    for thing, gaps in history.gaps.items():
        for gap in gaps:
            is_delay = gap.kind is not GapKind.NO_MORE_COMMANDS
            intervals[thing].append(Interval(gap.start_us, gap.end_us, _STYLES[gap.kind], _about(gap), is_delay))
    for command in result.commands:
        if command.runs_on and command.start_us is not None:
            end = result.timeline.end_us if command.end_us is None else command.end_us
            if end > command.start_us:
                place = f"{_line(command.where)}, queue {command.queue}{', never ended' * (command.end_us is None)}"
                named = f"{command.kind} {command.name}", place
                intervals[command.runs_on].append(Interval(command.start_us, end, "busy", named))
    return [Lane(thing, sorted(listed, key=lambda interval: interval.start)) for thing, listed in intervals.items()]


def _line(where: Source) -> str:
    """A host program without debug information has only its functions' names."""
    return f"line {where.line}" if where.line else short_place(where)


def _about(gap: Gap) -> tuple[str, ...]:
    """As in "waiting for a write" and "write a (line 31) → launch add (line 33)"."""

    def text(call: Call) -> str:
        return f"{call.name} ({_line(call.where)})"

    main, *others = sorted(gap.idle_us, key=lambda reason: -gap.idle_us[reason])
    calls = [text(gap.awaited)] if gap.awaited else []
    if gap.delayed:
        calls = [f"{calls[0]} → {text(gap.delayed)}" if calls else f"before {text(gap.delayed)}"]
    return main, *calls, *(f"also {reason}" for reason in others)


def delays_of(lanes: Sequence[Lane]) -> list[Delay]:
    """The longest first. But what a lane waits for at the start of a run is seldom a fault, so that comes last."""
    delays = []
    for lane in lanes:
        begun = next((interval.start for interval in lane.intervals if interval.style == "busy"), 0)
        alike = defaultdict(list)
        for interval in lane.intervals:
            if interval.is_gap:
                alike[interval.lines[:2]].append(interval)
        for gaps in alike.values():
            longest, lengths = (
                max(gaps, key=lambda gap: (gap.end > begun, round(gap.length, 6))),
                [gap.length for gap in gaps],
            )
            usual = statistics.median(lengths)
            delays.append(Delay(lane, longest, len(gaps), usual, sum(lengths), longest.end <= begun))
    return sorted(delays, key=lambda delay: (delay.is_at_start, -round(delay.longest.length, 6)))


def script_data(lanes: Sequence[Lane], places: Sequence[float]) -> dict[str, Any]:
    """`lanes` has a start, a length and a kind for each interval, and `kinds` a CSS class and then lines of text."""
    kinds: dict[tuple[str, ...], int] = {}

    def packed(interval: Interval) -> tuple[float, float, int]:
        kind = kinds.setdefault((interval.style, *interval.lines), len(kinds))
        return round(interval.start, 4), round(interval.length, 4), kind

    total = sum(len(lane.intervals) for lane in lanes)
    share = MOST_INTERVALS / total if total > MOST_INTERVALS else None
    listed = [[*map(packed, _thinned(lane, share, places) if share else lane.intervals)] for lane in lanes]
    return {"lanes": listed, "kinds": [[*map(printable, kind)] for kind in kinds], "styles": list(MEANINGS)}


def _thinned(lane: Lane, share: float, places: Sequence[float]) -> Iterator[Interval]:
    """Each interval that is kept can cost another, for those that are merged before it."""
    intervals = lane.intervals
    most = int(share * len(intervals)) // 2 + 1
    near = min(_AROUND_A_PLACE, most // (2 * len(places)) + 2)
    kept = set(heapq.nlargest(most, range(len(intervals)), key=lambda at: intervals[at].length))
    for place in places:
        middle = bisect.bisect_left(intervals, place, key=lambda interval: interval.end)
        kept.update(range(max(middle - near, 0), min(middle + near, len(intervals))))
    first = 0
    for at in [*sorted(kept), len(intervals)]:
        if at - first > 1:
            lines = "short commands and gaps, merged", "--trace has them all"
            yield Interval(intervals[first].start, intervals[at - 1].end, "merged", lines)
            first = at
        yield from intervals[first : at + 1]
        first = at + 1
