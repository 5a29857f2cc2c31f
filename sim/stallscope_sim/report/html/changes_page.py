"""The page of a comparison."""

from collections.abc import Iterator, Sequence

from stallscope_sim.profile.changes import Change, Comparison
from stallscope_sim.report.changes import (
    FIGURE_NAMES,
    SLIGHT,
    change_listing,
    change_name,
    outcome,
    remarks,
    run_text,
    value_figure,
)

from .document import WIDTH, Heading, Mood, Section, card, document, drawing, legend, note, table
from .markup import Content, shortened, tag, tip

_MOODS: dict[bool | None, Mood] = {True: "good", False: "bad", None: "open"}
_MOST_DRAWN = 12
_LEFT, _RIGHT, _ROW, _BAR = 380, WIDTH - 110, 36, 12


def comparison_html(comparison: Comparison, heading: Heading) -> str:
    words, is_good = outcome(comparison)
    runs = (("Before:", comparison.before), ("After:", comparison.after))
    lead = card(
        _MOODS[is_good],
        words,
        "",
        (tag("p.lead", tag("b", title), " ", run_text(run), ".") for title, run in runs),
        (tag("p", remark) for remark in remarks(comparison)),
    )
    largest = [change for change in comparison.changes[:_MOST_DRAWN] if change.size >= SLIGHT]
    sections = [
        Section("Largest changes", _chart(largest)) if largest else None,
        Section("All changes", table(change_listing(comparison))) if comparison.changes else None,
    ]
    return document(heading, words.lower(), lead, sections)


def _chart(changes: Sequence[Change]) -> Iterator[Content]:
    yield legend(("before", "before"), ("after", "after"))
    rows = (_row(change, 4 + position * _ROW) for position, change in enumerate(changes))
    yield drawing("The largest changes", len(changes) * _ROW, rows)
    yield note("The full width is 100%, the longer run, or the largest figure of that kind.")


def _row(change: Change, top: float) -> Content:
    name = f"{change_name(change)}, {FIGURE_NAMES[change.figure]}"
    values = {"before": change.before, "after": change.after}
    scale = max(abs(change.difference) / change.size, *(abs(value or 0) for value in values.values()))
    shapes = []
    for row, (style, value) in enumerate(values.items()):
        y, width = top + row * (_BAR + 1), (_RIGHT - _LEFT) * abs(value or 0) / scale
        shapes.append(tag(f"rect.{style}", x=_LEFT, y=y, width=max(width, 1), height=_BAR))
        shapes.append(tag("text.small", value_figure(change, value), x=_LEFT + width + 6, y=y + _BAR - 2))
    return tag("g.change", tip(name), tag("text.name.end", shortened(name, 50), x=_LEFT - 12, y=top + _BAR + 4), shapes)
