"""An LLVM module as plain data, with the sizes and alignments of the target `spir64`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from stallscope.design.errors import Source
from stallscope.design.types import BOOL, Float, Int, Vector


@dataclass(frozen=True, slots=True)
class PointerType:
    space: int = 0


@dataclass(frozen=True, slots=True)
class ArrayType:
    element: "LlvmType"
    count: int


@dataclass(frozen=True, eq=False)
class StructType:
    fields: tuple["LlvmType", ...]
    packed: bool = False
    is_union: bool = False
    """Its fields are then those of one member, whose padding may hold another member's data."""

    @cached_property
    def alignment(self) -> int:
        return 1 if self.packed else max(map(_alignment_of, self.fields), default=1)

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        """Of each field, and last that of the struct's end."""
        offsets, end = [], 0
        for member in self.fields:
            offsets.append(end if self.packed else _aligned(end, _alignment_of(member)))
            end = offsets[-1] + size_of(member)
        return (*offsets, _aligned(end, self.alignment))


@dataclass(frozen=True, slots=True)
class OtherType:
    """`void`, or a type of which no kernel that we can run holds a value."""

    name: str


LlvmType: TypeAlias = Int | Float | Vector | PointerType | ArrayType | StructType | OtherType
VOID = OtherType("void")
PRIVATE, GLOBAL, CONSTANT, LOCAL = range(4)
"""The address spaces."""


def integer(bits: int) -> Int:
    """LLVM's integers have no sign. We call them signed until an operation says otherwise."""
    return BOOL if bits == 1 else Int(bits, signed=True)


def size_of(type: LlvmType) -> int:
    """In bytes, padding included."""
    match type:
        case Int() | Float() | Vector():
            return _aligned((type.bits + 7) // 8, _alignment_of(type))
        case ArrayType():
            return type.count * size_of(type.element)
        case StructType():
            return type.offsets[-1]
    return 8


def _alignment_of(type: LlvmType) -> int:
    match type:
        case Int() | Float() | Vector():
            natural = 1 << ((type.bits + 7) // 8 - 1).bit_length()
            return natural if isinstance(type, Vector) else min(natural, 8)
        case ArrayType():
            return _alignment_of(type.element)
        case StructType():
            return type.alignment
    return 8


def _aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str


@dataclass(frozen=True, eq=False, slots=True)
class Constant:
    type: LlvmType
    content: "int | bytes | tuple[Constant, ...] | Symbol | Instruction | None"
    """An integer or the bits of a float, where 0 fills any type; the bytes of a string or a table; members; an
    address; an expression; or nothing, for an undefined value."""


Operand: TypeAlias = str | Constant
"""A string names a parameter or an instruction's result."""


@dataclass(eq=False, slots=True)
class Instruction:
    opcode: str
    type: LlvmType = VOID
    """Of the result. For `alloca` it is what is allocated, and for `getelementptr` what is indexed."""
    operands: tuple[Operand, ...] = ()
    detail: Any = None
    """A comparison's predicate, a callee, the labels of a jump or a phi, the positions in an aggregate, the address
    space of a load, or the user's name for a variable."""
    flags: frozenset[str] = frozenset()
    name: str = ""
    where: Source | None = None
    copies: Mapping[int, tuple[str, LlvmType]] = field(default_factory=dict)
    """For a call, each argument that points at a struct which is passed (`byval`) or given back (`sret`)."""
    annotations: tuple[tuple[str, tuple[int | str, ...]], ...] = ()
    """For `alloca`: each attribute of the variable, with its arguments."""
    variable: str | None = None
    """For `alloca`: its node in the debug information."""


@dataclass(eq=False)
class Block:
    label: str
    phis: list[Instruction] = field(default_factory=list)
    instructions: list[Instruction] = field(default_factory=list)
    """The last is the terminator."""
    loop_start: Source | None = None
    """If the terminator goes back to the start of a `for`, `while` or `do`, the line of that keyword."""

    @property
    def successors(self) -> tuple[str, ...]:
        labels: tuple[str, ...] = self.instructions[-1].detail
        return labels


@dataclass(frozen=True, slots=True)
class Argument:
    name: str
    type: LlvmType
    flags: frozenset[str]


@dataclass(eq=False)
class Function:
    name: str
    arguments: list[Argument]
    debug: str | None
    blocks: dict[str, Block] = field(default_factory=dict)

    def instructions(self) -> list[Instruction]:
        return [each for block in self.blocks.values() for each in (*block.phis, *block.instructions)]


@dataclass(frozen=True, eq=False)
class Variable:
    """One that is declared outside every function, or `__local`, or `__constant`."""

    name: str
    type: LlvmType
    space: int
    is_constant: bool
    initial: Constant | None
    debug: str | None
