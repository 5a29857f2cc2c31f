"""What the calls of our headers, and of the C library, mean in a design."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from stallscope.design import limits
from stallscope.design.errors import Source
from stallscope.design.statements import Effect
from stallscope.design.types import BOOL, U8, U32, Float, Int
from stallscope.design.values import Op, Value
from stallscope.frontend.c.llvm.mangling import plain_name
from stallscope.frontend.c.llvm.model import Instruction
from stallscope.frontend.c.lowering import accesses
from stallscope.frontend.c.lowering.context import UnitContext
from stallscope.frontend.c.lowering.items import Item, Reference, as_pointer, as_value, pointing_at
from stallscope.frontend.c.math.intrinsics import call_intrinsic
from stallscope.frontend.c.memory.rewriting import Statements
from stallscope.frontend.c.memory.storage import Address, Promise, Space, Storage

from . import copies
from .loops import VitisLoops
from .ports import RESULT, Port, declare_port
from .scopes import Said, Scopes, said_by
from .source.pragmas import Pragma
from .streams import Stream, Streams, can_access, converted, size_of

ALWAYS = "the test of a loop that has none"
"""The key of an argument that is true."""
_MARKER = "__stallscope_hls_"
_ALLOCATING = ("malloc", "calloc", "realloc", "free", "_Zn", "_Zd")


@dataclass(frozen=True, eq=False, kw_only=True)
class Boundary(Effect):
    """Stands between the copies of an unrolled loop in a dataflow region."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TaskMark(Effect):
    task: tuple[Storage, int] | None
    """The object, at the start of its code. None at the end."""


class HlsEnvironment:
    has_work_items = False

    def __init__(
        self,
        streams: Streams,
        scopes: Scopes,
        loops: VitisLoops,
        pragmas: Sequence[Pragma],
        names: Sequence[str],
        where: Source,
        *,
        pointers_are_axi: bool,
    ) -> None:
        """`names` are those of the top function's parameters, and `where` is its line."""
        self.streams, self._scopes, self._loops, self._pragmas = streams, scopes, loops, pragmas
        self._names, self._where, self._pointers_are_axi = [*names, RESULT], where, pointers_are_axi
        self.ports: dict[int, Port] = {}
        self.on_arrays: dict[Storage, list[Said]] = defaultdict(list)
        """The pragmas that name each variable."""
        self.blocks: dict[Stream, Storage] = {}
        """The memory of each stream of blocks."""
        self._turns: dict[tuple[Stream, bool], Storage] = {}

    def over_work_items(self, unit: UnitContext, body: Statements) -> Statements:
        return body

    def call(self, unit: UnitContext, instruction: Instruction, arguments: list[Item]) -> Item | None:
        values, body, name = unit.values, unit.body, instruction.detail.removeprefix(_MARKER)
        if not instruction.detail.startswith(_MARKER):
            return _library_call(unit, instruction, arguments)
        match name:
            case "read" | "try_read" | "write" | "try_write" | "can_read" | "can_write":
                return self._access(unit, name, *map(as_pointer, arguments))
            case "size":
                held = values.constant(U32, 0)
                for condition, each in self.streams.reached(unit, as_pointer(arguments[0])):
                    with body.under(condition):
                        held = values.binary(Op.OR, held, size_of(body, each.channel))
                return held
            case "copy" | "fill":
                target, source, size, _ = arguments
                assert not isinstance(source, tuple)
                in_registers = all(at.storage.name in self._scopes.in_registers for _, at in as_pointer(target).options)
                at_once = self._loops.is_in_pipeline(body.where) or (in_registers and name == "fill")
                copies.move(unit, as_pointer(target), source, as_value(size), at_once=at_once)
            case "pragma":
                self._pragma(unit, said_by(instruction, self._pragmas), as_pointer(arguments[1]))
            case "port":
                return self._port(
                    unit, as_value(arguments[0]).detail, as_pointer(arguments[1]), as_value(arguments[2]).detail
                )
            case "always":
                return values.argument(BOOL, ALWAYS)
            case "wait":
                body.fence()
            case "begin_task" | "end_task":
                task = _only_address(unit, as_pointer(arguments[0]), "a task") if arguments else None
                mark = TaskMark(
                    predicate=values.true, where=body.where, task=(task.storage, task.offset) if task else None
                )
                body.statements.append(mark)
            case "next_block":
                return self._next_block(
                    unit, as_pointer(arguments[0]), *(as_value(each).detail for each in arguments[1:])
                )
        return None

    def _access(self, unit: UnitContext, name: str, stream: Reference, word: Reference | None = None) -> Value:
        values, body = unit.values, unit.body
        succeeded = values.false
        for condition, each in self.streams.reached(unit, stream):
            channel = each.channel
            with body.under(condition):
                if word is None:
                    ok = can_access(body, channel, writes=name == "can_write")
                elif name.endswith("write"):
                    value, ok = converted(values, accesses.fetch(unit, word, each.word), channel.type), values.true
                    if name == "write":
                        body.write(channel, value)
                    else:
                        ok = body.try_write(channel, value)
                else:
                    ok, value = (values.true, body.read(channel)) if name == "read" else body.try_read(channel)
                    with body.under(ok):
                        accesses.put(unit, word, converted(values, value, each.word))
            succeeded = values.any_of(succeeded, ok)
        return succeeded

    def _port(self, unit: UnitContext, position: int, described: Reference, passing: int) -> Reference:
        debug, name = unit.file.module.debug, self._names[position]
        pointer = debug.bare(debug.fields(described.options[0][1].storage.variable)["type"])
        interfaces = self._scopes.interfaces.get(name, ())
        port = self.ports[position] = declare_port(
            unit,
            self.streams,
            name,
            pointer.get("baseType", "null"),
            passing,
            interfaces,
            self._where,
            is_axi=self._pointers_are_axi,
        )
        port.is_array = debug.bare(pointer.get("baseType", "null")).get("tag") == "DW_TAG_array_type"
        return pointing_at(unit.values, Address(port.storage))

    def _pragma(self, unit: UnitContext, said: Said, variable: Reference) -> None:
        pragma, values, body = said.pragma, unit.values, unit.body
        if pragma.name == "unroll":
            body.statements.append(Boundary(predicate=values.true, where=body.where))
        for _, address in variable.options:
            storage = address.storage
            if pragma.name == "dependence":
                is_false = "false" in pragma.flags or pragma.options.get("dependent", "").lower() == "false"
                distance = said.number("distance", 0)
                if not pragma.says("intra", "type") and (is_false or distance) and unit.open_loops:
                    body.statements.append(
                        Promise(
                            predicate=values.true,
                            where=body.where,
                            storage=storage,
                            distance=None if is_false else distance,
                        )
                    )
            elif pragma.name == "stream" and (held := self.streams.within(storage)):
                _set_depths(said, held, address)
            elif said not in self.on_arrays[storage]:
                self.on_arrays[storage].append(said)

    def _next_block(self, unit: UnitContext, room: Reference, size: int, writes: int) -> Reference:
        """Each side counts round the blocks by itself."""
        values, address = unit.values, _only_address(unit, room, "a stream of blocks")
        stream, where = self.streams.within(address.storage)[address.offset], address.storage.where
        name = stream.channel.name.removesuffix("_room")
        blocks = self.blocks.setdefault(stream, Storage(name, Space.LOCAL, U8, size * stream.depth, where))
        counter = self._turns.setdefault((stream, bool(writes)), turn_counter(name, stream.depth, where))
        return pointing_at(values, accesses.stepped(unit, Address(blocks), next_turn(unit, counter), size))


