"""Each channel's fill over time."""

from collections.abc import Sequence

from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import History, Result
from stallscope_sim.engine.wording import counted
from stallscope_sim.report.marks import marked_things

from .axes import Scale, cycle_axis
from .document import WIDTH, Section, drawing, folded, note
from .markup import Content, number, shortened, tag, tip

_FEW_CHANNELS, _MOST_CHANNELS, _ROWS_A_DRAWING = 12, 400, 20
_LEFT, _RIGHT, _TOP, _ROW, _GAP = 170, WIDTH - 150, 24, 34, 12
_TITLE = "Channel fill"


def fill_section(schedule: Schedule, result: Result, history: History) -> Section | None:
    if not result.channels or len(history.fills.cycles) < 2:
        return None
    holding = [at for at, channel in enumerate(result.channels) if channel.max_fill]
    if not holding:
        return Section(_TITLE, note("No channel ever held a value from one cycle to the next."))
    charts = _Charts(schedule, result, history)
    ranked = sorted(holding, key=charts.interest, reverse=True)
    first, others = sorted(ranked[:_FEW_CHANNELS]), sorted(ranked[_FEW_CHANNELS:_MOST_CHANNELS])
    content = [charts.of(first), note(_explanation(result, history, len(result.channels) - len(holding)))]
    if others:
        drawings = (charts.of(others[at : at + _ROWS_A_DRAWING]) for at in range(0, len(others), _ROWS_A_DRAWING))
        rest = f", of {len(holding) - _FEW_CHANNELS:,}" if len(holding) > _MOST_CHANNELS else ""
        content.append(folded(f"{counted(len(others), 'channel')} with a lower or steadier fill{rest}", drawings))
    return Section(_TITLE, content)


def _explanation(result: Result, history: History, always_empty: int) -> str:
    spacing, has_links = history.fills.cycles[1], any(channel.kind == "link" for channel in result.channels)
    words = f"The mean fill of every {spacing:,} cycles." if spacing > 1 else "The fill in each cycle."
    words += f" A dashed line is the capacity{', which for a link includes the words in flight' if has_links else ''}."
    if always_empty:
        words += f" {counted(always_empty, 'channel')} never held a value from one cycle to the next."
    return words


class _Charts:
    """Channels are given by their index in the result."""

    def __init__(self, schedule: Schedule, result: Result, history: History) -> None:
        self._plans, self._result, self._history = schedule.channels, result, history
        names = {thing.name for thing in marked_things(result) if thing.kind in ("channel", "link")}
        self._marked = {at for at, channel in enumerate(result.channels) if channel.name in names}
        self._x = Scale(0, history.fills.cycles[-1], _LEFT, _RIGHT)

    def interest(self, at: int) -> tuple[bool, float]:
        """Marked channels rank highest, and then those whose fill is high or varies."""
        means = self._history.fills.means[:, at]
        return at in self._marked, float(means.mean() + 2 * means.std()) / self._top_of(at)

    def _top_of(self, at: int) -> int:
        """The fill at the top of the channel's row: its capacity, unless that would flatten the curve."""
        capacity, most = self._plans[at].capacity, self._result.channels[at].max_fill
        return max(capacity if capacity <= 8 * most else most, most)

    def of(self, channels: Sequence[int]) -> Content:
        bottom = _TOP + len(channels) * (_ROW + _GAP)
        rows = (self._row(at, _TOP + (row + 1) * (_ROW + _GAP)) for row, at in enumerate(channels))
        title = tag("text.tick.end", "cycle", x=_LEFT - 14, y=_TOP - 6)
        return drawing("Channel fill over time", bottom + 6, title, cycle_axis(self._x, _TOP, bottom), rows)

    def _row(self, at: int, base: float) -> Content:
        channel, capacity, fills = self._result.channels[at], self._plans[at].capacity, self._history.fills
        y = Scale(0, self._top_of(at), base, base - _ROW)
        heights = [number(y(mean)) for mean in fills.means[:, at]]
        steps = "".join(
            f"H{number(self._x(start))}V{height}"
            for start, before, height in zip(fills.cycles, heights[:1] + heights, heights, strict=False)
            if height != before
        )
        ending = (
            f"{self._history.final_fills[at]:,} at the end" if self._result.hang else f"mean {channel.mean_fill:,.1f}"
        )
        return tag(
            f"g.fill.{'marked' * (at in self._marked)}",
            tip(f"{channel.kind} {channel.name}: depth {channel.depth:,}, mean fill {channel.mean_fill:,.1f}"),
            tag("text.name.end", shortened(channel.name, 21), x=_LEFT - 14, y=base - _ROW / 2 + 4),
            tag("path.area", d=f"M{_LEFT},{base}V{heights[0]}{steps}H{_RIGHT}V{base}"),
            tag("line.base", x1=_LEFT, x2=_RIGHT, y1=base, y2=base),
            tag("line.capacity", x1=_LEFT, x2=_RIGHT, y1=y.last, y2=y.last) if y.high == capacity else None,
            tag("text.small", f"max {channel.max_fill:,} of {capacity:,}", x=_RIGHT + 12, y=base - _ROW / 2 - 3),
            tag("text.small", ending, x=_RIGHT + 12, y=base - _ROW / 2 + 11),
        )
