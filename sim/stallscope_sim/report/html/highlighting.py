"""Syntax highlighting by Pygments. It uses only grey and bold, which leaves colour to the figures."""

from collections.abc import Iterable, Iterator, Sequence

from pygments.lexers import get_lexer_by_name
from pygments.token import Token, is_token_subtype

from .markup import Content, shortened, tag

_MOST_CHARACTERS, _MOST_HIGHLIGHTED_LINES = 200, 20_000
_ELEMENTS = {Token.Comment.Preproc: "b", Token.Comment: "i", Token.String.Doc: "i", Token.Keyword: "b"}


def highlighted(lines: Sequence[str], wanted: Iterable[int], file: str) -> dict[int, list[Content]]:
    """The `wanted` lines of a file, by number. A very long line is shortened, and a very long file left plain."""
    code: dict[int, list[Content]] = {line: [] for line in wanted}
    is_plain = len(lines) > _MOST_HIGHLIGHTED_LINES
    for line, element, text in () if is_plain else _tokens(lines, file):
        if line in code and text:
            code[line].append(tag(element, text) if element else text)
    for line in code:
        if is_plain or len(lines[line - 1]) > _MOST_CHARACTERS:
            code[line] = [shortened(lines[line - 1], _MOST_CHARACTERS)]
    return code


def _tokens(lines: Sequence[str], file: str) -> Iterator[tuple[int, str | None, str]]:
    """Each token's line, HTML element and text. A token that spans lines is split."""
    lexer, line = get_lexer_by_name("python" if file.endswith(".py") else "c"), 1
    for _, kind, text in lexer.get_tokens_unprocessed("\n".join([*lines, ""])):
        element = next((element for family, element in _ELEMENTS.items() if is_token_subtype(kind, family)), None)
        for position, piece in enumerate(text.split("\n")):
            line += position > 0
            yield line, element, piece
