"""What kernels talk to: channels, links, global buffers and on-chip arrays.

Each is compared by identity. `data` holds packed words, one row of bytes each (see `packing`).
"""

import enum
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .compiler import NATIVE, Compiler
from .errors import Source
from .types import Type

Words: TypeAlias = NDArray[np.uint8]
Sideband: TypeAlias = tuple[tuple[str, str], ...]
"""Signals of an AXI4-Stream, such as `tlast`, each with the field of a struct that it carries."""


@dataclass(frozen=True, slots=True)
class Link:
    """What makes a channel an I/O link. No rate means one word a cycle."""

    gbit_per_s: float | None = None
    latency_ns: float = 0
    pad_to_bits: int | None = None
    lossy: bool = False
    """It is an input whose source cannot wait."""
    arrivals: bytes | None = field(default=None, repr=False)
    """For each word of an input's data, the first cycle in which it is offered, in 8 little-endian bytes."""
    ready: bytes | None = field(default=None, repr=False)
    """For each cycle of a repeating pattern, 1 if an output's sink takes a word, and else 0."""
    sideband: Sideband = ()


@dataclass(frozen=True, eq=False)
class Channel:
    name: str
    type: Type
    depth: int
    where: Source
    link: Link | None = None
    data: Words | None = field(default=None, metadata={"printed": False})
    """What an input port offers in a run."""
    array: str | None = None
    """The name of the channel array that this is a member of."""
    may_deepen: bool = False
    """The user stated no depth, and leaves it to the compiler."""
    compiler: Compiler = NATIVE
    lanes: int = 1
    """How many of the user's words make one of `type`, where calls were merged. Depths count the user's words."""
    is_fixed: bool = False
    """Its words stand for the copies of an array, so it cannot have another depth."""
    copies_of: str | None = field(default=None, metadata={"printed": False})
    """That array, if a pragma can give it more."""
    variable: str | None = None
    """In C++, what a pragma calls it or its array."""
    is_local: bool = False
    """A function declares that variable."""
    depth_where: Source | None = None
    """The pragma or directive that states its depth."""

    @property
    def least_depth(self) -> int:
        return self.depth if self.is_fixed else int(self.compiler.registers_channels)

    @property
    def word_bits(self) -> int:
        return self.type.bits // self.lanes


@dataclass(frozen=True, eq=False)
class Buffer:
    name: str
    type: Type
    count: int
    bank: int | str | None
    """A number, the name of a memory beside the board's default one, or None to leave it to the schedule."""
    where: Source
    data: Words | None = field(default=None, metadata={"printed": False})
    is_pool: bool = False
    """A host program's buffers are allocated in it, from its start on. Most of it may never be used."""
    is_on_chip: bool = False
    """It has a bank to itself, and kernels reach it as an `Array`."""
    bundle: str | None = None
    """That of an `m_axi` port in C++."""


@dataclass(frozen=True, eq=False)
class Pointer:
    """A kernel parameter that each launch binds to a buffer."""

    name: str
    type: Type
    alias_set: str | None = None
    """Pointers of one set may be bound to the same buffer. With no set, a pointer aliases nothing else."""
    is_indirect: bool = False
    """It is no parameter, and reaches every buffer: an index is an address, as from `AddressOf`, over its size."""
    is_constant: bool = False
    """It points into OpenCL's `constant` space."""
    location: str | None = None
    """The name of the memory that the kernel expects its buffer in."""
    is_on_chip: bool = False
    """A front end has yet to replace it by the `Array` that is an on-chip buffer."""


@dataclass(frozen=True, slots=True)
class AddressOf:
    """The key of a u64 argument: where a pointer's buffer starts, as a number that is the same in every kernel."""

    pointer: Pointer


class ArrayForm(enum.Enum):
    ANY = "left to the schedule"
    REGISTERS = "registers, even with run-time indices"
    RAM = "RAM, even with constant indices"
    SHIFT_REGISTER = "a ring that stands for a shift register, and so is read and written with no latency"


@dataclass(frozen=True, eq=False)
class Array:
    """On-chip memory, of which each compute unit has its own unless it is a `buffer`. With `data` it is a ROM."""

    name: str
    type: Type
    count: int
    where: Source
    data: Words | None = None
    form: ArrayForm = ArrayForm.ANY
    copies: int | None = None
    """How many trips in flight may each have their own, if the user says."""
    initial: Words | None = None
    """What it holds at reset, if not zeros."""
    buffer: str | None = None
    """The name of the on-chip buffer that it is. Other compute units and the host reach the same elements."""

    @property
    def is_ram(self) -> bool:
        """Of one that is not held in registers: it has the latencies of the compiler's RAM."""
        return self.form in (ArrayForm.ANY, ArrayForm.RAM)

    @property
    def index_bits(self) -> int:
        return max(1, (self.count - 1).bit_length())


Memory: TypeAlias = Buffer | Pointer | Array


def alias_class(memory: Memory) -> Hashable:
    """Equal for memories that may be the same."""
    return memory.alias_set or memory if isinstance(memory, Pointer) else memory


@dataclass(frozen=True, slots=True)
class Banks:
    """A board's global memory. With no rate, a bank delivers one 64-byte word a cycle and loses no time to switches."""

    count: int = 2
    gbyte_per_s: float | None = None
    latency_cycles: int | None = None
    """None leaves it to the compiler, as it does for `row_ns`."""
    switch_ns: float = 0
    """The bank's time lost on each word of a request, when the one before came from another site."""
    gather_ns: float = 0
    """The same, for each further element that the word gathers: a narrow site's bursts are shorter."""
    row_ns: float | None = None
    """The bank's time for a word in a row of the DRAM that it has to open first."""
    name: str = "DDR"
    """What a `buffer_location` calls these banks."""