def turn_counter(name: str, count: int, where: Source) -> Storage:
    return Storage(f"the turn of {name}", Space.LOCAL, U32, 4, where, initial=b"", bounds=(0, count - 1))


def next_turn(unit: UnitContext, counter: Storage) -> Value:
    """Gives its count, and moves it on."""
    assert counter.bounds
    values, pointer, last = unit.values, pointing_at(unit.values, Address(counter)), counter.bounds[1]
    turn = values.convert(accesses.fetch(unit, pointer, U32), Int(max(last.bit_length(), 1), signed=False))
    wide = values.convert(turn, U32)
    is_last = values.binary(Op.EQUAL, wide, values.constant(U32, last))
    following = values.binary(Op.ADD, wide, values.constant(U32, 1))
    accesses.put(unit, pointer, values.select(is_last, values.constant(U32, 0), following))
    return wide


def _set_depths(said: Said, held: dict[int, Stream], address: Address) -> None:
    """A pragma on one stream of an array, or on one member of a struct, leaves the others alone."""
    variable, depth = said.pragma.variable or "", said.number("depth", 1, limits.DEPTH)
    named = list(held.values())
    if (own := held.get(address.offset)) and not variable.replace(",", "").isidentifier():
        levels = variable.count("[")
        stem = "]".join(own.channel.name.split("]")[:levels]) + "]" if levels else own.channel.array or own.channel.name
        named = [each for each in named if each.channel.name.startswith(stem)]
    for stream in named:
        if depth and (said.pragma.is_directive or not stream.is_directed):
            stream.depth, stream.is_directed, stream.depth_where = depth, said.pragma.is_directive, said.pragma.where


def _only_address(unit: UnitContext, pointer: Reference, what: str) -> Address:
    if len(pointer.options) != 1 or pointer.options[0][1].terms:
        raise unit.error(f"this picks {what} at run time: unroll the loop around it, with #pragma HLS unroll")
    return pointer.options[0][1]


def _library_call(unit: UnitContext, instruction: Instruction, arguments: list[Item]) -> Item | None:
    """The functions of `math.h`, which LLVM knows under the names of their versions for double."""
    symbol, type, values = instruction.detail, instruction.type, unit.values
    numbers = [each for each in arguments if isinstance(each, Value)]
    if symbol == "__cxa_atexit":
        return values.constant(U32, 0)
    if symbol in ("abs", "labs", "llabs") and isinstance(type, Int):
        return call_intrinsic(values, "llvm.abs", [*numbers, values.false], type)
    if numbers and len(numbers) == len(arguments) and isinstance(type, Int | Float):
        name = symbol.removesuffix("f") if numbers[0].type == Float(32) else symbol
        if isinstance(numbers[0].type, Float) and (result := call_intrinsic(values, f"llvm.{name}", numbers, type)):
            return result
    if symbol.startswith(_ALLOCATING):
        raise unit.error("this allocates memory while it runs, which Vitis refuses too: use an array of a fixed size")
    raise unit.error(
        f"'{_last_name(symbol)}' has no body in the design's sources, so Vitis could not synthesize it: add the file "
        "that defines it, or put the call inside #ifndef __SYNTHESIS__"
    )


def _last_name(symbol: str) -> str:
    """Of a symbol such as `_ZN2ns4nameEv`."""
    rest, name = symbol.removeprefix("_ZNK").removeprefix("_ZN").removeprefix("St"), plain_name(symbol)
    while rest != symbol and (part := plain_name(f"_Z{rest}")) != f"_Z{rest}":
        name, rest = part, rest[len(str(len(part))) + len(part) :]
    return name
