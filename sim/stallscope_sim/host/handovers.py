"""Warns of a buffer that one kernel hands to another through a channel, with no fence to order the two.

Only a launch shows which pointers share a buffer, so the code is read once two running kernels are seen to share one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from stallscope.design.errors import Notice
from stallscope.design.network import Kernel
from stallscope.design.resources import Buffer, Channel, Memory, Pointer
from stallscope.design.statements import (
    Atomic,
    Fence,
    Fenced,
    Load,
    Loop,
    LoopKind,
    Read,
    Statement,
    Store,
    Write,
    inputs_of,
    orders,
    outputs_of,
    walk,
)
from stallscope.design.values import Value, reachable
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.graph import reach

from .launch import Launch
from .state import Command


class _Pair(NamedTuple):
    """An access to global memory, and an access to a channel that is before or after it in the program."""

    access: Load | Store
    signal: Read | Write
    is_ordered: bool


@dataclass
class _Sequence:
    """Accesses of one kind so far. Each is ordered before what follows once it has passed both kinds of fence."""

    first_fence: Fenced
    fences_passed: dict[object, tuple[Statement, int]] = field(default_factory=dict)
    """The latest of each key."""

    def add(self, key: object, statement: Statement) -> None:
        self.fences_passed[key] = statement, 0

    def fence(self, kinds: Fenced) -> None:
        for key, (statement, passed) in self.fences_passed.items():
            passed += passed == 0 and self.first_fence in kinds
            passed += passed == 1 and Fenced.HANDOVER ^ self.first_fence in kinds
            self.fences_passed[key] = statement, passed


class _Protocol:
    """How a kernel's accesses to global memory lie between its accesses to channels."""

    def __init__(self, kernel: Kernel) -> None:
        self.gives: dict[tuple[Memory, bool, Channel], _Pair] = {}
        """By memory, whether it stores, and the channel that it writes afterwards. A pair with no order wins."""
        self.takes: dict[tuple[Memory, bool], _Pair] = {}
        """Alike, for an access that follows a read."""
        for body in dict.fromkeys(kernel.units):
            self._accesses, self._reads = _Sequence(Fenced.GLOBAL), _Sequence(Fenced.CHANNELS)
            self._sources: dict[Value, Fenced] = {}
            loops = [each for each in body if isinstance(each, Loop) and each.kind is not LoopKind.RESTART]
            self._reads_repeatedly = any(isinstance(each, Read) for each in walk(tuple(loops)))
            self._forgets = any(orders(each, Fenced.GLOBAL) for each in walk(body))
            self._walk(body, Fenced(0))

    def _source(self, *values: Value) -> Fenced:
        """Whether they depend on anything that came from a channel, or from global memory."""
        found = Fenced(0)
        for value in reachable(values, self._sources.__contains__):
            self._sources[value] = self._source(*value.operands)
        for value in values:
            found |= self._sources[value]
        return found

    def _walk(self, body: tuple[Statement, ...], around: Fenced) -> None:
        for each in body:
            if isinstance(each, Loop):
                self._sources |= {carry.current: self._source(carry.initial) for carry in each.carries}
                self._walk(each.body, around | self._source(each.enter))
                self._sources |= {carry.result: self._source(carry.next, each.again) for carry in each.carries}
                continue
            needs, gives = around | self._source(*inputs_of(each)), Fenced(0)
            if isinstance(each, Fence):
                self._accesses.fence(each.orders)
                self._reads.fence(each.orders)
            elif isinstance(each, Read):
                self._reads.add(None, each)
                gives = Fenced.CHANNELS
            elif isinstance(each, Write):
                self._write(each, needs)
            elif isinstance(each, Load | Store) and isinstance(each.memory, Buffer | Pointer):
                self._access(each, needs)
                gives = Fenced.GLOBAL
            self._sources |= dict.fromkeys(outputs_of(each), needs | gives)

    def _write(self, write: Write, needs: Fenced) -> None:
        for access, passed in self._accesses.fences_passed.values():
            assert isinstance(access, Load | Store)
            is_ordered = passed == 2 or (isinstance(access, Load | Atomic) and Fenced.GLOBAL in needs)
            key = access.memory, isinstance(access, Store), write.channel
            if key not in self.gives or self.gives[key].is_ordered:
                self.gives[key] = _Pair(access, write, is_ordered)

    def _access(self, access: Load | Store, needs: Fenced) -> None:
        key = access.memory, isinstance(access, Store)
        self._accesses.add(key, access)
        # A load that waits for the read may still find the element in a word that it fetched in an earlier trip.
        is_fresh = isinstance(access, Store) or access.is_volatile or self._forgets or not self._reads_repeatedly
        for read, passed in self._reads.fences_passed.values():
            assert isinstance(read, Read)
            if key not in self.takes or self.takes[key].is_ordered:
                self.takes[key] = _Pair(access, read, passed == 2 or (Fenced.CHANNELS in needs and is_fresh))


