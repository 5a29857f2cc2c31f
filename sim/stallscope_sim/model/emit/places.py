"""The memory that the generated code works on.

There are three regions, so that LLVM can tell that they do not overlap. `state` holds what is addressed by constants,
`heap` what is indexed at run time, and `wires` what the parts tell each other within a cycle: it starts each as zeros.
"""

import enum
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from llvmlite import ir

from .layout import TALLY_BYTES
from .numbers import POINTER, Number, Operand

if TYPE_CHECKING:
    from .code import Code


class Region(enum.Enum):
    STATE = 0
    HEAP = 1
    WIRES = 2


@dataclass(frozen=True, eq=False)
class Place:
    """Some bytes of a region."""

    code: "Code"
    region: Region
    offset: int

    def address(self, extra: Operand = 0) -> Any:
        base, first = self.code.base_of(self)
        return self.code.offset(base, extra + (self.offset - first))


@dataclass(frozen=True, eq=False)
class Cell(Place):
    """A place that holds one integer."""

    bits: int
    holds_flags: bool = False
    """Its bits are conditions, rather than the digits of a number."""

    def get(self) -> Number:
        stored = self.code.builder.load(self.address(), typ=ir.IntType(-(-self.bits // 8) * 8), align=1)
        if self.holds_flags:
            self.code.repeating.add(stored)
        return Number(self.code, stored).resized(self.bits)

    def set(self, value: Operand) -> None:
        number = value.resized(self.bits) if isinstance(value, Number) else self.code.number(value, self.bits)
        self.code.builder.store(number.resized(-(-self.bits // 8) * 8).raw, self.address(), align=1)

    def add(self, value: Operand) -> None:
        self.set(self.get() + value)

    def raise_if(self, condition: Number) -> None:
        self.set(self.get() | condition)

    def pointed_at(self, extra: Operand) -> Any:
        """The address `extra` bytes past the one that the cell holds."""
        return self.code.offset(self.code.builder.load(self.address(), typ=POINTER), extra)


@dataclass(frozen=True, eq=False)
class Tally(Place):
    """A sum that is too wide to overflow, and that only Python reads."""

    def add(self, value: Number) -> None:
        builder, wide = self.code.builder, value.resized(8 * TALLY_BYTES, signed=True).raw
        self.code.repeating.add(wide)
        builder.store(builder.add(builder.load(self.address(), typ=wide.type, align=1), wide), self.address(), align=1)
