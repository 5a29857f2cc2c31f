"""What is known while a compute unit is lowered, and what the lowering asks of a dialect."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from stallscope.design.body import Body
from stallscope.design.compiler import Compiler
from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.expressions import Expressions
from stallscope.design.reported import LoopFigures, ReportedLoop
from stallscope.design.resources import Pointer
from stallscope.design.types import Type
from stallscope.design.values import Value

from ..llvm.model import Constant, Instruction
from ..llvm.module import Module
from ..memory.bits import Piece
from ..memory.fusion import FusionPragmas
from ..memory.rewriting import Statements
from ..memory.storage import Promise, Storage
from .items import Item, Reference

Library = Callable[[Body, str, Sequence[Value], Type], Value]
"""Calls the library function of that name."""


@dataclass(frozen=True)
class Dialect:
    """What holds for every file of a language that builds on C."""

    entry_prefix: str
    """A kernel's code is in the function whose symbol is this, and then the kernel's name."""
    pure_calls: tuple[str, ...]
    """How the names start of the built-ins that a loop's test may call twice, since they have no effect."""
    read_call: str
    write_call: str
    constant_qualifier: str
    """Messages advise these three."""


class Environment(Protocol):
    """What a dialect gives the code of one compute unit."""

    def call(self, unit: "UnitContext", instruction: Instruction, arguments: list[Item]) -> Item | None:
        """Lowers a call of a built-in or of a marker of its own, and refuses any other."""

    @property
    def has_work_items(self) -> bool:
        """The code that has been lowered runs once for each work-item of a launch."""

    def over_work_items(self, unit: "UnitContext", body: Statements) -> Statements:
        """Wraps such code in the loops of a launch."""


@dataclass(frozen=True, eq=False)
class FileContext:
    """What the kernels of a file share."""

    dialect: Dialect
    compiler: Compiler
    module: Module
    variables: Callable[[str], Storage]
    library_names: Collection[str]
    library: Library
    notices: dict[Notice, None]
    """A set that keeps its order."""
    reported: Mapping[ReportedLoop, Source | None] = field(default_factory=dict)
    """The loops of a vendor's report, each with its line in the user's files."""


@dataclass
class Hints:
    """The pragmas of one loop."""

    unroll: int | None = None
    """0 asks for all of its trips."""
    ii: int = 0
    """0 if none is stated."""
    most_in_flight: int | None = None
    coalesced: int = 1
    least_latency: int = 0
    is_pipelined: bool = True
    flushes: bool = False
    may_flatten: bool = True
    speculated: int | None = None
    most_interleaved: int | None = None
    promises: list[Promise] = field(default_factory=list)
    reported: LoopFigures | None = None
    """What a vendor's compiler made of the loop."""


class UnitContext:
    def __init__(
        self, file: FileContext, values: Expressions, environment: Environment, *, uses_addresses: bool
    ) -> None:
        self.file, self.values, self.environment = file, values, environment
        self.body = Body(self.values)
        self.items: dict[str | Constant, Item] = {}
        """What each name stands for now. Each copy of an unrolled body assigns it anew."""
        self.hints: dict[Source, Hints] = {}
        """For the loop that is about to start at a line."""
        self.fusion_pragmas = FusionPragmas()
        self.open_loops: list[int] = []
        """For each loop of the design around the present code, outermost first: the serial of its first value."""
        self.received: dict[Storage, Value] = {}
        self.to_send: dict[Storage, list[Piece]] = {}
        """An access to a channel is a marker and an assignment. These hold the word between the two,
        by the access's alias of the channel."""
        self.stored_pointers: dict[Storage, dict[int, Reference]] = {}
        """The pointers that arrays and structs hold, by their offsets."""
        self.uses_addresses = uses_addresses
        """Memory holds each `global` pointer as its address, so that it can be sent, and assigned freely."""
        self.exposed: set[Pointer] = set()
        """Those whose addresses it has taken as numbers."""
        self.is_indirect = False
        """It has made a pointer from an address."""
        self.copied_into: set[Storage] = set()
        """The private variables that hold bytes from outside the kernel, which may be addresses."""
        self.bits_in_use: dict[Value, int] = {}
        """For each loaded word that holds a `bool` or an integer of an odd width."""
        self.numbered: dict[Storage, int] = {}
        """The variables whose addresses have been used as numbers."""
        self.instructions = 0
        """How many have been run, for the limit on unrolling."""

    def warn(self, code: str, message: str, where: Source | None = None) -> None:
        self.file.notices[Notice(code, message, where or self.values.where)] = None

    def error(self, message: str) -> StallscopeError:
        return StallscopeError(message, self.values.where)
