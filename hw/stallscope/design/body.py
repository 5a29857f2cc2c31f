"""Builds the statements of one compute unit in program order, for any front end."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from .errors import Source
from .expressions import Expressions
from .formats import match_format
from .reported import LoopFigures
from .resources import Channel, Memory
from .statements import (
    Atomic,
    Carry,
    Check,
    Counter,
    Fence,
    Fenced,
    Load,
    Loop,
    LoopKind,
    Print,
    Read,
    Statement,
    Store,
    Write,
)
from .types import BOOL, I64, U64, Int, Struct
from .values import Definition, Op, Value, reachable


@dataclass(eq=False)
class OpenCarry:
    """A carry whose `next` is still to be set. Left alone, it keeps its value."""

    name: str
    initial: Value
    current: Value
    next: Value
    result: Value


@dataclass(frozen=True)
class Counting:
    """A `Counter` whose carry is still open."""

    carry: OpenCarry
    step: int
    stop: Value | None = None
    most_trips: int | None = None
    keeps_rising: Value | None = None


@dataclass(eq=False)
class OpenLoop:
    """A loop under construction. Carries may be added until it is closed."""

    values: Expressions
    enter: Value
    where: Source
    kind: LoopKind = LoopKind.WRITTEN
    least_ii: int = 1
    promised_ii: bool = False
    least_latency: int = 0
    is_pipelined: bool = True
    flushes: bool = False
    may_flatten: bool = True
    speculated: int | None = None
    most_interleaved: int | None = None
    independent: frozenset[Memory] = frozenset()
    safe_distances: dict[Memory, int] = field(default_factory=dict)
    most_in_flight: int | None = None
    coalesced: int = 1
    reported: LoopFigures | None = None
    counting: Counting | None = None
    carries: list[OpenCarry] = field(default_factory=list)

    def carry(self, name: str, initial: Value, bounds: tuple[int, int] | None = None) -> OpenCarry:
        """`bounds` hold at the start of every trip, but not for the result."""
        current = self.values.defined(initial.type, bounds)
        self.carries.append(OpenCarry(name, initial, current, current, self.values.defined(initial.type)))
        return self.carries[-1]

    def closed(self, body: tuple[Statement, ...], again: Value) -> Loop:
        carries = {c: Carry(c.name, c.initial, c.current, c.next, c.result) for c in self.carries}
        counter = None
        if counting := self.counting:
            counter = Counter(
                carries[counting.carry], counting.step, counting.stop, counting.most_trips, counting.keeps_rising
            )
        return Loop(
            enter=self.enter,
            carries=tuple(carries.values()),
            body=body,
            again=again,
            where=self.where,
            kind=self.kind,
            counter=counter,
            least_ii=self.least_ii,
            promised_ii=self.promised_ii,
            least_latency=self.least_latency,
            is_pipelined=self.is_pipelined,
            flushes=self.flushes,
            may_flatten=self.may_flatten,
            speculated=self.speculated,
            most_interleaved=self.most_interleaved,
            independent=self.independent,
            safe_distances=self.safe_distances,
            most_in_flight=self.most_in_flight,
            coalesced=self.coalesced,
            reported=self.reported,
        )


class Body:
    """Each new statement goes to the innermost open loop, under `predicate` and at the line `values.where`."""

    def __init__(self, values: Expressions) -> None:
        self.values = values
        self.predicate = values.true
        self.statements: list[Statement] = []
        self.stores = 0
        """The number of stores so far. While it stays the same, the result of an earlier load is still valid."""
        self._outside: list[tuple[OpenLoop, list[Statement], Value]] = []

    @property
    def where(self) -> Source:
        assert self.values.where is not None
        return self.values.where

    @property
    def is_unconditional(self) -> bool:
        """No condition guards the next statement, and no loop around it is known to make no trip."""
        return self.predicate.equals(1) and not any(loop.enter.equals(0) for loop, _, _ in self._outside)

    def implies(self, condition: Value) -> bool:
        """Whether `condition` holds wherever the next statement acts, judging only by its ANDs and ORs."""
        true = {self.values.true}
        pending = [self.predicate, *(loop.enter for loop, _, _ in self._outside)]
        while pending:
            if (fact := pending.pop()) not in true:
                true.add(fact)
                pending.extend(fact.operands if fact.op is Op.AND else ())
        for value in reachable([condition], lambda value: value.op not in (Op.AND, Op.OR)):
            if (all if value.op is Op.AND else any)(operand in true for operand in value.operands):
                true.add(value)
        return condition in true

    @contextmanager
    def under(self, condition: Value) -> Iterator[None]:
        outer = self.predicate
        self.predicate = self.values.all_of(outer, condition)
        yield
        self.predicate = outer

    def read(self, channel: Channel) -> Value:
        data = self.values.defined(channel.type)
        self.statements.append(Read(predicate=self.predicate, where=self.where, channel=channel, data=data))
        return data

    def try_read(self, channel: Channel) -> tuple[Value, Value]:
        ok, data = self.values.defined(BOOL), self.values.defined(channel.type)
        self.statements.append(Read(predicate=self.predicate, where=self.where, channel=channel, data=data, ok=ok))
        return ok, data

    def write(self, channel: Channel, value: Value) -> None:
        self.statements.append(Write(predicate=self.predicate, where=self.where, channel=channel, value=value))

    def try_write(self, channel: Channel, value: Value) -> Value:
        ok = self.values.defined(BOOL)
        self.statements.append(Write(predicate=self.predicate, where=self.where, channel=channel, value=value, ok=ok))
        return ok

    def load(self, memory: Memory, index: Value) -> Value:
        data = self.values.defined(memory.type)
        self.statements.append(Load(predicate=self.predicate, where=self.where, memory=memory, index=index, data=data))
        return data

    def store(self, memory: Memory, index: Value, value: Value, mask: Value | None = None) -> None:
        self.stores += 1
        store = Store(predicate=self.predicate, where=self.where, memory=memory, index=index, value=value, mask=mask)
        self.statements.append(store)

    def store_bits(self, memory: Memory, index: Value, value: Value, mask: Value) -> None:
        """For global memory. `mask` has a bit for each of the element's, and `value` is zero where that is not set."""
        values, operand = self.values, Struct((("value", value.type), ("mask", mask.type)))
        old, given = values.defined(value.type), values.defined(operand)
        kept = values.binary(Op.AND, values.bitcast(old, mask.type), values.invert(values.extract(given, 1)))
        new = values.bitcast(
            values.binary(Op.OR, kept, values.bitcast(values.extract(given, 0), mask.type)), value.type
        )
        self.stores += 1
        self.statements.append(
            Atomic(
                predicate=self.predicate,
                where=self.where,
                memory=memory,
                index=index,
                value=values.pack(operand, [value, mask]),
                update=Definition("insert", (old, given), new),
                data=values.defined(value.type),
            )
        )

    def fence(self, orders: Fenced = Fenced.ALL) -> None:
        """Two fences in a row act as one with the flags of both."""
        last = self.statements[-1] if self.statements else None
        if isinstance(last, Fence) and last.predicate is self.predicate:
            self.statements[-1] = replace(last, orders=last.orders | orders)
        elif orders:
            self.statements.append(Fence(predicate=self.predicate, where=self.where, orders=orders))

    def check(self, fails: Value, message: str, value: Value | None = None) -> None:
        """Adds nothing where `fails` cannot be true."""
        predicate = self.values.all_of(self.predicate, fails)
        if predicate.equals(0):
            return
        if value is not None and isinstance(value.type, Int) and value.type.bits > 64:
            value = self.values.convert(value, I64 if value.type.signed else U64)
        self.statements.append(Check(predicate=predicate, where=self.where, message=message, value=value))

    def print(self, format: str, arguments: Sequence[Value | str]) -> None:
        """`format` is that of OpenCL's printf, with a `str` for each %s. Raises `StallscopeError` on a mismatch."""
        pieces, printed = match_format(self.values, format, arguments)
        if pieces and not self.predicate.equals(0):
            type = Struct(tuple((str(position), each.type) for position, each in enumerate(printed)))
            value = self.values.pack(type, printed) if printed else None
            self.statements.append(Print(predicate=self.predicate, where=self.where, pieces=pieces, value=value))

    def open_loop(self, runs: Value) -> OpenLoop:
        """Starts a loop that is entered if `runs` and the predicate are true."""
        loop = OpenLoop(self.values, self.values.all_of(self.predicate, runs), self.where)
        self._outside.append((loop, self.statements, self.predicate))
        self.statements, self.predicate = [], self.values.true
        return loop

    def close_loop(self, again: Value) -> None:
        loop = self._outside[-1][0]
        inside = self.abandon_loop()
        self.statements.append(loop.closed(inside, again))

    def abandon_loop(self) -> tuple[Statement, ...]:
        """Leaves the innermost loop without adding it, and gives what it held."""
        inside = tuple(self.statements)
        _, self.statements, self.predicate = self._outside.pop()
        return inside
