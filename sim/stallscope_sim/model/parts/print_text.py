"""Turns the model's log of prints into text. Numbers go through the C library, so they look as in a native build."""

import ctypes
import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from stallscope.design.formats import Field
from stallscope.design.statements import Print
from stallscope.design.types import Float, Int, byte_size, members, scalar_of

HEADER = struct.Struct("<qq")
"""A record of the log starts with its cycle and the number of its print. The packed arguments follow."""
# Enough for the largest double at the greatest precision that a format may ask for.
_LONGEST_FIELD = 8192


def size_of(statement: Print) -> int:
    return byte_size(statement.value.type) if statement.value else 0


def text_of(prints: Sequence[Print], log: bytes) -> Iterator[str]:
    """The records of one cycle are sorted by number, as the order in which units run is a matter of speed alone."""
    room = ctypes.create_string_buffer(_LONGEST_FIELD)
    for _, print_number, at in sorted(_records(prints, log)):
        parts = []
        for piece in prints[print_number].pieces:
            if isinstance(piece, str):
                parts.append(piece)
                continue
            layout, c_format, c_type = _reader(piece)
            lanes = []
            for number in layout.unpack_from(log, at):
                length = _snprintf()(room, _LONGEST_FIELD, c_format, c_type(number))
                lanes.append(ctypes.string_at(room, length).decode("utf-8", "surrogateescape"))
            parts.append(",".join(lanes))
            at += layout.size
        yield "".join(parts)


def _records(prints: Sequence[Print], log: bytes) -> Iterator[tuple[int, int, int]]:
    """The cycle and the number of each, and the offset of its arguments."""
    at = 0
    while at < len(log):
        cycle, number = HEADER.unpack_from(log, at)
        yield cycle, number, at + HEADER.size
        at += HEADER.size + size_of(prints[number])


def write_text(texts: Iterable[str]) -> None:
    """What the stream cannot encode is written as an escape."""
    stream = sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    for text in texts:
        stream.write(text if text.isascii() else _encodable(text, encoding))
    stream.flush()


def _encodable(text: str, encoding: str) -> str:
    whole = text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    return whole.encode(encoding, "backslashreplace").decode(encoding)


@cache
def _reader(field: Field) -> tuple[struct.Struct, bytes, Any]:
    scalar, lanes = scalar_of(field.type), len(members(field.type)) or 1
    c_type: Any
    if isinstance(scalar, Float):
        code, conversion, c_type = "f" if scalar.bits == 32 else "d", field.letter, ctypes.c_double
    else:
        assert isinstance(scalar, Int)
        code = {8: "b", 16: "h", 32: "i", 64: "q"}[scalar.bits]
        code = code if scalar.signed else code.upper()
        special = {"c": ("c", ctypes.c_int), "p": ("p", ctypes.c_void_p)}
        conversion, c_type = special.get(field.letter, (f"ll{field.letter}", ctypes.c_longlong))
    return struct.Struct(f"<{lanes}{code}"), f"%{field.layout}{conversion}".encode(), c_type


@cache
def _snprintf() -> Any:
    function = ctypes.CDLL(None).snprintf
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p]
    return function
