"""Computes a pipeline's values, and carries each from where it is made to where it is used."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Signal
from amaranth import Value as Bits

from stallscope.design.types import Int
from stallscope.design.values import Op, Value
from stallscope.gateware.channel import Channel
from stallscope.gateware.delay import PulseDelay, delayed
from stallscope.gateware.operations import build_operation, compare_sum
from stallscope.gateware.queue import Queue
from stallscope.gateware.register_map import MOST_SIGNAL_BITS
from stallscope.schedule.actions import GlobalAccess
from stallscope.schedule.pipeline import Pipeline

# A longer wait within a stretch is cheaper in a RAM.
_LONGEST_REGISTER_CHAIN = 8


class _Point(NamedTuple):
    """The moment `cycles` after a step leaves `station`. An operator's result may be due beyond the next station."""

    station: int
    cycles: int


class Datapath:
    """Ask for signals with `value`, `source` and `pulse`, in any order, and then call `finish`."""

    def __init__(self, m: Module, pipeline: Pipeline, arguments: Mapping[Any, Bits], name: str) -> None:
        self._m, self._pipeline, self._arguments, self._name = m, pipeline, arguments, name
        self._pulses: dict[_Point, Signal] = {}
        self._copies: dict[Value, dict[_Point, Signal]] = {}
        self._unbuilt: list[Value] = []
        self.frozen: Bits = Signal(name=f"{name}_frozen") if pipeline.stalls_whole else Const(0)
        """The pipeline stalls as a whole in this cycle. The caller drives it, and stops the module's registers."""

    def pulse(self, station: int, cycles: int = 0) -> Signal:
        """True `cycles` after a step leaves the station. The caller drives those of 0 cycles."""
        point = _Point(station, cycles)
        if point not in self._pulses:
            self._pulses[point] = Signal(name=f"{self._name}_s{station}_left{cycles or ''}")
        return self._pulses[point]

    def unless_frozen(self, condition: Bits) -> Bits:
        return condition & ~self.frozen if self._pipeline.stalls_whole else condition

    def passes(self, time: int) -> Bits:
        """True when a step passes an offset."""
        return self.unless_frozen(self.pulse(*self._point(time)))

    def value(self, value: Value, time: int) -> Bits:
        """The value for the step that is at offset `time`. At a station it stays valid until the step leaves."""
        if value.op is Op.ARGUMENT:
            return self._arguments[value.detail]
        # A vector is carried as its separate members, so that a broadcast scalar is stored only once.
        if value.op is Op.PACK or self._pipeline.start_of(value) is None:
            return build_operation(self._m, value, [self.value(operand, time) for operand in value.operands], 0)
        self.source(value)
        return self._copy(value, self._point(time))

    def source(self, value: Value) -> Signal:
        """Where a value is made. The caller drives those that actions define."""
        if value not in self._copies:
            self._copies[value] = {}
            if value.op is not Op.DEFINED:
                self._unbuilt.append(value)
        return self._copy(value, self._origin(value))

    def finish(self) -> None:
        """Builds the operations behind all values asked for, the storage between their copies, and the pulses."""
        m = self._m
        while self._unbuilt:
            value = self._unbuilt.pop()
            m.d.comb += self.source(value).eq(self._build(value))

        moves: dict[tuple[_Point, _Point], list[tuple[Signal, Signal]]] = {}
        for copies in self._copies.values():
            for start, end in pairwise(sorted(copies)):
                moves.setdefault((start, end), []).append((copies[start], copies[end]))
        for (start, end), pairs in moves.items():
            for batch in _batches(pairs):
                self._move(start, end, batch)

        for earlier, later in pairwise(sorted(self._pulses)):
            if later.cycles:
                m.submodules += (delay := PulseDelay(later.cycles - earlier.cycles))
                m.d.comb += [delay.i.eq(self._pulses[earlier]), self._pulses[later].eq(delay.o)]

    def _build(self, value: Value) -> Bits:
        time, latency = self._pipeline.times[value], self._pipeline.latencies.get(value, 0)
        if value.op in (Op.LESS, Op.LESS_EQUAL) and not latency:
            # A loop's exit test, `i + 1 < 256`, would otherwise wait for the sum's carry chain.
            total, bound = value.operands
            is_sum = total.op is Op.ADD and self._pipeline.times.get(total) == time and total.operands[1].is_constant
            if is_sum and bound.is_constant and isinstance(total.type, Int):
                counter, step = total.operands
                return compare_sum(value.op, total.type, self.value(counter, time), step.detail, bound.detail)
        return build_operation(self._m, value, [self.value(operand, time) for operand in value.operands], latency)

    def _point(self, time: int) -> _Point:
        station = self._pipeline.stretch_at(time)
        return _Point(station, time - self._pipeline.stations[station].offset)

    def _time(self, point: _Point) -> int:
        return self._pipeline.stations[point.station].offset + point.cycles

    def _origin(self, value: Value) -> _Point:
        pipeline = self._pipeline
        maker = pipeline.definers.get(value, value)
        if maker in pipeline.awaited_at:
            return _Point(pipeline.awaited_at[maker], 0)
        station, cycles = self._point(pipeline.times[maker])
        return _Point(station, cycles + (1 if isinstance(maker, GlobalAccess) else pipeline.latencies.get(value, 0)))

    def _copy(self, value: Value, point: _Point) -> Signal:
        copies = self._copies[value]
        if point not in copies:
            copies[point] = Signal(value.type.bits, name=f"{self._name}_{value.op.name.lower()}_at{self._time(point)}")
        return copies[point]

    def _move(self, start: _Point, end: _Point, pairs: list[tuple[Signal, Signal]]) -> None:
        """Carries each pair's first signal at `start` to its second at `end`, through registers or a shared FIFO."""
        m, cycles = self._m, self._time(end) - self._time(start)
        if start.station == end.station and cycles <= _LONGEST_REGISTER_CHAIN:
            m.d.comb += [to.eq(delayed(m, source, cycles, name=source.name, reset_less=True)) for source, to in pairs]
            return
        sources, targets = (Cat(side) for side in zip(*pairs, strict=True))
        steps = self._pipeline.steps_between(start.station, end.station + (end.cycles > 0))
        depth = min(steps, cycles) if start.station == end.station else steps
        # Only an operator's registered result is ever due at once, so falling through closes no combinational loop.
        store = Queue(len(sources), depth) if cycles else Channel(len(sources), depth)
        m.submodules += store
        m.d.comb += [
            store.i.payload.eq(sources),
            store.i.valid.eq(self.pulse(*start)),
            store.o.ready.eq(self.pulse(*end)),
            targets.eq(store.o.payload),
        ]


def _batches(pairs: list[tuple[Signal, Signal]]) -> Iterator[list[tuple[Signal, Signal]]]:
    """Splits the values that move together into runs that each fit in one signal."""
    batch: list[tuple[Signal, Signal]] = []
    bits = 0
    for pair in pairs:
        if bits + len(pair[0]) > MOST_SIGNAL_BITS:
            yield batch
            batch, bits = [], 0
        batch.append(pair)
        bits += len(pair[0])
    yield batch
