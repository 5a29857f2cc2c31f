"""What a compiler does with channel calls once it sees the whole design: it merges them, and lets reads go first.

Neither changes the order of blocking calls to a channel on a cycle of compute units. There the order may be all that
gets a request out before the wait for its answer.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

from stallscope.design.editing import edited
from stallscope.design.expressions import Expressions
from stallscope.design.network import Kernel, Network
from stallscope.design.resources import Channel
from stallscope.design.statements import Effect, Fenced, Loop, Read, Statement, Write, orders, outputs_of, walk
from stallscope.design.types import Struct
from stallscope.design.values import reachable
from stallscope.frontend.c.memory.rewriting import Rewriter, Statements
from stallscope.schedule.graphs import cycle_labels

_Call = Read | Write


def with_calls_compiled(network: Network) -> Network:
    on_cycles = _channels_on_cycles(network)
    lanes = _lanes(network, on_cycles)
    wide = {
        channel: replace(channel, type=Struct(tuple((str(lane), channel.type) for lane in range(count))), lanes=count)
        for channel, count in lanes.items()
    }
    bound = on_cycles | {wide[channel] for channel in on_cycles if channel in wide}
    kernels = (_with_free_reads(_widened(kernel, wide, lanes), bound) for kernel in network.kernels)
    return replace(network, channels=tuple(wide.get(each, each) for each in network.channels), kernels=tuple(kernels))


def _channels_on_cycles(network: Network) -> set[Channel]:
    units = [body for kernel in network.kernels for body in kernel.units]
    writers, readers = dict[Channel, int](), dict[Channel, int]()
    for number, body in enumerate(units):
        for call in walk(body):
            if isinstance(call, _Call):
                (writers if isinstance(call, Write) else readers)[call.channel] = number
    ends = {channel: (writer, readers[channel]) for channel, writer in writers.items() if channel in readers}
    cycle = cycle_labels(len(units), ends.values())
    return {channel for channel, (writer, reader) in ends.items() if cycle[writer] == cycle[reader]}


def _stretches(body: Statements) -> Iterator[list[Statement]]:
    """The runs of statements that no loop and no fence parts, in this body and not in its loops."""
    for parts, run in groupby(body, lambda each: isinstance(each, Loop) or orders(each, Fenced.CHANNELS)):
        if not parts:
            yield list(run)


def _blocks(kernel: Kernel) -> Iterator[Statements]:
    for body in dict.fromkeys(kernel.units):
        yield body
        yield from (each.body for each in walk(body) if isinstance(each, Loop))


@dataclass(frozen=True, eq=False)
class _Batch:
    """Successive calls to a channel that are copies of one line, and act together or not at all."""

    stretch: list[Statement]
    positions: list[int]

    @property
    def calls(self) -> list[_Call]:
        return [call for at in self.positions if isinstance(call := self.stretch[at], _Call)]

    @property
    def channel(self) -> Channel:
        call = self.stretch[self.positions[0]]
        assert isinstance(call, _Call)
        return call.channel

    def cut(self, lanes: int) -> list["_Batch"]:
        return [_Batch(self.stretch, self.positions[at : at + lanes]) for at in range(0, len(self.positions), lanes)]

    def crossed(self) -> set[Channel]:
        """The other channels that are called between its first call and its last."""
        between = self.stretch[self.positions[0] : self.positions[-1]]
        return {each.channel for each in between if isinstance(each, _Call)} - {self.channel}

    def place(self, after: int) -> int:
        """Of the call that stands for them all: the first, unless it is a write that is too early or lacks a value."""
        first, last = self.positions[0], self.positions[-1]
        if isinstance(self.stretch[first], Read):
            return first
        later = {value for each in self.stretch[first:last] if isinstance(each, Effect) for value in outputs_of(each)}
        written = [call.value for call in self.calls if isinstance(call, Write)]
        oldest = min((value.serial for value in later), default=math.inf)
        is_known = later.isdisjoint(reachable(written, lambda value: value.serial < oldest))
        return first if is_known and first > after else last


def _batches(stretch: list[Statement]) -> list[_Batch]:
    """In the order of their first calls."""
    batches, latest = list[_Batch](), dict[Channel, tuple[object, _Batch]]()
    for position, call in enumerate(stretch):
        if isinstance(call, _Call):
            key = (type(call), call.where, call.predicate, call.ok)
            if call.channel not in latest or latest[call.channel][0] != key:
                batches.append(_Batch(stretch, []))
                latest[call.channel] = key, batches[-1]
            latest[call.channel][1].positions.append(position)
    return batches


def _placed(batches: list[_Batch], lanes: Mapping[Channel, int]) -> Iterator[tuple[_Batch, int]]:
    """The calls of each wide access, with its place, in the order of their first calls."""
    pieces = [piece for each in batches if lanes.get(each.channel, 1) > 1 for piece in each.cut(lanes[each.channel])]
    latest = -1
    for piece in sorted(pieces, key=lambda piece: piece.positions[0]):
        yield piece, (place := piece.place(latest))
        latest = max(latest, place)


def _lanes(network: Network, on_cycles: Collection[Channel]) -> dict[Channel, int]:
    """For each channel that can be widened, the most words that every batch at either end is a multiple of."""
    lanes, stretches = dict[Channel, int](), list[list[_Batch]]()
    for kernel in network.kernels:
        for stretch in (each for block in _blocks(kernel) for each in _stretches(block)):
            stretches.append(_batches(stretch))
            for batch in stretches[-1]:
                may_merge = kernel.compiler.merges_channel_calls and not batch.channel.link
                lanes[batch.channel] = math.gcd(lanes.get(batch.channel, 0), len(batch.positions) if may_merge else 1)
    while True:
        before = dict(lanes)
        for batches in stretches:
            _narrow(batches, lanes, on_cycles)
        if lanes == before:
            return {channel: count for channel, count in lanes.items() if count > 1}


def _narrow(batches: list[_Batch], lanes: dict[Channel, int], on_cycles: Collection[Channel]) -> None:
    """Channels whose calls alternate are widened alike and keep their order, so that no new wait arises among them."""
    latest = -1
    for piece, place in _placed(batches, lanes):
        together = {piece.channel, *piece.crossed()}
        is_unsafe = place < latest or (len(together) > 1 and any(each in on_cycles for each in together))
        lanes |= dict.fromkeys(together, 1 if is_unsafe else math.gcd(*(lanes[each] for each in together)))
        latest = max(latest, place)


def _widened(kernel: Kernel, wide: Mapping[Channel, Channel], lanes: Mapping[Channel, int]) -> Kernel:
    @cache
    def widened(body: Statements) -> Statements:
        is_affected = any(isinstance(each, _Call) and each.channel in wide for each in walk(body))
        return _Widening(wide, lanes).block(body) if is_affected else body

    return replace(kernel, units=tuple(map(widened, kernel.units))) if wide else kernel


class _Widening(Rewriter):
    def __init__(self, wide: Mapping[Channel, Channel], lanes: Mapping[Channel, int]) -> None:
        super().__init__(Expressions())
        self._wide, self._lanes = wide, lanes
        self._stands_for: dict[Statement, list[_Call]] = {}

    def block(self, statements: Statements) -> Statements:
        for stretch in _stretches(statements):
            self._stands_for |= {stretch[at]: piece.calls for piece, at in _placed(_batches(stretch), self._lanes)}
        return super().block(statements)

    def effect(self, effect: Effect, original: Effect) -> None:
        if not isinstance(effect, _Call) or effect.channel not in self._wide:
            self.written.append(effect)
        elif calls := self._stands_for.get(original):
            self.written.append(self._merged(effect, calls))

    def _merged(self, effect: _Call, calls: list[_Call]) -> _Call:
        values, channel = self.values, self._wide[effect.channel]
        if isinstance(effect, Write):
            words = [self.new(call.value) for call in calls if isinstance(call, Write)]
            return replace(effect, channel=channel, value=values.pack(channel.type, words))
        data = values.defined(channel.type)
        for lane, call in enumerate(calls):
            self.new[outputs_of(call)[0]] = values.extract(data, lane)
        return replace(effect, channel=channel, data=data)


def _with_free_reads(kernel: Kernel, bound: Collection[Channel]) -> Kernel:
    """Marks the reads in loops that may overtake the calls before them. One that does not block can do no harm."""
    free: set[Statement] = set()
    for block in _blocks(kernel) if kernel.compiler.reorders_channel_calls else ():
        calls = [each for each in block if isinstance(each, _Call)]
        free.update(
            each
            for each in calls[1:]
            if isinstance(each, Read) and (each.ok or kernel.compiler.reads_early or each.channel not in bound)
        )

    def marked(each: Statement) -> Statement:
        return replace(each, may_overtake=True) if isinstance(each, Read) and each in free else each

    return edited(kernel, marked) if free else kernel
