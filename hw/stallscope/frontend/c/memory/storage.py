"""Memory as C has it, in bytes, and the statements that stand for its accesses until it has been given a form."""

import enum
from collections.abc import Hashable
from dataclasses import dataclass, field

from stallscope.design.errors import Source
from stallscope.design.expressions import Expressions
from stallscope.design.resources import Channel, Pointer, alias_class
from stallscope.design.statements import Effect
from stallscope.design.types import Type, byte_size
from stallscope.design.values import Definition, Value

from .bits import gather

MAY_ALIAS = "pointers without restrict"
"""Their `Pointer.alias_set`."""


class Space(enum.Enum):
    PRIVATE = "private"
    LOCAL = "local"
    CONSTANT = "constant"
    GLOBAL = "global"
    CHANNEL = "channel"


@dataclass(frozen=True, eq=False)
class Storage:
    """A variable, the buffer behind a parameter, or an array of channels. Each is a row of `element`."""

    name: str
    space: Space
    element: Type
    size: int
    """In bytes. That of a buffer is not known, and given as 0."""
    where: Source
    data: bytes | None = None
    pointer: Pointer | None = None
    channels: tuple[Channel, ...] = ()
    reads_block: bool = False
    writes_block: bool = False
    """At that end of the channels, even a call that tells whether it succeeded waits."""
    is_ring: bool = False
    bounds: tuple[int, int] | None = None
    """For a single integer that starts at zero: the least and the most that it ever holds."""
    size_argument: str | None = None
    """For a `local` pointer: the u32 parameter with the bytes that its launch asks for. 0 asks for all of `size`."""
    attributes: tuple[tuple[str, tuple[int | str, ...]], ...] = ()
    """Those that shape its on-chip memory, each with its arguments."""
    initial: bytes | None = None
    """What a static variable holds at reset. It keeps its contents from launch to launch."""
    variable: str | None = field(default=None, metadata={"printed": False})
    """Its node in the debug information."""

    @property
    def alias_class(self) -> Hashable:
        """Equal for storages that may be the same."""
        return alias_class(self.pointer) if self.pointer else self


Extent = tuple[int, int]
"""A range of bytes: the first, and the one after the last."""
Terms = tuple[tuple[Value, int], ...]
"""Integers that are known only at run time, each with its stride in bytes."""


@dataclass(frozen=True, slots=True)
class Address:
    storage: Storage
    offset: int = 0
    terms: Terms = ()
    extent: Extent | None = None
    """With terms: the array, perhaps one row of a larger one, that they index."""

    def plus(self, offset: int) -> "Address":
        return Address(self.storage, self.offset + offset, self.terms, self.extent) if offset else self

    def reach(self, size: int) -> Extent:
        """The bytes that an access of `size` may touch."""
        return (self.extent or (0, self.storage.size)) if self.terms else (self.offset, self.offset + size)


@dataclass(frozen=True, eq=False, kw_only=True)
class Touch(Effect):
    """Any statement about the memory at an address."""

    address: Address


@dataclass(frozen=True, eq=False, kw_only=True)
class Fetch(Touch):
    """A load of any type, at any byte."""

    data: Value
    is_volatile: bool = False

    @property
    def size(self) -> int:
        return byte_size(self.data.type)


@dataclass(frozen=True, eq=False, kw_only=True)
class Put(Touch):
    """A store of any type, at any byte."""

    value: Value
    is_volatile: bool = False

    @property
    def size(self) -> int:
        return byte_size(self.value.type)


@dataclass(frozen=True, eq=False, kw_only=True)
class Exchange(Put):
    """An atomic function on global memory, which replaces `data` by `update(data, value, expected)`."""

    update: Definition
    expected: Value
    data: Value


@dataclass(frozen=True, eq=False, kw_only=True)
class Fill(Touch):
    """Repeats `value` over many bytes at a constant address, all in one step."""

    size: int
    value: Value

    @property
    def period(self) -> int:
        return byte_size(self.value.type)

    def at(self, values: Expressions, offset: int, type: Type) -> Value:
        """What it puts at an offset in the variable."""
        start = (offset - self.address.offset) % self.period
        pieces = [(at, self.value) for at in range(0, start + byte_size(type), self.period)]
        return gather(values, pieces, start, type)


@dataclass(frozen=True, eq=False, kw_only=True)
class Shift(Touch):
    """Each of many bytes at a constant address takes what the byte `distance` beyond it held, all in one step."""

    size: int
    distance: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Strided(Effect):
    """A fill or a shift that is repeated `count` times, `stride` bytes apart, all in one step: a column of an array."""

    first: Fill | Shift
    stride: int
    count: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Declare(Touch):
    """A variable begins its life, so nothing that it held matters any more."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Barrier(Effect):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Turn(Barrier):
    """Stands first in a loop whose trips the work-items of a group make in turn, though some may make fewer."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Promise(Effect):
    """Stands first in the body of a loop whose trips do not depend on each other through a storage, as `ivdep` says."""

    storage: Storage | None
    """None stands for all."""
    distance: int | None
    """If it holds only for trips that are fewer than this apart."""
    extent: Extent | None = None
    """If it is only about one member or row of the storage."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Keep(Effect):
    """Keeps a volatile load from being removed, though nothing uses its result."""

    value: Value
