"""The parameters of the top function."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from stallscope.design import limits
from stallscope.design.errors import Source
from stallscope.design.network import Parameter
from stallscope.design.resources import Channel, Pointer, Words
from stallscope.design.types import U8, byte_size
from stallscope.frontend.c.lowering.context import UnitContext
from stallscope.frontend.c.memory.storage import Space, Storage

from .members import parts_in
from .scopes import Said
from .streams import Streams

BY_VALUE, BY_REFERENCE, BY_POINTER = range(3)
"""As in `stallscope/markers.h`."""
RESULT = "return"


@dataclass(eq=False)
class Port:
    """A value, some streams, or else memory: an array, or what a pointer or a reference leads to."""

    name: str
    storage: Storage
    passing: int
    parameter: Parameter | None = None
    channels: list[Channel] = field(default_factory=list)
    paths: tuple[str, ...] = ()
    """For each of those, what follows the port's name in C++, such as `[2].out`."""
    shape: tuple[int, ...] = ()
    count: int | None = None
    """Of its elements, if the source says."""
    bundle: str | None = None
    """That of an `m_axi` port."""
    is_array: bool = False
    is_read: bool = False
    is_written: bool = False

    @property
    def is_memory(self) -> bool:
        return self.storage.space is Space.GLOBAL


Contents = Callable[[Port], "int | Words | None"]
"""What a port's memory starts with, if the user gives that: so many zeros, or these words."""


def declare_port(
    unit: UnitContext,
    streams: Streams,
    name: str,
    type: str,
    passing: int,
    interfaces: Sequence[Said],
    where: Source,
    *,
    is_axi: bool,
) -> Port:
    """`type` is a node of the debug information. `is_axi` holds for an array or pointer that names no mode."""
    debug = unit.file.module.debug
    if parts := list(parts_in(debug, type, "stream")):
        storage = Storage(name, Space.PRIVATE, U8, int(debug.bare(type)["size"]) // 8, where)
        streams.declare(storage, parts, is_port=True)
        channels = [each.channel for each in streams.within(storage).values()]
        return Port(name, storage, passing, channels=channels, paths=tuple(each.path for each in parts))
    if passing == BY_VALUE:
        value = debug.type(type)
        return Port(name, Storage(name, Space.PRIVATE, value, byte_size(value), where), passing, Parameter(name, value))
    shape, element = debug.shape(type)
    stated = [said for said in interfaces if _mode(said) not in ("s_axilite", "")]
    axi = next((said for said in stated if _mode(said) == "m_axi"), None)
    is_row = bool(shape) or passing == BY_POINTER
    bundle = axi.pragma.options.get("bundle", "gmem") if axi else "gmem" if is_axi and is_row and not stated else None
    depth = max(
        (said.number("depth", 0, limits.BUFFER_BYTES // byte_size(element)) or 0 for said in interfaces), default=0
    )
    count = (depth or None) if passing == BY_POINTER else math.prod(shape)
    pointer = Pointer(name, element, is_on_chip=bundle is None)
    storage = Storage(name, Space.GLOBAL, element, 0, where, pointer=pointer)
    return Port(
        name, storage, passing, shape=(0, *shape) if passing == BY_POINTER else shape, count=count, bundle=bundle
    )


def _mode(interface: Said) -> str:
    pragma = interface.pragma
    modes = pragma.flags - {"register", "autorestart", "off", "both", "forward", "reverse"}
    return pragma.options.get("mode", min(modes, default="")).lower()
