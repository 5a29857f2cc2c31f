"""Lays out on-chip memory as a vendor's compiler banks it.

A *word* is the least step that any run-time index makes. Accesses cut it into *columns*, and each column is an array of
its own, so the copies of an unrolled access, and the fields of a struct, are independent.
"""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stallscope.design import limits
from stallscope.design.compiler import Compiler
from stallscope.design.errors import StallscopeError
from stallscope.design.expressions import Expressions
from stallscope.design.resources import Array
from stallscope.design.sums import Sum
from stallscope.design.types import U32, Struct, Type, byte_size
from stallscope.design.values import Value

from .attributes import copies_of, form_of
from .bits import to_bytes, type_at
from .linear import Sums
from .storage import Extent, Fetch, Fill, Put, Storage

_Stored = tuple[int | None, bytes | None]
"""The word that a store writes and what it writes there, each None unless it is a constant."""


@dataclass(frozen=True, eq=False)
class Column:
    offset: int
    type: Type
    array: Array
    blank: Value | Array | None = None
    """What its bank was last cleared to: a constant, or else a register."""


class Bank:
    """The on-chip arrays for one part of a variable. It has nothing to do with a bank of global memory."""

    def __init__(
        self,
        values: Expressions,
        storage: Storage,
        extent: Extent,
        accesses: list[Fetch | Put],
        fills: list[Fill],
        sums: Sums,
        compiler: Compiler,
        *,
        starts_at_zero: bool,
    ) -> None:
        self._values, self.storage, (self.first, self.end) = values, storage, extent
        self._starts_at_zero = starts_at_zero
        self._array = partial(Array, where=storage.where, form=form_of(storage, compiler), copies=copies_of(storage))
        if self.end - self.first > limits.ARRAY_BYTES:
            raise StallscopeError(
                f"'{storage.name}' needs {self.end - self.first:,} bytes on chip, and an array has at most "
                f"{limits.ARRAY_BYTES:,}: make it smaller, or keep it in global memory",
                storage.where,
            )
        places = [(access, sums.of_address(access.address)) for access in accesses]
        self.width = math.gcd(*(scale for _, place in places for scale in place.terms.values()))
        self.width = self.width or byte_size(storage.element)
        self.length = max(-(-(self.end - self.first) // self.width), 1)
        self.fills = [fill for fill in fills if self._overlap(fill) > 0]
        edges = [place.constant + size for access, place in places for size in (0, access.size)]
        edges += [edge for fill in self.fills for edge in fill.address.reach(fill.size) if self.first < edge < self.end]
        self._cuts = sorted({0, self.width, *((edge - self.first) % self.width for edge in edges)})

        self._clearings = [fill for fill in self.fills if self.is_cleared_by(fill)]
        self.generation: Array | None = None
        """Counts the clearings. A word is stored with that count, and reads as blank once the count has moved on."""
        if self._clearings and self.length > compiler.longest_cleared_by_stores:
            self.generation = Array(f"generation of {storage.name}", U32, 1, storage.where)

        self.columns = self._columns(places)
        """Those that something reads, by their offset in a word."""

    def _columns(self, places: list[tuple[Fetch | Put, Sum]]) -> dict[int, Column]:
        types: dict[int, Type] = {}
        stores: dict[int, list[_Stored]] = {}
        for access, place in places:
            stored = to_bytes(access.value) if isinstance(access, Put) else None
            for word, column, offset, size in self.pieces(place.constant, access.size):
                if isinstance(access, Put):
                    fixed = None if place.terms else word
                    stores.setdefault(column, []).append((fixed, stored and stored[offset : offset + size]))
                elif column not in types:
                    types[column] = type_at(access.data.type, offset, size)
        return {
            offset: self._column(offset, types[offset], stores.get(offset, []), len(types)) for offset in sorted(types)
        }

    @property
    def registers(self) -> list[Array]:
        held = (self.generation, *(column.blank for column in self.columns.values()))
        return [each for each in held if isinstance(each, Array)]

    def pieces(self, start: int, size: int) -> Iterator[tuple[int, int, int, int]]:
        """Cuts a range of the variable. Each piece has its word, its column, its offset in the range and its size."""
        start -= self.first
        for word in range(start // self.width, -(-(start + size) // self.width)):
            base = word * self.width - start
            cuts = self._cuts[bisect.bisect_left(self._cuts, -base) : bisect.bisect_right(self._cuts, size - base)]
            for column, end in pairwise(cuts):
                yield word, column, base + column, end - column

    def _overlap(self, fill: Fill) -> int:
        first, end = fill.address.reach(fill.size)
        return min(end, self.end) - max(first, self.first)

    def is_cleared_by(self, fill: Fill) -> bool:
        """It puts the same into every word."""
        return self._overlap(fill) == self.end - self.first and self.width % fill.period == 0

    def _column(self, offset: int, type: Type, stores: list[_Stored], columns: int) -> Column:
        storage, name = self.storage, self.storage.name
        if self.end - self.first < storage.size:
            name += f" from element {self.first // byte_size(storage.element)}"
        if columns > 1:
            name += f", byte {offset} of each {self.width}"
        table = self._table(offset, byte_size(type), stores)
        if table is not None or not self.generation:
            initial = self._words(storage.initial, offset, byte_size(type)) if any(storage.initial or ()) else None
            return Column(offset, type, self._array(name, type, self.length, data=table, initial=initial))
        blanks = {fill.at(self._values, self.first + offset, type) for fill in self._clearings}
        blank = blanks.pop()
        register = Array(f"blank of {name}", type, 1, storage.where) if blanks or to_bytes(blank) is None else None
        array = self._array(name, Struct((("value", type), ("generation", U32))), self.length)
        return Column(offset, type, array, register or blank)

    def _words(self, contents: bytes | None, offset: int, size: int) -> NDArray[np.uint8]:
        """A column's part of the variable's bytes."""
        data = (contents or b"")[self.first : self.end].ljust(self.length * self.width, b"\0")
        return np.frombuffer(data, np.uint8).reshape(self.length, self.width)[:, offset : offset + size].copy()

    def _table(self, offset: int, size: int, stores: list[_Stored]) -> NDArray[np.uint8] | None:
        """The contents of a column that can be a ROM, because each of its words is only ever given one constant."""
        if self.storage.data is not None:
            return self._words(self.storage.data, offset, size)
        if self.fills or self._starts_at_zero or self.storage.initial is not None or not stores:
            return None
        words: dict[int, bytes] = {}
        for word, stored in stores:
            if word is None or stored is None or words.setdefault(word, stored) != stored:
                return None
        data = b"".join(words.get(word, bytes(size)) for word in range(self.length))
        return np.frombuffer(data, np.uint8).reshape(self.length, size).copy()
