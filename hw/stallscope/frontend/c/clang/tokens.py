"""The tokens of preprocessed C, each with the user's line."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stallscope.design.errors import Source

_NUMBERS = r"(?:[-+]?\d[\w.]*(?:(?<=[eEpP])[-+]\w+)?\s*,\s*){2,}(?=[-+]?\d)"
"""A list of numbers is one token, for speed: a long table is most of some files, and nothing in it is rewritten."""
_TOKEN = re.compile(rf"""\s*(?:{_NUMBERS}|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w$\x80-\xff]+|\S)""", re.ASCII)
_ARITHMETIC = re.compile(r"\((?:[-+*/%()<>=?:&|^~! ]|\d[\w.]*+){200,}+", re.ASCII)
"""A long stretch of nothing but literals and operators."""
_PARENTHESIS = re.compile(r"[()]")
_MARKER = re.compile(r'#\s*(?:line\s+)?(\d{1,10})\s+("(?:[^"\\]|\\.)*")')
_WORD_END = re.compile(r"[\w$]")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|.)")
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Token(NamedTuple):
    text: str
    """A directive is one token."""
    line: int
    file: str
    """In quotes."""
    spaced: bool = True
    """A space came before it. `+=` or `1.5` is several tokens here, which must be written back without spaces."""

    @property
    def is_directive(self) -> bool:
        return self.text.startswith("#") and len(self.text) > 1

    @property
    def is_word(self) -> bool:
        return self.text[0].isalpha() or self.text[0] == "_"

    @property
    def nesting(self) -> int:
        return _DEPTH.get(self.text, 0)

    @property
    def where(self) -> Source:
        return Source(os.path.normpath(path_in(self.file)), self.line)

    def standing_for(self, text: str) -> list["Token"]:
        """The tokens of `text`, at this one's line."""
        return list(_split(" " + text, self.line, self.file))


def path_in(quoted: str) -> str:
    return os.fsdecode(_ESCAPE.sub(_unescaped, quoted[1:-1]).encode("latin-1"))


def included_files(text: str) -> list[str]:
    """Those that the preprocessor entered, but for the system's headers, whose markers have further flags."""
    markers = filter(None, map(_MARKER.match, text.split("\n")))
    return list(dict.fromkeys(path_in(each[2]) for each in markers if each.string[each.end() :].split() == ["1"]))


def _unescaped_if_high(found: re.Match[str]) -> str:
    return _unescaped(found) if found[1] >= "200" and len(found[1]) == 3 else found[0]


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1], 8)) if len(found[1]) == 3 else {"t": "\t", "n": "\n"}.get(found[1], found[1])


def _split(text: str, line: int, file: str) -> Iterator[Token]:
    pieces, done = [], 0
    for start, end in _constant_expressions(text):
        pieces += [*_TOKEN.findall(text, done, start), text[start:end]]
        done = end
    for piece in pieces + _TOKEN.findall(text.rstrip(" \t\r\f\v"), done):
        word = piece.lstrip(" \t\r\f\v")
        yield Token(word, line, file, len(word) < len(piece))


def _constant_expressions(text: str) -> list[tuple[int, int]]:
    """The long ones, each inside its parentheses. Each is one token, as nested macros can make it a megabyte."""
    spans: list[tuple[int, int]] = []
    for stretch in () if '"' in text or "'" in text else _ARITHMETIC.finditer(text):
        opened = []
        for found in _PARENTHESIS.finditer(text, *stretch.span()):
            if found[0] == "(":
                opened.append(found.end())
            elif opened and found.start() - (start := opened.pop()) > 100 and text[start : start + 100].strip():
                while spans and spans[-1][0] > start:
                    spans.pop()
                spans.append((start, found.start()))
    return spans


def tokens_of(text: str) -> list[Token]:
    tokens: list[Token] = []
    line, file = 1, '"<input>"'
    # Some editors end a file with Ctrl-Z.
    for row in text.replace("\x1a", " ").split("\n"):
        if marker := _MARKER.match(row):
            # clang writes numeric escapes here, but does not read them.
            line, file = int(marker[1]), _ESCAPE.sub(_unescaped_if_high, marker[2])
            continue
        if row.lstrip(" \t").startswith("#"):
            tokens.append(Token(row.strip(" \t\r"), line, file))
        elif row.strip(" \t\r\f\v"):
            tokens += _split(" " + row, line, file)
        line += 1
    return tokens


def text_of(tokens: Sequence[Token]) -> str:
    """Source in which every token is at its line."""
    parts: list[str] = []
    line, file = -1, ""
    for token in tokens:
        if token.file != file or not 0 <= token.line - line <= 8 or token.is_directive:
            parts.append(f"\n# {token.line} {token.file}\n")
        else:
            # Rewriting can bring two words together that a bracket used to separate.
            is_spaced = token.spaced or (token.is_word and _WORD_END.match(parts[-1][-1]) is not None)
            parts.append("\n" * (token.line - line) + " " * is_spaced)
        parts.append(token.text)
        line, file = token.line, "" if token.is_directive else token.file
    return "".join(parts) + "\n"


def spelled(tokens: Sequence[Token]) -> str:
    return "".join(" " * token.spaced + token.text for token in tokens).strip()


def closer(tokens: Sequence[Token], opener: int) -> int | None:
    """The position of the bracket that closes the one at `opener`."""
    depth = 0
    for position in range(opener, len(tokens)):
        depth += tokens[position].nesting
        if depth <= 0:
            return position if position > opener else None
    return None


def split_at_commas(tokens: Sequence[Token]) -> list[list[Token]]:
    items: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += token.nesting
        if depth == 0 and token.text.rstrip().endswith(",") and not token.is_directive:
            *numbers, _ = token.text.split(",")
            for number in numbers:
                items[-1] += token.standing_for(number) if number else []
                items.append([])
        else:
            items[-1].append(token)
    return [item for item in items if item]


def listed(items: Sequence[list[Token]]) -> list[Token]:
    """With commas between them."""
    return [token for item in items for token in (*item, *item[-1].standing_for(","))][:-1]
