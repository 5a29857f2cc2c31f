"""Runs a program in strict order: each compute unit does one access at a time, and stores nothing in between.

It shares no code with the product. It goes on until nothing can move, so its results include what autorun kernels
do after the last launch has ended. With non-blocking accesses it shows just one of the possible outcomes.
"""

import itertools
import math
import operator
from collections import deque
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from tests.support import description as p

_OPERATORS = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv, "%": operator.mod},
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor, "<<": operator.lshift, ">>": operator.rshift},
    **{"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">": operator.gt},
    **{">=": operator.ge, "and": operator.and_, "or": operator.or_},
}


@dataclass(frozen=True)
class Outcome:
    """A word is the integer that has its packed bits; see `numbers_of`. An array's channels are named `name[0]`..."""

    finished: bool
    buffers: dict
    outputs: dict
    """The words that left through each output port."""
    writes: dict
    """Completed writes by kernels, for each channel and link."""
    reads: dict
    trips: int
    """Of all loops, work-items and restarts together."""


def numbers_of(words):
    """Rows of bytes, as an engine gives them, in the form of an `Outcome`."""
    return [int.from_bytes(bytes(row), "little") for row in words]


def interpret(program):
    queues = {name: _Queue(c.type, c.depth) for c in program.channels for name in _names(c)}
    for link in program.links:
        queues[link.name] = _Queue(link.type, math.inf if link.port else _in_flight(link, program.clock_mhz), link.data)
    memories = {memory.name: _contents(memory) for memory in (*program.buffers, *program.roms)}
    units = [_Unit(kernel, number, queues, memories) for kernel in program.kernels for number in range(kernel.units)]
    running = {unit: unit.run() for unit in units}

    def progress():
        return sum(queue.events for queue in queues.values()), len(running)

    before = None
    while before != progress():
        before = progress()
        running = {unit: steps for unit, steps in running.items() if next(steps, "ended") != "ended"}

    if all(kernel.autorun for kernel in program.kernels):
        input_remains = any(queues[link.name].words for link in program.links if link.port == "in")
        finished = not input_remains and not any(len(queue.words) > queue.capacity for queue in queues.values())
    else:
        finished = all(unit.kernel.autorun for unit in running)
    outputs = {link.name: queues[link.name] for link in program.links if link.port == "out"}
    return Outcome(
        finished=finished,
        buffers={b.name: [_bits(b.type, value) for value in memories[b.name]] for b in program.buffers},
        outputs={name: [_bits(queue.type, value) for value in queue.words] for name, queue in outputs.items()},
        writes={name: queue.writes for name, queue in queues.items()},
        reads={name: queue.reads for name, queue in queues.items()},
        trips=sum(unit.trips for unit in units),
    )


def _names(channel):
    return [channel.name] if channel.count is None else [f"{channel.name}[{at}]" for at in range(channel.count)]


def _in_flight(link, clock_mhz):
    wire_bits = math.ceil(link.type.bits / (link.pad_to_bits or 1)) * (link.pad_to_bits or 1)
    rate = 1 if link.gbit_per_s is None else min(1, Fraction(str(link.gbit_per_s)) * 1000 / (wire_bits * clock_mhz))
    return math.ceil(rate * math.ceil(Fraction(link.latency_ns * clock_mhz, 1000)))


def _contents(memory):
    return [_zero(memory.type)] * memory.count if memory.data is None else list(memory.data)


def _zero(type):
    return tuple(map(_zero, type.members)) if hasattr(type, "members") else _converted(type, 0)


def _bits(type, value):
    if not hasattr(type, "members"):
        return int(value.view(np.uint32)) if type == p.FLOAT else value % 2**type.bits
    bits = 0
    for member, part in reversed(list(zip(type.members, value, strict=True))):
        bits = bits << member.bits | _bits(member, part)
    return bits


def _converted(type, value):
    if isinstance(type, p.Lanes):
        return (_converted(type.element, value),) * type.count
    if type == p.FLOAT:
        return np.float32(value)
    least = -(2 ** (type.bits - 1)) if type.signed else 0
    if isinstance(value, np.float32):
        return int(min(max(float(value), least), least + 2**type.bits - 1))
    return (value - least) % 2**type.bits + least


def _computed(type, op, left, right):
    if isinstance(type, p.Lanes):
        return tuple(_computed(type.element, op, *pair) for pair in zip(left, right, strict=True))
    # A NaN's bits are not defined, so there would be nothing to compare.
    with np.errstate(over="raise", invalid="raise", under="ignore"):
        return _converted(type, _OPERATORS[op](left, right))


