"""The streams of a design, which become its channels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from stallscope.design import limits
from stallscope.design.body import Body
from stallscope.design.editing import edited_body
from stallscope.design.errors import Source
from stallscope.design.expressions import Expressions
from stallscope.design.padding import is_padding
from stallscope.design.ranges import is_equal
from stallscope.design.resources import Channel, Link, Sideband
from stallscope.design.sidebands import SIDEBANDS
from stallscope.design.statements import Read, Statement, Write, walk
from stallscope.design.types import BOOL, U32, Int, Struct, Type, Vector, members
from stallscope.design.values import Value
from stallscope.frontend.c.llvm.debug import DebugInfo
from stallscope.frontend.c.lowering.context import UnitContext
from stallscope.frontend.c.lowering.items import Reference, in_grains
from stallscope.frontend.c.memory.rewriting import Statements
from stallscope.frontend.c.memory.storage import Storage

from .members import Part, is_ours, parts_named, template_arguments


@dataclass(eq=False)
class Stream:
    channel: Channel
    """Stands in until all pragmas and all names are known."""
    word: Type
    """As it lies in memory."""
    function: str
    """The one that declares it."""
    depth: int
    is_directed: bool = False
    """A directive gave the depth."""
    depth_where: Source | None = None


class Streams:
    def __init__(self, debug: DebugInfo) -> None:
        self._debug = debug
        self._held: dict[Storage, dict[int, Stream]] = {}
        self.all: dict[Channel, Stream] = {}

    def within(self, storage: Storage) -> dict[int, Stream]:
        """By their offsets."""
        if storage not in self._held:
            self.declare(storage, parts_named(self._debug, storage.variable, "stream"), is_port=False)
        return self._held[storage]

    def declare(self, storage: Storage, parts: list[Part], *, is_port: bool) -> None:
        debug, held = self._debug, self._held.setdefault(storage, {})
        limits.checked_count(
            len(parts), f"the number of streams in '{storage.name}'", 0, limits.CHANNELS, storage.where
        )
        for part in parts:
            is_blocks = is_ours(debug, part.owner, "stream_of_blocks")
            word_node = template_arguments(debug, part.type)[0]
            word = debug.type(word_node)
            depth = int(template_arguments(debug, part.owner if is_blocks else part.type)[1])
            name = storage.name + part.path.replace(".", "_")
            channel = Channel(
                name,
                word if is_port else dense(word),
                0,
                storage.where,
                link=Link(sideband=_sideband(debug, word_node)) if is_port else None,
                array=name.partition("[")[0] if name.endswith("]") else None,
                is_fixed=is_blocks,
                variable=storage.name + part.path.partition("[")[0] if "]." not in part.path else None,
                is_local=debug.function_of(storage.variable) is not None,
            )
            held[part.offset] = self.add(channel, word, debug.name(debug.function_of(storage.variable)), depth)

    def add(self, channel: Channel, word: Type, function: str, depth: int) -> Stream:
        self.all[channel] = Stream(channel, word, function.partition("<")[0], depth)
        return self.all[channel]

    def reached(self, unit: UnitContext, pointer: Reference) -> list[tuple[Value, Stream]]:
        """Each stream that a pointer may be to, with its condition."""
        values, found = unit.values, []
        for condition, address in pointer.options:
            held = self.within(address.storage)
            if not address.terms:
                found += [(condition, held[address.offset])] if address.offset in held else []
                continue
            (first, end), step = address.reach(1), math.gcd(*(scale for _, scale in address.terms))
            offset = in_grains(values, address, 1)
            options = (
                (is_equal(values, offset, at), held[at])
                for at in held
                if first <= at < end and (at - address.offset) % step == 0
            )
            found += [(values.all_of(condition, test), stream) for test, stream in options if not test.equals(0)]
        if not found:
            raise unit.error(
                "this is no stream of the design: keep its index within its array, and declare it as a variable or a "
                "parameter of the top function"
            )
        return found


def _sideband(debug: DebugInfo, word: str) -> Sideband:
    """The side channels of an `ap_axiu` or its like are named as their signals are."""
    fields = debug.bare(word)
    if not (is_ours(debug, fields, "axis") or fields.get("name", "").startswith('"qdma_axis<')):
        return ()
    present = set(map(debug.name, debug.members(fields)))
    return tuple((signal, signal[1:]) for signal in SIDEBANDS if signal[1:] in present)


def can_access(body: Body, channel: Channel, *, writes: bool) -> Value:
    """For `empty` and `full`."""
    values = body.values
    ok = values.defined(BOOL)
    if writes:
        test: Read | Write = Write(
            predicate=body.predicate,
            where=body.where,
            channel=channel,
            value=values.constant(channel.type, 0),
            ok=ok,
            only_tests=True,
        )
    else:
        test = Read(
            predicate=body.predicate,
            where=body.where,
            channel=channel,
            data=values.defined(channel.type),
            ok=ok,
            only_tests=True,
        )
    body.statements.append(test)
    return ok


def size_of(body: Body, channel: Channel) -> Value:
    """It is a reader's test until `with_sizes_at_own_ends` has seen the whole process."""
    can_access(body, channel, writes=False)
    test, level = body.statements.pop(), body.values.defined(U32)
    assert isinstance(test, Read)
    body.statements.append(replace(test, level=level))
    return level


def with_sizes_at_own_ends(values: Expressions, body: Statements) -> Statements:
    written = {each.channel for each in walk(body) if isinstance(each, Write)}

    def placed(test: Statement) -> Statement:
        if not (isinstance(test, Read) and test.level and test.channel in written):
            return test
        shared = {name: getattr(test, name) for name in ("predicate", "where", "channel", "ok", "only_tests", "level")}
        return Write(value=values.constant(test.channel.type, 0), **shared)

    return edited_body(body, placed)


def dense(type: Type) -> Type:
    """Without the bits that only memory needs, as a FIFO holds it."""
    if isinstance(type, Vector):
        element = dense(type.element)
        return Vector(element, type.lanes) if isinstance(element, Int) else type
    if isinstance(type, Struct):
        fields = tuple((name, dense(each)) for name, each in type.fields if not is_padding(name))
        return Struct(fields) if fields else BOOL
    return type.holds if isinstance(type, Int) and isinstance(type.holds, Int) else type


def converted(values: Expressions, value: Value, type: Type) -> Value:
    """From a type to its `dense` one, or back."""
    if value.type == type:
        return value
    if isinstance(value.type, Int) and isinstance(type, Int):
        return values.convert(value, type)
    if not members(value.type) or not members(type):
        return values.constant(type, 0)
    given = {name: values.extract(value, at) for at, (name, _) in enumerate(_named(value.type))}
    return values.pack(
        type,
        [
            converted(values, given[name], each) if name in given else values.constant(each, 0)
            for name, each in _named(type)
        ],
    )


def _named(type: Type) -> Iterator[tuple[object, Type]]:
    return iter(type.fields) if isinstance(type, Struct) else enumerate(members(type))
