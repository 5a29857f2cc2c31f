"""Each channel's fill over time."""

from collections.abc import Sequence

from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import History, Result
from stallscope_sim.engine.wording import counted
from stallscope_sim.report.marks import marked_channels
from stallscope_sim.report.tables import fullness

from .axes import Scale, cycle_axis
from .document import WIDTH, Section, drawing, folded, note
from .links import Links
from .markup import Content, number, shortened, tag, tip

_FEW_CHANNELS, _MOST_MARKED, _MOST_FOLDED, _ROWS_A_DRAWING = 12, 24, 400, 20
_LEFT, _RIGHT, _TOP, _ROW, _GAP = 170, WIDTH - 150, 24, 34, 12
_TITLE = "Channel fill"


def charted_channels(result: Result) -> tuple[list[int], list[int]]:
    """By index, the fullest first: those that are shown, with the marked ones among them, and those that are folded."""
    if not result._history or len(result._history.fills.cycles) < 2:
        return [], []
    channels, names = result.channels, marked_channels(result)
    ranked = sorted(range(len(channels)), key=lambda at: (-fullness(channels[at]), -channels[at].max_fill))
    holding = [at for at in ranked if channels[at].max_fill]
    if not holding:
        return [], []
    shown = {*holding[:_FEW_CHANNELS], *[at for at in ranked if channels[at].name in names][:_MOST_MARKED]}
    return [at for at in ranked if at in shown], [at for at in holding if at not in shown][:_MOST_FOLDED]


def fill_section(schedule: Schedule, result: Result, history: History, links: Links) -> Section | None:
    if not result.channels or len(history.fills.cycles) < 2:
        return None
    first, others = charted_channels(result)
    if not first:
        return Section(_TITLE, note("No channel ever held a value from one cycle to the next."))
    charts, shown = _Charts(schedule, result, history, links), set(first)
    rest = [channel.max_fill for at, channel in enumerate(result.channels) if at not in shown]
    content = [charts.of(first), note(_explanation(result, history, rest.count(0)))]
    if others:
        holding = len(rest) - rest.count(0)
        of_all = f", of {holding:,}" if holding > len(others) else ""
        content.append(folded(f"{counted(len(others), 'channel')} with a lower fill{of_all}", charts.of(others)))
    return Section(_TITLE, content)


def _explanation(result: Result, history: History, always_empty: int) -> str:
    spacing, has_links = history.fills.cycles[1], any(channel.kind == "link" for channel in result.channels)
    words = f"The mean fill of every {spacing:,} cycles." if spacing > 1 else "The fill in each cycle."
    words += " The fullest for their depth come first."
    words += f" A dashed line is the capacity{', which for a link includes the words in flight' if has_links else ''}."
    if always_empty:
        words += f" {counted(always_empty, 'other channel')} never held a value from one cycle to the next."
    return words


class _Charts:
    """Channels are given by their index in the result."""

    def __init__(self, schedule: Schedule, result: Result, history: History, links: Links) -> None:
        self._plans, self._result, self._history, self._links = schedule.channels, result, history, links
        self._marked = marked_channels(result)
        self._x = Scale(0, history.fills.cycles[-1], _LEFT, _RIGHT)

    def _top_of(self, at: int) -> int:
        """The fill at the top of the channel's row: its capacity, unless that would flatten the curve."""
        capacity, most = self._plans[at].capacity, self._result.channels[at].max_fill
        return max(capacity if capacity <= 2 * most else most, most, 1)

    def of(self, channels: Sequence[int]) -> Content:
        """In several drawings, between which a printed page may end."""
        return [self._drawing(channels[at : at + _ROWS_A_DRAWING]) for at in range(0, len(channels), _ROWS_A_DRAWING)]

    def _drawing(self, channels: Sequence[int]) -> Content:
        bottom = _TOP + len(channels) * (_ROW + _GAP)
        rows = (self._row(at, _TOP + (row + 1) * (_ROW + _GAP)) for row, at in enumerate(channels))
        title = tag("text.tick.end", "cycle", x=_LEFT - 14, y=_TOP - 6)
        return drawing("Channel fill over time", bottom + 8, title, cycle_axis(self._x, _TOP, bottom), rows)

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
        name = tag("text.name.end", shortened(channel.name, 21), x=_LEFT - 14, y=base - _ROW / 2 + 4)
        return tag(
            f"g.fill.{'marked' * (channel.name in self._marked)}",
            tip(f"{channel.kind} {channel.name}: depth {channel.depth:,}, mean fill {channel.mean_fill:,.1f}"),
            tag("rect.ground", x=1, y=base - _ROW - _GAP / 2, width=WIDTH - 2, height=_ROW + _GAP),
            tag("a", name, href=self._links.to_source(channel)),
            tag("path.area", d=f"M{_LEFT},{base}V{heights[0]}{steps}H{_RIGHT}V{base}"),
            tag("line.base", x1=_LEFT, x2=_RIGHT, y1=base, y2=base),
            tag("line.capacity", x1=_LEFT, x2=_RIGHT, y1=y.last, y2=y.last) if y.high == capacity else None,
            tag("text.small", f"max {channel.max_fill:,} of {capacity:,}", x=_RIGHT + 12, y=base - _ROW / 2 - 3),
            tag("text.small", ending, x=_RIGHT + 12, y=base - _ROW / 2 + 11),
            id=self._links.channel_anchor(channel.name),
        )