class _Queue:
    """A writer that waits has its word at the back, beyond the capacity. That also makes depth 0 a rendezvous."""

    def __init__(self, type, capacity, words=()):
        self.type, self.capacity, self.words = type, capacity, deque(words)
        self.writes = self.reads = self.events = 0
        self.reader_waits = False

    def write(self, value):
        self.words.append(value)
        self.events += 1
        while len(self.words) > self.capacity:
            yield
        self.writes += 1

    def read(self):
        self.reader_waits = True
        while not self.words:
            yield
        self.reader_waits = False
        self.reads += 1
        self.events += 1
        return self.words.popleft()

    def has_room(self):
        return len(self.words) < self.capacity + self.reader_waits


class _Unit:
    def __init__(self, kernel, number, queues, memories):
        self.kernel, self.number, self.queues = kernel, number, queues
        self.memories = memories | {array.name: _contents(array) for array in kernel.arrays}
        self.trips = 0

    def run(self):
        """Yields whenever it has to wait."""
        for position in itertools.repeat(None) if self.kernel.autorun else self._work_items():
            self.position, self.variables = position, {}
            self.trips += 1
            yield from self._block(self.kernel.body)

    def _work_items(self):
        """The units take the groups in turn. A task is one group."""
        counts, sizes = self.kernel.groups or (1, 1, 1), self.kernel.local_size or (1, 1, 1)
        for group in itertools.islice(_points(counts), self.number, None, self.kernel.units):
            for local in _points(sizes):
                yield [g * size + offset for g, size, offset in zip(group, sizes, local, strict=True)]

    def _block(self, statements):
        """Returns the keyword of the jump that ended it, if one did."""
        for statement in statements:
            if jump := (yield from self._statement(statement)):
                return jump
        return None

    def _statement(self, statement):
        match statement:
            case p.Assign(target, value):
                self._assign(target, self._value(value))
            case p.Read(_, _, target, ok):
                queue = self._queue(statement)
                goes = ok is None or bool(queue.words)
                self._assign(target, (yield from queue.read()) if goes else _zero(target.type))
                self._assign(ok, int(goes))
            case p.Write(_, _, value, ok):
                queue = self._queue(statement)
                if goes := ok is None or queue.has_room():
                    yield from queue.write(self._value(value))
                self._assign(ok, int(goes))
            case p.If(condition, then, otherwise):
                return (yield from self._block(then if self._value(condition) else otherwise))
            case p.For() | p.While():
                for _ in self._trips(statement):
                    self.trips += 1
                    jump = yield from self._block(statement.body)
                    if jump in ("break", "return"):
                        return jump if jump == "return" else None
            case p.Jump(keyword):
                return keyword
        return None

    def _trips(self, loop):
        if isinstance(loop, p.While):
            while self._value(loop.condition):
                yield
            return
        for index in range(self._value(loop.start), self._value(loop.stop), loop.step):
            self._assign(loop.variable, index)
            yield

    def _queue(self, access):
        return self.queues[access.channel if access.index is None else f"{access.channel}[{self._value(access.index)}]"]

    def _index(self, term):
        index = self._value(term)
        assert index >= 0
        return index

    def _assign(self, target, value):
        match target:
            case p.Var(_, name):
                self.variables[name] = value
            case p.Element(_, memory, index):
                self.memories[memory][self._index(index)] = value
            case p.Member(_, whole, position):
                parts = list(self._value(whole))
                parts[self._index(position)] = value
                self._assign(whole, tuple(parts))

    def _value(self, term):
        match term:
            case p.Const(_, value):
                return value
            case p.Var(_, name):
                return self.variables[name]
            case p.Binary(type, op, left, right):
                return _computed(type, op, self._value(left), self._value(right))
            case p.Compare(op, left, right):
                return int(_OPERATORS[op](self._value(left), self._value(right)))
            case p.Choose(_, condition, if_true, if_false):
                return self._value(if_true if self._value(condition) else if_false)
            case p.Convert(type, operand):
                return _converted(type, self._value(operand))
            case p.Build(_, parts):
                return tuple(map(self._value, parts))
            case p.Member(_, whole, position):
                return self._value(whole)[self._index(position)]
            case p.Element(_, memory, index):
                return self.memories[memory][self._index(index)]
            case p.UnitNumber():
                return self.number
            case p.GlobalId(axis):
                return self.position[axis]
        raise TypeError(term)


def _points(sizes):
    """With x changing fastest."""
    return (point[::-1] for point in itertools.product(*map(range, reversed(sizes))))
