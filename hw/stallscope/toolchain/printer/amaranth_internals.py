"""Amaranth's netlist is private and has no stubs. Using it is the reason why Amaranth's minor version is pinned."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, TypeAlias

ir: Any = import_module("amaranth.hdl._ir")
nir: Any = import_module("amaranth.hdl._nir")

Nets: TypeAlias = Sequence[int]
"""A value, lowest bit first. The nets 0 and 1 are those constants, and any other is one bit of a cell's output."""

_BIT_FIELD = 16


def outputs(cell: int, width: int, start: int = 0) -> Nets:
    first = cell << _BIT_FIELD | start
    return tuple(range(first, first + width))


def driver(net: int) -> tuple[int, int]:
    """The cell, and the bit of its output. Cell 0 holds the constants and the top level's inputs."""
    return divmod(net, 1 << _BIT_FIELD)


def constant_of(nets: Nets) -> int | None:
    if any(net > 1 for net in nets):
        return None
    return sum(int(net) << bit for bit, net in enumerate(nets))