class _User(NamedTuple):
    """A kernel, and the names under which it knows one buffer."""

    kernel: int
    names: frozenset[Memory]


class Handovers:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule, self._protocol = schedule, cache(lambda kernel: _Protocol(schedule.kernels[kernel].kernel))
        self.notices: dict[Notice, None] = {}
        self._users: dict[Buffer, dict[_User, Command | None]] = {}
        """With the latest launch of each, or None for an autorun kernel."""
        self._writers: dict[Buffer, set[_User]] = {}
        self._compared: set[tuple[_User, _User]] = set()
        self._downstream = cache(self._kernels_after)
        for number, plan in enumerate(schedule.kernels):
            for buffer in schedule.network.buffers if plan.kernel.autorun and plan.read | plan.written else ():
                if buffer in plan.read or buffer in plan.written:
                    self._starts(buffer, _User(number, frozenset({buffer})), None)

    def launch_starts(self, command: Command, launch: Launch) -> None:
        if not self._schedule.channels:
            return
        given = list(zip(self._schedule.kernels[launch.kernel].kernel.parameters, launch.values, strict=False))
        for buffer in dict.fromkeys((*launch.read, *launch.written)):
            pointers = (each for each, value in given if value is buffer and isinstance(each, Pointer))
            names = frozenset[Memory]({buffer, *pointers})
            self._starts(buffer, _User(launch.kernel, names), command)

    def _starts(self, buffer: Buffer, user: _User, command: Command | None) -> None:
        users, writers = self._users.setdefault(buffer, {}), self._writers.setdefault(buffer, set())
        if not user.names.isdisjoint(self._schedule.kernels[user.kernel].written):
            writers.add(user)
        for other, running in users.items() if writers else ():
            is_running = running is None or running.end is None
            for writer, reader in ((user, other), (other, user)) if is_running and other.kernel != user.kernel else ():
                if writer in writers and (writer, reader) not in self._compared:
                    self._compared.add((writer, reader))
                    self._compare(buffer, writer, reader)
        users[user] = command

    def _compare(self, buffer: Buffer, writer: _User, reader: _User) -> None:
        """Giving the buffer back counts only once it is seen to be handed over: a stream may work in place."""
        if pairs := list(self._pairs(writer, reader, stores_first=True)):
            pairs += self._pairs(reader, writer, stores_first=False)
        for kernel, pair in pairs:
            if not pair.is_ordered:
                self.notices[_notice(self._schedule.kernels[kernel].kernel, buffer, pair)] = None

    def _pairs(self, giver: _User, taker: _User, *, stores_first: bool) -> Iterator[tuple[int, _Pair]]:
        """Both sides of each way in which the one kernel's access is meant to come before the other's."""
        gives = [
            pair
            for (memory, stores, channel), pair in self._protocol(giver.kernel).gives.items()
            if memory in giver.names and stores == stores_first and taker.kernel in self._downstream(channel)
        ]
        takes = [
            pair
            for (memory, stores), pair in self._protocol(taker.kernel).takes.items()
            if memory in taker.names and stores != stores_first
        ]
        if gives and takes:
            yield giver.kernel, min(gives, key=lambda pair: pair.is_ordered)
            yield taker.kernel, min(takes, key=lambda pair: pair.is_ordered)

    def _kernels_after(self, channel: Channel) -> set[int]:
        """Those that a value in the channel can reach, without passing its writer again."""
        schedule = self._schedule
        readers: dict[int | None, list[int | None]] = {}
        for plan in schedule.channels:
            readers.setdefault(plan.writer, []).append(plan.reader)
        start = next(plan for plan in schedule.channels if plan.channel is channel)
        reached = set(reach([start.reader], lambda unit: () if unit in (None, start.writer) else readers.get(unit, ())))
        return {number for number, plan in enumerate(schedule.kernels) if not reached.isdisjoint(plan.units)}


def _notice(kernel: Kernel, buffer: Buffer, pair: _Pair) -> Notice:
    fence = kernel.language.handover_fence
    access = f"the {'store' if isinstance(pair.access, Store) else 'load'} on line {pair.access.where.line}"
    order = f"this read of {pair.signal.channel.name} before {access}"
    if isinstance(pair.signal, Write):
        order = f"{access} before this write of {pair.signal.channel.name}"
    message = (
        f"kernel {kernel.name!r} seems to hand buffer {buffer.name!r} over by channel, but nothing orders {order}, "
        f"so a load may give the wrong values; put {fence} between them"
    )
    return Notice("unfenced-handover", message, pair.signal.where)
