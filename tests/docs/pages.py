"""Reads the manual: its blocks of code, its commands, its links and its headings."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(path.relative_to(CHECKOUT).as_posix() for path in CHECKOUT.glob("docs/**/*.md"))]

_MARK = re.compile(r"<!-- ([a-z ]+): (.+) -->\n?")


@dataclass(frozen=True)
class Block:
    """Code as the page shows it. `mark` and `subject` come from a comment above it: `<!-- mark: subject -->`."""

    where: str
    language: str
    text: str
    mark: str = ""
    subject: str = ""


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse((CHECKOUT / page).read_text(encoding="utf-8"))


def _spans(page):
    return [(token.map[0] + 1, span) for token in _tokens(page) if token.type == "inline" for span in token.children]


def blocks(page):
    """In the page's order. Code within a sentence or a table has the language `inline`."""
    mark = ()
    for token in _tokens(page):
        where = token.map and f"{page}:{token.map[0] + 1}"
        if token.type in ("fence", "code_block"):
            yield Block(where, token.info, token.content, *mark)
        else:
            assert not mark, f"{where}: a mark must stand right above a block of code"
            spans = token.children or ()
            yield from (Block(where, "inline", span.content) for span in spans if span.type == "code_inline")
        found = token.type == "html_block" and _MARK.fullmatch(token.content)
        mark = found.groups() if found else ()


def commands(block):
    """Each command with the output quoted for it. Output can be quoted only after a `$ ` prompt."""
    if not block.text.startswith("$ "):
        return [(line, "") for line in block.text.replace("\\\n", " ").splitlines() if line.strip()]
    parts = re.split(r"^\$ ((?:.*\\\n)*.*)\n", block.text, flags=re.MULTILINE)
    return [(line.replace("\\\n", " "), output) for line, output in zip(parts[1::2], parts[2::2], strict=True)]


def links(page):
    targets = [(line, span.attrs.get("href") or span.attrs.get("src")) for line, span in _spans(page)]
    return [(f"{page}:{line}", target) for line, target in targets if target]


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = _tokens(page)
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def rows(page):
    """Those of all its tables, as lists of Markdown."""
    found = []
    for token, following in zip(_tokens(page), _tokens(page)[1:], strict=False):
        if token.type == "tr_open":
            found.append([])
        elif token.type in ("th_open", "td_open"):
            found[-1].append(following.content)
    return found
