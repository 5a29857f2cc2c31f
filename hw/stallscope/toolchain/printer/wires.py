"""One module's wires, and how a value is spelled in terms of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from .amaranth_internals import Nets, constant_of
from .names import Scope

# Verilator takes a longer replication for a mistake, and the lexers limit the length of a number and of a line.
_LONGEST_PIECE = 4096
_TERMS_ON_A_LINE = 8


def literal(number: int, width: int) -> str:
    number %= 1 << width
    if width > _LONGEST_PIECE:
        upper = literal(number >> _LONGEST_PIECE, width - _LONGEST_PIECE)
        return f"{{{upper},\n    {literal(number, _LONGEST_PIECE)}}}"
    return f"1'b{number}" if width == 1 else f"{width}'h{number:x}"


def bit_range(width: int) -> str:
    """What stands before the name in a declaration."""
    return f"[{width - 1}:0] " if width > 1 else ""


def selection(start: int, stop: int, width: int) -> str:
    """What follows a name of `width` bits to select some of them."""
    if stop - start == width:
        return ""
    return f"[{start}]" if stop - start == 1 else f"[{stop - 1}:{start}]"


def joined(terms: Sequence[str], separator: str) -> str:
    lines = (terms[first : first + _TERMS_ON_A_LINE] for first in range(0, len(terms), _TERMS_ON_A_LINE))
    return f"{separator.rstrip()}\n    ".join(separator.join(line) for line in lines)


def _attribute_value(value: Any) -> str:
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    return str(int(value))


def attribute_text(attributes: Mapping[str, Any]) -> str:
    listed = [f"{name} = {_attribute_value(value)}" for name, value in attributes.items() if "." not in name]
    return f"(* {', '.join(listed)} *) " if listed else ""


class Wires:
    """`declarations` come before all `statements`, so statements may stand in any order."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.declarations: list[str] = []
        self.statements: list[str] = []
        self._locations: dict[int, tuple[str, int, int]] = {}
        """By net: the wire that it is read from, its bit there, and that wire's width."""

    def bind(self, name: str, nets: Nets) -> None:
        """From now on these nets are read from `name`."""
        self._locations.update((net, (name, bit, len(nets))) for bit, net in enumerate(nets))

    def temporary(self, width: int, expression: str, stem: str = "_t") -> str:
        name = self.scope.claim(stem)
        self.declarations.append(f"wire {bit_range(width)}{name};")
        self.statements.append(f"assign {name} = {expression};")
        return name

    def text(self, nets: Nets) -> str:
        """An unsigned expression of exactly that width. Verilog has no empty value, so one is a single zero."""
        pieces = list(self._pieces(nets or (0,)))
        return pieces[0] if len(pieces) == 1 else f"{{{joined(pieces[::-1], ', ')}}}"

    def _pieces(self, nets: Nets) -> Iterator[str]:
        for is_constant, members in groupby(nets, lambda net: net < 2):
            run = list(members)
            if is_constant:
                yield literal(constant_of(run) or 0, len(run))
                continue
            start = 0
            while start < len(run):
                length, piece = self._piece(run, start)
                start += length
                yield piece

    def _piece(self, nets: Nets, start: int) -> tuple[int, str]:
        """The longest repetition of one bit, or else the longest slice of one wire, and its length."""
        name, bit, width = self._locations[nets[start]]
        length, most = 1, len(nets) - start
        while length < min(most, _LONGEST_PIECE) and nets[start + length] == nets[start]:
            length += 1
        if length > 1:
            return length, f"{{{length}{{{name}{selection(bit, bit + 1, width)}}}}}"
        while length < most and self._locations[nets[start + length]] == (name, bit + length, width):
            length += 1
        return length, name + selection(bit, bit + length, width)
