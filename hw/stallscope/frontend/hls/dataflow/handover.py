"""The channels of tokens by which processes start each other, and pass arrays on.

An array between processes has several copies. Its first user writes a token to each other user's `room` channel before
it starts, and that user takes the token once it has ended. So the depth of `room` is the number of copies. A token in
`filled` says that an earlier user has ended.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from stallscope.design import limits
from stallscope.design.errors import Source
from stallscope.design.resources import Channel
from stallscope.design.statements import Statement, walk
from stallscope.design.types import BOOL
from stallscope.design.values import Value
from stallscope.frontend.c.llvm.frames import Frame, chain_of
from stallscope.frontend.c.lowering.context import UnitContext
from stallscope.frontend.c.memory.storage import Declare, Fetch, Put, Space, Storage

from ..environment import HlsEnvironment, next_turn, turn_counter
from ..project import Project
from .ownership import Owners, Process, Stitching, does_work, processes_in

_PING_PONG = 2
_Result = TypeVar("_Result")


@dataclass
class _Use:
    """Of an array by a process, in one of a region's groups."""

    group: int
    accesses: list[Fetch | Put] = field(default_factory=list)

    @property
    def writes(self) -> bool:
        return any(isinstance(each, Put) for each in self.accesses)


class Handovers(Stitching):
    def __init__(self, unit: UnitContext, environment: HlsEnvironment, owners: Owners, project: Project) -> None:
        self._unit, self._environment, self._owners, self._project = unit, environment, owners, project
        self.copies: dict[Storage, int] = {}
        self.turns: dict[Statement, Value] = {}
        """For each access to an array with several copies, the number of the one that it reaches."""
        self.fifos: dict[Storage, int] = {}
        """The arrays that are streams, with their depths."""
        self._calls: dict[Process, list[tuple[list[Statement], bool]]] = defaultdict(list)
        """For each caller and call of a region: the statements that start and await it, and whether it repeats."""

    def between(self, groups: list[list[Statement]]) -> list[Statement]:
        uses: dict[Storage, dict[Process, _Use]] = defaultdict(dict)
        declared = {each.address.storage for group in groups for each in group if isinstance(each, Declare)}
        for number, group in enumerate(groups):
            for each in walk(tuple(group)):
                if isinstance(each, Fetch | Put) and not self._owners[each].is_task:
                    uses[each.address.storage].setdefault(self._owners[each], _Use(number)).accesses.append(each)
        before, after = ([list[Statement]() for _ in groups] for _ in range(2))
        for storage, users in uses.items():
            if self._needs_tokens(storage, users):
                self._hand_over(storage, users, storage in declared, before, after)
        return [each for parts in zip(before, groups, after, strict=True) for part in parts for each in part]

    def _needs_tokens(self, storage: Storage, users: dict[Process, _Use]) -> bool:
        """Vitis leaves an `m_axi` port to the user, and gives each process its own copy of a function's statics."""
        if len({use.group for use in users.values()}) < 2 or not any(use.writes for use in users.values()):
            return False
        if (storage.pointer and not storage.pointer.is_on_chip) or storage in self._environment.blocks.values():
            return False
        accesses = {process: use.accesses for process, use in users.items()}
        return not is_own_static(self._unit, storage, accesses)

    def _hand_over(
        self,
        storage: Storage,
        users: dict[Process, _Use],
        is_new: bool,
        before: list[list[Statement]],
        after: list[list[Statement]],
    ) -> None:
        """`is_new` says that the region declares it, so that nothing in it lasts from one run to the next."""
        stated = next(
            (each for each in self._environment.on_arrays.get(storage, ()) if each.pragma.name == "stream"), None
        )
        depth = stated and stated.number("depth", 1, limits.DEPTH)
        is_fifo = (
            stated.pragma.options.get("type", "fifo").lower() == "fifo" and not stated.is_off
            if stated
            else self._project.arrays_are_fifos
        )
        if is_fifo and not storage.pointer:
            self.fifos[storage] = depth or self._project.fifo_depth
            return
        (first, opening), *others = users.items()
        copies = (depth or _PING_PONG) if is_new and opening.writes else 1
        array = storage.name if is_new and opening.writes else None
        where, earlier = storage.where, [(first, opening)]
        for process, use in (each for each in others if each[1].group > opening.group):
            room = self._channel(f"{storage.name}_room", copies, where, array)
            before[opening.group] += self._signal(first, room, opening.accesses[0].where, writes=True)
            for other, own in (
                each for each in earlier if each[1].group < use.group and (use.writes or each[1].writes)
            ):
                filled = self._channel(f"{storage.name}_filled", copies, where, array)
                after[own.group] += self._signal(other, filled, own.accesses[-1].where, writes=True)
                before[use.group] += self._signal(process, filled, use.accesses[0].where, writes=False)
            after[use.group] += self._signal(process, room, use.accesses[-1].where, writes=False)
            earlier.append((process, use))
        if copies > 1:
            self.copies[storage] = copies
            for process, use in users.items():
                turn = self._as(
                    process,
                    where,
                    before[use.group],
                    lambda: next_turn(self._unit, turn_counter(storage.name, copies, where)),
                )
                self.turns |= dict.fromkeys(use.accesses, turn)

    def around(self, caller: Process, region: list[Statement], *, is_repeated: bool) -> list[Statement]:
        starts, begins, ends, waits = (list[Statement]() for _ in range(4))
        for process in (each for each in processes_in(region, self._owners) if not each.is_task):
            start, done = (self._channel(f"{process.name}_{what}", 2, process.where) for what in ("start", "done"))
            starts += self._signal(caller, start, caller.where, writes=True)
            begins += self._signal(process, start, process.where, writes=False)
            ends += self._signal(process, done, process.where, writes=True)
            waits += self._signal(caller, done, caller.where, writes=False)
        self._calls[caller].append(([*starts, *begins, *ends, *waits], is_repeated))
        return [*starts, *begins, *region, *ends, *waits]

    def needless(self) -> set[Statement]:
        """A caller that does nothing but run one region once need not exist."""
        tokens = {each for calls in self._calls.values() for statements, _ in calls for each in statements}
        busy = {owner for each, owner in self._owners.items() if does_work(each) and each not in tokens}
        idle = (calls[0] for caller, calls in self._calls.items() if caller not in busy and len(calls) == 1)
        return {each for statements, is_repeated in idle if not is_repeated for each in statements}

    def _channel(self, name: str, depth: int, where: Source, copies_of: str | None = None) -> Channel:
        channel = Channel(name, BOOL, 0, where, is_fixed=True, copies_of=copies_of)
        return self._environment.streams.add(channel, BOOL, "", depth).channel

    def _signal(self, process: Process, channel: Channel, where: Source, *, writes: bool) -> list[Statement]:
        """Fences keep it apart from the process's work, and from its other tokens."""
        body, made = self._unit.body, list[Statement]()

        def emit() -> None:
            body.fence()
            if writes:
                body.write(channel, body.values.true)
            else:
                body.read(channel)
            body.fence()

        self._as(process, where, made, emit)
        return made

    def _as(self, process: Process, where: Source, into: list[Statement], emit: Callable[[], _Result]) -> _Result:
        body = self._unit.body
        body.statements, body.predicate, body.values.where = [], body.values.true, where
        result = emit()
        self._owners |= dict.fromkeys(body.statements, process)
        into += body.statements
        return result


def is_own_static(unit: UnitContext, storage: Storage, accesses: dict[Process, list[Fetch | Put]]) -> bool:
    """It is a static variable of a function that each of these processes calls for itself."""
    function = unit.file.module.debug.function_of(storage.variable) if storage.space is Space.LOCAL else None
    callers: dict[Frame | None, set[Process]] = defaultdict(set)
    for process, own in accesses.items():
        for access in own:
            callers[next((each for each in chain_of(access.where) if each.function == function), None)].add(process)
    return function is not None and all(len(processes) == 1 for processes in callers.values())
