"""A whole design as plain, immutable data."""

import enum
from dataclasses import dataclass, field
from functools import cached_property

from .blocks import Block, VerilogModule
from .compiler import NATIVE, Compiler
from .errors import Notice, Source
from .resources import Banks, Buffer, Channel, Pointer
from .statements import Statement
from .types import GROUP_ID, U32, Type


class Implicit(enum.Enum):
    """Arguments that an NDRange kernel gets without declaring them, each of type GROUP_ID."""

    LOCAL_SIZE = "local_size"
    GROUP_COUNT = "group_count"
    FIRST_GROUP = "first_group"
    """The work-group with which the dispatcher started this compute unit. `NextGroup` gives the others."""


@dataclass(frozen=True, slots=True)
class Parameter:
    """A parameter that is passed by value."""

    name: str
    type: Type
    local_bytes: int | None = None
    """For a `__local` pointer, the size of its on-chip array. The value is the bytes that a launch gives it."""

    @property
    def is_local_size(self) -> bool:
        return self.local_bytes is not None


WORK_DIM = Parameter("range.work_dim", U32)
"""The number of a launch's dimensions. It follows the parameters of a kernel that asks, and no launch names it."""
GLOBAL_OFFSET = Parameter("range.offset", GROUP_ID)
"""Likewise, what is added to the global ids, under `Compiler.global_offsets`."""


@dataclass(frozen=True, kw_only=True)
class Language:
    """What differs by a kernel's source language: a few rules, and how messages spell things. Python is the default."""

    pointers_take_any_buffer: bool = False
    """Of any type whose elements have as many bytes as the pointer's."""
    follows_runtimes_sizes: bool = False
    """`Runtime.intel_work_sizes` holds for its kernels."""
    has_link_data: bool = True
    """Its input ports are fed by `d.link(data=)`. If not, the front end's own warning says how."""

    channel_fence: str = "ss.fence()"
    handover_fence: str = "ss.fence()"
    """One that orders both channels and global memory."""
    global_id: str = "ss.global_id()"
    asks_for_id: str = "calls ss.global_id()"
    channel_for_each_unit: str = "d.channels(...) indexed by ss.compute_id()"
    allow_aliasing: str = "use one name for it in the kernel"

    on_unproved_dependence: str | None = None
    on_missed_ii: str | None = None
    """What the language's usual compiler does with a loop whose II has that cause, or is above the `{ii}` asked for."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Kernel:
    name: str
    where: Source
    parameters: tuple[Parameter | Pointer, ...]
    units: tuple[tuple[Statement, ...], ...]
    """The body of each compute unit. Units that do not ask for their number may share one."""
    autorun: bool = False
    """Starts at reset. Its body is one endless loop of kind RESTART."""
    ndrange: bool = False
    """Its body holds loops of kind WORK_ITEMS, over work-groups and, inside, over their work-items."""
    required_local_size: tuple[int, int, int] | None = None
    most_local_size: int | None = None
    """The most work-items in a work-group."""
    most_local_extents: tuple[int, int, int] | None = None
    """The same for each dimension, where the source gives several."""
    most_dimensions: int = 3
    """Beyond so many, a launch's sizes must be 1."""
    sees_groups: bool = True
    """It could tell how its work-items are grouped."""
    language: Language = field(default=Language(), metadata={"printed": False})
    compiler: Compiler = NATIVE
    pipe_positions: tuple[int, ...] = ()
    """Where its source lists pipes among the parameters. They are channels, so `parameters` leaves them out."""
    unit_shape: tuple[int, ...] = ()
    """Where the source arranges the units in several dimensions, their extents. The last varies fastest."""
    block: Block | None = None
    """The user's own RTL, which this kernel only stands for."""
    stand_in: "Kernel | None" = None
    """What takes a block's place on the model."""
    stands_in: bool = False

    @cached_property
    def declared_parameters(self) -> tuple[Parameter | Pointer, ...]:
        """Those for which a launch gives arguments."""
        return tuple([each for each in self.parameters if each is not WORK_DIM and each is not GLOBAL_OFFSET])


@dataclass(frozen=True, slots=True)
class Start:
    """A launch in cycle 0, in a design with no host. A string among the arguments names a buffer."""

    kernel: str
    arguments: tuple[object, ...] = ()
    global_size: tuple[int, ...] | None = None
    local_size: tuple[int, ...] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Network:
    """Each channel has one writer and one reader among the compute units; a link may lack one, and is then a port."""

    clock_mhz: float
    banks: Banks
    channels: tuple[Channel, ...]
    buffers: tuple[Buffer, ...]
    kernels: tuple[Kernel, ...]
    notices: tuple[Notice, ...] = ()
    starts: tuple[Start, ...] | None = field(default=None, metadata={"printed": False})
    """With None and no host, every kernel that is not autorun starts."""

    @property
    def compiler_names(self) -> str:
        """As results give them: joined by `+` if the kernels have several."""
        return "+".join(sorted({kernel.compiler.name for kernel in self.kernels})) or NATIVE.name

    @property
    def quiet_cycles(self) -> int:
        """For how long nothing must move before its blocks count as at rest. 0 without blocks."""
        return max((kernel.block.quiet_cycles for kernel in self.kernels if kernel.block), default=0)

    @property
    def tables(self) -> dict[str, str]:
        """The files that its blocks load into memories, by name."""
        circuits = (kernel.block.circuit for kernel in self.kernels if kernel.block)
        return {name: text for each in circuits if isinstance(each, VerilogModule) for name, text in each.tables}

    @property
    def memory_compiler(self) -> Compiler:
        """All kernels share the banks, which follow the first kernel that takes a pointer."""
        users = (kernel for kernel in self.kernels if any(isinstance(each, Pointer) for each in kernel.parameters))
        return next((kernel.compiler for kernel in (*users, *self.kernels)), NATIVE)
