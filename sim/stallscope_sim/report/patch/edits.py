"""A place in a file that takes a depth."""

import re
from functools import lru_cache
from typing import NamedTuple

_LITERAL_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|//[^\n]*|/\*.*?\*/""", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\r?\n)*.*", re.MULTILINE)


class Edit(NamedTuple):
    """The text from `start` to `end` gives way to the number, between `before` and `after`."""

    start: int
    end: int
    before: str = ""
    after: str = ""


class UnpatchableError(Exception):
    """Its message follows "as"."""


@lru_cache(maxsize=8)
def line_starts(text: str) -> list[int]:
    """By line number. The last is the end of the text."""
    return [0, 0, *(found.end() for found in re.finditer("\n", text)), len(text)]


@lru_cache(maxsize=8)
def code_of(text: str) -> str:
    """C, with spaces in place of its comments, literals and directives."""
    for hidden in (_LITERAL_OR_COMMENT, _DIRECTIVE):
        text = hidden.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]), text)
    return text


def closer(code: str, opener: int) -> int:
    depth = 0
    for at in range(opener, len(code)):
        if not (depth := depth + (code[at] in "([{") - (code[at] in ")]}")):
            return at
    raise UnpatchableError("a macro hides one of its brackets")


def name_on_line(code: str, line: int, name: str) -> re.Match[str]:
    """Where a declaration names its variable."""
    start, end = line_starts(code)[line : line + 2]
    if found := re.compile(rf"(?<![\w.]){re.escape(name)}\b").search(code, start, end):
        statement = code[max(code.rfind(mark, 0, found.start()) for mark in ";{}") + 1 : found.start()]
        if statement.count("(") == statement.count(")"):
            return found
    raise UnpatchableError("a macro declares it")
