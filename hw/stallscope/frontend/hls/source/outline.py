"""Finds the functions, pragmas and macros of preprocessed C++, without parsing it. The system's headers are skipped."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from stallscope.design.errors import Source
from stallscope.frontend.c.clang.tokens import path_in

_MARKER = re.compile(r'^# (\d+) ("(?:[^"\\\n]|\\.)*")([ \d]*)$', re.MULTILINE)
_MACRO = re.compile(r"^#(define|undef) (\w+).*", re.MULTILINE)
_QUOTED = r"""R"(?P<fence>[^(\s]*)\((?s:.*?)\)(?P=fence)"|"(?:[^"\\\n]|\\.)*"|(?<![0-9A-Fa-f])'(?:[^'\\\n]|\\.)+'"""
_PIECE = re.compile(rf"^[ \t]*#.*|{_QUOTED}|[{{}};]", re.MULTILINE)
_PRAGMA = re.compile(r"[ \t]*#\s*pragma\s+hls\b(.*)", re.IGNORECASE)
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_ATTRIBUTE = re.compile(r"\b(?:__attribute__|alignas|decltype)\s*(?=\()")
_OPENS_BODY = re.compile(r"(?:\)(?:\s|const|volatile|noexcept|override|final|&)*(?:->[^=]*)?|\})\s*\Z")
_TRANSPARENT = re.compile(r'(?:\bextern\s*"C\+*"|\bnamespace)\s*(?:#.*\s*)*\Z')
_CALLED = re.compile(r"(\w+)\s*\(")
_BRACKET = re.compile(rf"{_QUOTED}|[()\[\]{{}}]")


@dataclass
class Function:
    name: str
    head: str
    """From the end of what precedes it to its brace, without directives and attributes."""
    start: int
    opening: int
    closing: int = 0
    is_global: bool = True
    """It is in no class, and in no namespace that has a name."""
    pragmas: list[re.Match[str]] = field(default_factory=list)


class Outline:
    def __init__(self, preprocessed: str) -> None:
        """The text is from `clang -E -dD`. Positions are those in `text`, which has no definitions of macros."""
        self._macros: dict[str, list[tuple[int, str | None]]] = {}
        self.text = _MACRO.sub(self._note_macro, preprocessed)
        self._markers = list(_MARKER.finditer(self.text))
        self._starts = [marker.start() for marker in self._markers]
        self.functions: list[Function] = []
        self.stray_pragmas: list[re.Match[str]] = []
        """Those outside every function."""
        self._find_functions()

    def _note_macro(self, found: re.Match[str]) -> str:
        self._macros.setdefault(found[2], []).append((found.start(), found[0] if found[1] == "define" else None))
        return " " * len(found[0])

    def macros_for(self, code: str, position: int) -> dict[str, str]:
        """The definitions at a position of the macros that some code needs."""
        found, pending = dict[str, str](), re.findall(r"[A-Za-z_]\w*", code)
        while pending:
            name = pending.pop()
            earlier = [each for at, each in self._macros.get(name, ()) if at < position]
            if name not in found and earlier and (definition := earlier[-1]):
                found[name] = definition
                pending += re.findall(r"[A-Za-z_]\w*", definition)
        return found

    def marker_at(self, position: int) -> str:
        """A line that makes clang go on counting from there."""
        line, file = self._place(position)
        return f"\n# {line} {file}\n"

    def where(self, position: int) -> Source:
        line, file = self._place(position)
        return Source(os.path.normpath(path_in(file)), line)

    def _place(self, position: int) -> tuple[int, str]:
        marker = self._markers[bisect_right(self._starts, position) - 1]
        return int(marker[1]) + self.text.count("\n", marker.end() + 1, position), marker[2]

    def _pieces(self) -> Iterator[re.Match[str]]:
        for marker, end in zip(self._markers, [*self._starts[1:], len(self.text)], strict=True):
            if "3" not in marker[3].split():
                yield from _PIECE.finditer(self.text, marker.end(), end)

    def _find_functions(self) -> None:
        current, depth, start, scopes = None, 0, 0, list[bool]()
        for piece in self._pieces():
            text = piece[0]
            if pragma := _PRAGMA.match(self.text, *piece.span()):
                (current.pragmas if current else self.stray_pragmas).append(pragma)
            elif current:
                depth += (text == "{") - (text == "}")
                if not depth:
                    current.closing, current, start = piece.start(), None, piece.end()
            elif text in ("{", "}", ";"):
                if text == "{" and (current := self._function_opened(start, piece.start())):
                    self.functions.append(current)
                    current.is_global, depth = not any(scopes), 1
                elif text == "{":
                    scopes.append(not _TRANSPARENT.search(self.text[max(start, piece.start() - 200) : piece.start()]))
                elif text == "}":
                    del scopes[-1:]
                start = piece.end()

    def _function_opened(self, start: int, opening: int) -> Function | None:
        systems = (
            each
            for each in reversed(self._markers[bisect_right(self._starts, start) : bisect_right(self._starts, opening)])
            if "3" in each[3].split()
        )
        if last := next(systems, None):
            start = self._starts[bisect_right(self._starts, last.start())]
        head = _DIRECTIVE.sub("", self.text[start:opening])
        while attribute := _ATTRIBUTE.search(head):
            head = head[: attribute.start()] + head[closer(head, attribute.end()) + 1 :]
        # A brace with nothing before it follows a constructor's last initialiser.
        if head.strip() and not _OPENS_BODY.search(head):
            return None
        if not head.strip() and self.text[start - 1 : start] != "}":
            return None
        named = _CALLED.search(_without_template_brackets(head))
        return Function(named[1] if named else "", head, start, opening)


def closer(text: str, opener: int) -> int:
    """The position of the bracket that closes the one at `opener`."""
    depth = 0
    for found in _BRACKET.finditer(text, opener):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if not depth:
            return found.start()
    return len(text)


def _without_template_brackets(head: str) -> str:
    while (shorter := re.sub(r"<[^<>]*>", "", head)) != head:
        head = shorter
    return head
