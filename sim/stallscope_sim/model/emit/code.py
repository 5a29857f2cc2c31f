"""A thin layer over llvmlite's IR builder: it hands out memory, and emits branches, loops and functions."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from stallscope.design.types import Type
from stallscope.design.values import Routine

from .control_state import ControlState
from .layout import TALLY_BYTES, Layout, Leaf, leaves_of
from .numbers import BIT, BYTE, POINTER, WORD, Number, Operand
from .places import Cell, Place, Region, Tally

_MOST_ALIGNED = 64
_LONG_BLOCK = 200


class Code:
    """One LLVM module under construction, with a record of what lies where in its memory."""

    def __init__(self) -> None:
        self.module = ir.Module()
        self.builder: Any = None
        self.sizes = dict.fromkeys(Region, 0)
        self.initial: list[tuple[Place, bytes]] = []
        self.control, self.layout = ControlState(), Layout()
        self.repeating: set[Any] = set()
        """Instructions whose results skipping ahead may take to be the same in every period."""
        self.never_wrapping: set[Any] = set()
        """Comparisons of the model's own counts and cycles, which need no check for overflow."""
        self.irreversible: set[Any] = set()
        """Copies to memory outside the regions, which restoring a snapshot would not undo."""
        self.routines: dict[Routine, Cell] = {}
        """The cells for the addresses of what the code calls, which `bind_routines` fills."""
        self._private_wires: list[tuple[range, Any]] = []
        self.moved = self.wire()
        """Something happened in this cycle."""
        self.wants_python = self.cell(bits=1)
        """The run must return after this cycle."""
        self.wants_room = self.cell(bits=1)
        """It must return because a channel's ring or an output port's record is full."""

    def ask_for_room(self, condition: Number) -> None:
        with self.when(condition, likely=False):
            self.wants_room.set(1)
            self.wants_python.set(1)

    def place(self, region: Region, size: int, initial: bytes = b"") -> Place:
        alignment = min(_MOST_ALIGNED, 1 << (size - 1).bit_length())
        offset = -(-self.sizes[region] // alignment) * alignment
        self.sizes[region] = offset + size
        place = Place(self, region, offset)
        if any(initial):
            self.initial.append((place, initial))
        return place

    def cell(self, initial: int = 0, *, bits: int = 64, flags: bool = False) -> Cell:
        """An integer in the state. Skipping ahead may extrapolate it, unless its bits are `flags`."""
        cell = self._cell(initial, bits, flags or bits == 1)
        if not cell.holds_flags:
            self.layout.leaves.append(Leaf(cell.offset, bits))
        return cell

    def control_cell(self, initial: int = 0, *, bits: int = 64, flags: bool = False) -> Cell:
        """A cell that must come back to the same value for a livelock to be proved."""
        self.control.cells.append(self.cell(initial, bits=bits, flags=flags))
        return self.control.cells[-1]

    def value_cell(self, type: Type, initial: int = 0, *, steers: bool) -> Cell:
        """A cell for one of a kernel's values. One that `steers` control is a control cell."""
        cell = self._cell(initial, type.bits, type.bits == 1)
        self.layout.leaves += leaves_of(type, cell.offset)
        if steers:
            self.control.cells.append(cell)
        return cell

    def _cell(self, initial: int, bits: int, flags: bool) -> Cell:
        size = -(-bits // 64) * 8
        place = self.place(Region.STATE, size, initial.to_bytes(size, "little", signed=True))
        return Cell(self, Region.STATE, place.offset, bits, flags)

    def tally(self) -> Tally:
        self.layout.tallies.append(self.place(Region.STATE, TALLY_BYTES).offset)
        return Tally(self, Region.STATE, self.layout.tallies[-1])

    def deadline(self, initial: int = 0) -> Cell:
        """A cell for the cycle in which a timer ends."""
        self.control.deadlines.append(self.cell(initial))
        return self.control.deadlines[-1]

    def wire(self, bits: int = 1, *, flags: bool = False) -> Cell:
        """A cell that is zero at the start of each cycle."""
        return Cell(self, Region.WIRES, self.place(Region.WIRES, -(-bits // 8)).offset, bits, flags or bits == 1)

    def clear_wires(self, wires: range) -> None:
        self.clear(Place(self, Region.WIRES, wires.start).address(), len(wires))

    @contextmanager
    def private_wires(self, ranges: Iterable[range]) -> Iterator[None]:
        """The code emitted within finds these wires on its function's stack, where LLVM can keep them in registers.

        They are zeroed when that function is entered, and no other function sees them.
        """
        for wires in ranges:
            aligned = wires.start - wires.start % _MOST_ALIGNED
            self._private_wires.append((wires, self.zeros_on_stack(wires.stop - aligned)))
        yield
        self._private_wires.clear()

    def base_of(self, place: Place) -> tuple[Any, int]:
        """A pointer to the memory that holds a place, and the offset in the place's region at which that starts."""
        if place.region is Region.WIRES:
            for wires, base in self._private_wires:
                if place.offset in wires:
                    return base, wires.start - wires.start % _MOST_ALIGNED
        return self.builder.function.args[place.region.value], 0

    def zeros_on_stack(self, size: int) -> Any:
        with self.builder.goto_entry_block():
            memory = self.builder.alloca(ir.ArrayType(BYTE, size))
            memory.type, memory.align = POINTER, _MOST_ALIGNED
            self.clear(memory, size)
        return memory

    def clear(self, start: Any, size: int) -> None:
        self.intrinsic("llvm.memset.p0.i64", ir.VoidType(), start, BYTE(0), WORD(size), BIT(0))

    def slot(self, count: Number, mask: Operand) -> Number:
        """An index into a ring. Snapshots copy a ring from its oldest slot on, so to them this is always the same."""
        slot = count & mask
        self.repeating.add(slot.raw)
        return slot

    def number(self, value: int, bits: int = 64) -> Number:
        return Number(self, ir.IntType(bits)(value))

    def truth(self, value: bool) -> Number:
        return self.number(int(value), 1)

    @property
    def now(self) -> Number:
        """The cycle being run. Every function that `define` gives takes it after the regions."""
        return Number(self, self.builder.function.args[len(Region)])

    def offset(self, pointer: Any, extra: Operand) -> Any:
        if isinstance(extra, int) and not extra:
            return pointer
        distance = extra.resized().raw if isinstance(extra, Number) else WORD(extra)
        return self.builder.gep(pointer, [distance], inbounds=True, source_etype=BYTE)

    def copy(self, target: Any, source: Any, size: int, *, irreversible: bool = False) -> None:
        call = self.intrinsic("llvm.memcpy.p0.p0.i64", ir.VoidType(), target, source, WORD(size), BIT(0))
        if irreversible:
            self.irreversible.add(call)

    def intrinsic(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = self.module.globals.get(name) or ir.Function(self.module, signature, name)
        return self.builder.call(function, arguments)

    def end_long_block(self) -> None:
        """Goes on in a new block if this one is long, as LLVM's time to compile a block outgrows its length."""
        if len(self.builder.block.instructions) > _LONG_BLOCK:
            following = self.builder.append_basic_block()
            self.builder.branch(following)
            self.builder.position_at_end(following)

    @contextmanager
    def when(self, condition: Number, *, likely: bool | None = None) -> Iterator[None]:
        with self.builder.if_then(condition.raw, likely):
            yield

    def either(self, condition: Number, if_true: Callable[[], None], if_false: Callable[[], None]) -> None:
        with self.builder.if_else(condition.raw) as (true, false):
            with true:
                if_true()
            with false:
                if_false()

    @contextmanager
    def early_exit(self) -> Iterator[Callable[[Number], None]]:
        """Yields `go_on_if`, which emits a jump past the rest of the `with` block for when its condition is false."""
        builder = self.builder
        after = builder.append_basic_block()

        def go_on_if(condition: Number) -> None:
            following = builder.append_basic_block()
            builder.cbranch(condition.raw, following, after)
            builder.position_at_end(following)

        yield go_on_if
        builder.branch(after)
        builder.position_at_end(after)

    @contextmanager
    def repeat(self, condition: Callable[[], Number]) -> Iterator[None]:
        builder = self.builder
        test, body, after = (builder.append_basic_block(name) for name in ("test", "body", "after"))
        builder.branch(test)
        builder.position_at_end(test)
        builder.cbranch(condition().raw, body, after)
        builder.position_at_end(body)
        yield
        builder.branch(test)
        builder.position_at_end(after)

    def call(self, function: Any, *words: Number) -> None:
        """Calls a function that `define` gave. The regions and `now` are passed on."""
        self.builder.call(function, [*self.builder.function.args[: len(Region) + 1], *(each.raw for each in words)])

    def define(self, name: str, emit: Callable[..., None], words: int = 0, *, inline: bool = False) -> Any:
        """A function of the regions, `now` and `words` further integers. `emit` gets those, and emits its body."""
        function = ir.Function(
            self.module,
            ir.FunctionType(ir.VoidType(), [POINTER] * len(Region) + [WORD] * (1 + words)),
            self.module.get_unique_name(name),
        )
        for region in function.args[: len(Region)]:
            region.add_attribute("noalias")
        function.attributes.add("nounwind")
        function.attributes.add("alwaysinline" if inline else "noinline")
        function.linkage = "internal"
        caller, self.builder = self.builder, ir.IRBuilder(function.append_basic_block())
        emit(*(Number(self, word) for word in function.args[len(Region) + 1 :]))
        self.builder.ret_void()
        self.builder = caller
        return function
