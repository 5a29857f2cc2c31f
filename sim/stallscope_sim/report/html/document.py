"""The frame of a page, and the parts that its sections share."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal, TypeAlias

from markupsafe import Markup

from stallscope_sim.report.listing import Listing, highest_ranked

from .markup import Content, tag

WIDTH = 1040
"""The width of a drawing, in CSS pixels."""

_STALL_BOUNDS = (1, 10, 30, 60)
_MOST_ROWS = 1500
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"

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
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", f"{heading.name}: {outcome} · Stallscope"),
        tag("style", Markup(files(__package__).joinpath("report.css").read_text(encoding="utf-8"))),
    )
    header = tag(
        "header",
        tag("p", tag("span.product", "Stallscope"), " ", tag("b", heading.name), " ", tag("code", heading.options)),
        tag("nav", (tag("a", section.title, href=f"#{anchor}") for anchor, section in present.items())),
    )
    body = (tag("section", tag("h2", each.title), each.content, id=anchor) for anchor, each in present.items())
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', header, tag('main', lead, body)), lang='en')}\n"


def card(mood: Mood, title: str, subtitle: str, *content: Content) -> Markup:
    """The box at the top of a page."""
    return tag(f"section.card.{mood}", tag("h1", title, " ", tag("small", subtitle)), content, id="verdict")


def note(*content: Content) -> Markup:
    return tag("p.note", content)


def folded(summary: str, *content: Content, is_open: bool = False) -> Markup:
    return tag("details", tag("summary", summary), content, open="" if is_open else None)


def table(listing: Listing) -> Markup:
    rows, text = listing.rows, listing.text_columns
    kept = highest_ranked([row.rank for row in rows], _MOST_ROWS)

    def cells(name: str, texts: Sequence[str]) -> Content:
        return (tag(name if column in text else f"{name}.n", cell) for column, cell in enumerate(texts))

    body = (tag("tr.notable" if rows[at].notable else "tr", cells("td", rows[at].cells)) for at in kept)
    return tag(
        "div.scroll",
        tag("table.figures", tag("thead", tag("tr", cells("th", listing.headings))), tag("tbody", body)),
        note(f"Of {len(rows):,} rows, these are the {len(kept):,} {listing.ranking}.") if rows[_MOST_ROWS:] else None,
        map(note, listing.notes[:_MOST_ROWS]),
    )


def drawing(label: str, height: float, *content: Content) -> Markup:
    """An SVG as wide as the page. `label` is for screen readers."""
    svg = tag("svg.chart", content, viewBox=f"0 0 {WIDTH} {height:.0f}", role="img", aria_label=label)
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
