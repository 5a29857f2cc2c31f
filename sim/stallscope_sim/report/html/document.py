"""The frame of a page, and the parts that its sections share."""

import base64
import bisect
import hashlib
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal, TypeAlias

from markupsafe import Markup

from stallscope_sim.report.listing import Figure, Listing, Row

from .markup import Content, tag

WIDTH = 1040
"""The width of a drawing, in CSS pixels."""

_STALL_BOUNDS = (1, 10, 30, 60)
_MOST_ROWS = 1500
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{}'"

Mood: TypeAlias = Literal["good", "bad", "open"]
"""The CSS class that colours a verdict."""


@dataclass(frozen=True)
class Heading:
    """The design's file and the options that it ran with."""

    name: str
    options: str


@dataclass(frozen=True)
class Section:
    title: str
    content: Content


def document(heading: Heading, outcome: str, lead: Content, sections: Sequence[Section | None]) -> str:
    """The whole page. `outcome` goes into its title, and `lead` above the sections."""
    present = {section.title.lower().replace(" ", "-"): section for section in sections if section}
    script = '"use strict";\n' + _file("tables.js") + _file("timeline.js")
    policy = _POLICY.format(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode())
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("title", f"{heading.name}: {outcome} · Stallscope"),
        tag("style", Markup(_file("report.css"))),
    )
    header = tag(
        "header",
        tag("p", tag("span.product", "Stallscope"), " ", tag("b", heading.name), " ", tag("code", heading.options)),
        tag("nav", (tag("a", section.title, href=f"#{anchor}") for anchor, section in present.items())),
    )
    body = (tag("section", tag("h2", each.title), each.content, id=anchor) for anchor, each in present.items())
    whole = tag("html", head, tag("body", header, tag("main", lead, body), tag("script", Markup(script))), lang="en")
    return f"<!DOCTYPE html>\n{whole}\n"


def _file(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def card(mood: Mood, title: str, subtitle: str, *content: Content) -> Markup:
    """The box at the top of a page."""
    return tag(f"section.card.{mood}", tag("h1", title, " ", tag("small", subtitle)), content, id="verdict")


def note(*content: Content) -> Markup:
    return tag("p.note", content)


def folded(summary: str, *content: Content) -> Markup:
    return tag("details", tag("summary", summary), content)


def worst_rows(listing: Listing) -> list[Row]:
    """Those that a table shows, the worst first. Marked rows are never left out."""
    kept = sorted(listing.rows, key=lambda row: row.priority, reverse=True)[:_MOST_ROWS]
    return sorted(kept, key=lambda row: (row.idle and not row.marked, -row.rank))


def table(
    listing: Listing,
    link: Callable[[object], str | None] = lambda _: None,
    anchor: Callable[[object], str | None] = lambda _: None,
) -> Markup:
    """From what a row is about, `link` gives the target of its first cell, and `anchor` its own id."""
    rows, text = worst_rows(listing), listing.text_columns

    def cell(column: int, words: str, href: str | None) -> Markup:
        has_unit = isinstance(words, Figure) and " " in words
        value = repr(words.value) if isinstance(words, Figure) and has_unit else None
        return tag("td" if column in text else "td.n", tag("a", words, href=href) if href else words, data_v=value)

    def line(row: Row) -> Markup:
        cells = (cell(column, words, None if column else link(row.about)) for column, words in enumerate(row.cells))
        return tag(f"tr.{'notable' * row.notable}.{'marked' * row.marked}", cells, id=anchor(row.about))

    head = tag("tr", (tag("th" if at in text else "th.n", words) for at, words in enumerate(listing.headings)))
    cut = f"Of {len(listing.rows):,} rows, these are the {len(rows):,} {listing.ranking}."
    return tag(
        "div",
        tag("div.scroll.rows", tag("table.figures", tag("thead", head), tag("tbody", map(line, rows)))),
        note(cut) if len(rows) < len(listing.rows) else None,
        map(note, listing.notes[:_MOST_ROWS]),
    )


def drawing(label: str, height: float, *content: Content, style: str = "", **attributes: str) -> Markup:
    """An SVG as wide as the page. `label` is for screen readers, and `style` is a CSS class."""
    view = f"0 0 {WIDTH} {height:.0f}"
    svg = tag(f"svg.chart.{style}", content, viewBox=view, role="group", aria_label=label, **attributes)
    return tag("div.scroll", svg)


def stall_class(percent: float) -> str:
    """Goes by the figure as it is printed, so that two accesses at "60.0" have one colour."""
    return f"s{bisect.bisect_right(_STALL_BOUNDS, round(percent, 1))}"


def legend(*entries: tuple[str, str]) -> Markup:
    """Each entry is the CSS class of a swatch, or "" for none, and its meaning."""
    return tag("p.key", (tag("span", tag(f"i.{style}") if style else None, meaning) for style, meaning in entries))


def stall_legend() -> list[tuple[str, str]]:
    between = (f"{low}\u2013{high}" for low, high in itertools.pairwise(_STALL_BOUNDS))
    names = [f"under {_STALL_BOUNDS[0]}", *between, f"{_STALL_BOUNDS[-1]} or more"]
    return [("", "Stall%"), *((f"s{level}", name) for level, name in enumerate(names))]
