"""Integers and conditions of the generated code, with Python's operators."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from llvmlite import ir

if TYPE_CHECKING:
    from .code import Code

BIT, BYTE, WORD, POINTER = ir.IntType(1), ir.IntType(8), ir.IntType(64), ir.PointerType()
NEVER = 1 << 62
"""A cycle that no run reaches."""
FURTHEST = 1 << 60
"""No jump is made from beyond this cycle, or to beyond twice it, so that the model's own numbers cannot overflow."""

Operand: TypeAlias = "Number | int"


def splat(type: Any, number: int) -> Any:
    return type([type.element(number)] * type.count) if isinstance(type, ir.VectorType) else type(number)


def _arithmetic(instruction: str) -> Callable[["Number", Operand], "Number"]:
    def apply(left: "Number", right: Operand) -> "Number":
        return Number(left.code, getattr(left.code.builder, instruction)(left.raw, left.like(right)))

    return apply


def _comparison(relation: str) -> Callable[["Number", Operand], "Number"]:
    def apply(left: "Number", right: Operand) -> "Number":
        outcome = left.code.builder.icmp_signed(relation, left.raw, left.like(right))
        left.code.never_wrapping.add(outcome)
        return Number(left.code, outcome)

    return apply


@dataclass(frozen=True, eq=False)
class Number:
    """An integer of the generated code, or a condition. Comparisons are signed; `//`, `%` and `>>` are not."""

    code: "Code"
    raw: Any

    __add__, __sub__, __mul__ = _arithmetic("add"), _arithmetic("sub"), _arithmetic("mul")
    __floordiv__, __mod__ = _arithmetic("udiv"), _arithmetic("urem")
    __and__, __or__, __xor__ = _arithmetic("and_"), _arithmetic("or_"), _arithmetic("xor")
    __lshift__, __rshift__ = _arithmetic("shl"), _arithmetic("lshr")
    __lt__, __le__, __gt__, __ge__ = _comparison("<"), _comparison("<="), _comparison(">"), _comparison(">=")
    equals, differs = _comparison("=="), _comparison("!=")

    def __invert__(self) -> "Number":
        return Number(self.code, self.code.builder.not_(self.raw))

    def __neg__(self) -> "Number":
        return Number(self.code, self.code.builder.neg(self.raw))

    def __bool__(self) -> bool:
        raise TypeError("a value of the generated code is not known yet: use `Code.when`")

    def like(self, other: Operand) -> Any:
        """`other` as an LLVM value of this one's width."""
        return other.resized(self.raw.type.width).raw if isinstance(other, Number) else self.raw.type(other)

    def resized(self, bits: int = 64, *, signed: bool = False) -> "Number":
        builder = self.code.builder
        cast = builder.trunc if bits < self.raw.type.width else builder.sext if signed else builder.zext
        return Number(self.code, cast(self.raw, ir.IntType(bits)))

    def choose(self, if_true: "Number", if_false: Operand) -> "Number":
        return Number(self.code, self.code.builder.select(self.raw, if_true.raw, if_true.like(if_false)))

    def at_most(self, other: Operand) -> "Number":
        return (self < other).choose(self, other)
