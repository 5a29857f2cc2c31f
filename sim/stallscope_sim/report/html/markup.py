"""Builds HTML and SVG. Whatever is not `Markup` is text, and is escaped."""

import json
from collections.abc import Iterable
from typing import TypeAlias

from markupsafe import Markup, escape

from stallscope_sim.report.formatting import printable

Content: TypeAlias = "str | Iterable[Content] | None"

_VOID_ELEMENTS = {"meta"}


def tag(name: str, /, *content: Content, **attributes: str | float | None) -> Markup:
    """`name` may end in classes, as in "rect.node.marked". In an attribute's name, _ stands for -."""
    element, *classes = name.split(".")
    given = {"class": " ".join(filter(None, classes)) or None, **attributes}
    listed = "".join(
        f' {key.replace("_", "-")}="{_text(value) if isinstance(value, str) else number(value)}"'
        for key, value in given.items()
        if value is not None
    )
    return Markup(f"<{element}{listed}>" + ("" if element in _VOID_ELEMENTS else f"{_text(content)}</{element}>"))


def data_script(anchor: str, data: object) -> Markup:
    """JSON for the page's script. With no < in it, no text can end the element."""
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return tag("script", Markup(text), type="application/json", id=anchor)


def number(value: float) -> str:
    """A coordinate, to a tenth of a pixel."""
    return f"{value:.1f}".removesuffix(".0")


def tip(*lines: str | None) -> Markup:
    """A shape's tooltip."""
    return tag("title", "\n".join(filter(None, lines)))


def shortened(text: str, most: int) -> str:
    """Cuts out the middle, since names often differ only in their ends."""
    return text if len(text) <= most else f"{text[: most - 1 - most // 3]}…{text[len(text) - most // 3 :]}"


def _text(content: Content) -> str:
    if isinstance(content, Markup):
        return str(content)
    if isinstance(content, str):
        return str(escape(printable(content)))
    return "".join(map(_text, content or ()))
