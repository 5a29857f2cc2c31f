"""What the two sides of a cut share, and which side must therefore wait for the other."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product

from stallscope.design.processes import Receive, Role
from stallscope.design.resources import Array, Memory, alias_class
from stallscope.design.statements import (
    Atomic,
    Fence,
    Fenced,
    Load,
    Loop,
    Print,
    Read,
    Statement,
    Store,
    Write,
    loops_in,
    orders,
    walk,
)

from .divisions import Division, Part


@dataclass
class Footprint:
    """What some statements touch."""

    loads: set[Memory] = field(default_factory=set)
    stores: set[Memory] = field(default_factory=set)
    plain: set[Memory] = field(default_factory=set)
    """Those that are loaded other than as a part of an atomic update, or stored to with no such load."""
    streams: set[Hashable] = field(default_factory=set)
    """Channel ends, and the printed text."""
    reads_channel: bool = False
    fences: set[Fenced] = field(default_factory=set)

    @property
    def memories(self) -> set[Memory]:
        return self.loads | self.stores

    @property
    def has_global_fence(self) -> bool:
        return any(Fenced.GLOBAL in kinds for kinds in self.fences)

    def must_flush_for(self, later: "Footprint") -> bool:
        stored = global_classes(self.stores)
        return bool(stored if later.has_global_fence else stored & global_classes(later.memories))

    def makes_stale(self, later: "Footprint") -> bool:
        """Whether the later code's loads must forget the words that they hold."""
        loaded = global_classes(later.loads)
        return bool(loaded if self.has_global_fence else loaded & global_classes(self.stores))


def global_classes(memories: Iterable[Memory]) -> set[Hashable]:
    return {alias_class(memory) for memory in memories if not isinstance(memory, Array)}


def footprint(body: Iterable[Statement]) -> Footprint:
    found, updated = Footprint(), set[Memory]()
    for each in walk(tuple(body)):
        if isinstance(each, Load | Store):
            (found.loads if isinstance(each, Load) else found.stores).add(each.memory)
            if isinstance(each, Atomic) or (isinstance(each, Load) and each.is_volatile):
                updated.add(each.memory)
            elif isinstance(each, Load):
                found.plain.add(each.memory)
        elif isinstance(each, Read | Write):
            found.streams.add((each.channel, isinstance(each, Read)))
            found.reads_channel |= isinstance(each, Read)
        elif isinstance(each, Print):
            found.streams.add(Print)
        elif isinstance(each, Fence):
            found.fences.add(each.orders)
    found.plain |= found.stores - updated
    return found


def across_trips(loop: Loop) -> Footprint:
    """The loop's, without the arrays that live within one of its trips."""
    found = footprint(loop.body)
    own = {array for each in loops_in((loop,)) for array in each.private}
    return replace(found, loads=found.loads - own, stores=found.stores - own)


@dataclass
class Hazards:
    """Between what follows a cut in one trip, and what precedes it in a later one."""

    level: int = 0
    """The first side starts a trip at this level only once the second has ended the trip before. 0 is no wait."""
    copied: defaultdict[int, set[Array]] = field(default_factory=lambda: defaultdict(set))
    """By the level to which they are private, the arrays that are no hazard if each trip has its own copy."""


def hazards_of(division: Division) -> Hazards:
    return _Search(division).hazards


class _Search:
    def __init__(self, division: Division) -> None:
        self._division, self.hazards = division, Hazards()
        self._owners = {array: level for level in self._levels(division.deepest) for array in self._loop(level).private}
        whole = footprint(division.body_at(1))
        self._hands_over = whole.reads_channel and bool(global_classes(whole.memories))
        firsts = [(level, footprint(part.before)) for level, part in enumerate(division.parts) if level]
        seconds = [(level, footprint(part.after)) for level, part in enumerate(division.parts) if level]
        pairs = list(product(firsts, seconds))
        if division.turns:
            turns = division.deepest, across_trips(division.turns)
            pairs += [*((first, turns) for first in firsts), *((turns, second) for second in seconds), (turns, turns)]
        for (first_level, first), (second_level, second) in pairs:
            self._compare(first, second, min(first_level, second_level))
        for level, part in enumerate(division.parts):
            if level and _is_closed_by_a_fence(part):
                self._wait_at(level)
            # It waits for a process further on, on behalf of all the code before it.
            if any(isinstance(each, Receive) and each.channel.role is Role.BACKWARD for each in part.after):
                self._wait_at(level)

    def _levels(self, deepest: int) -> range:
        return range(1, deepest + 1)

    def _loop(self, level: int) -> Loop:
        return self._division.loop_at(level)

    def _wait_at(self, level: int) -> None:
        self.hazards.level = max(self.hazards.level, level)

    def _compare(self, first: Footprint, second: Footprint, level: int) -> None:
        if first.streams & second.streams or self._is_fenced(first, second) or self._is_fenced(second, first):
            self._wait_at(level)
        for memories in _shared(first, second):
            # Atomic updates may come in any order, and one pipeline keeps each of them whole.
            deepest = level - (first is second and first.plain.isdisjoint(memories))
            array = next((each for each in memories if each in self._owners), None)
            owner = self._owners[array] if isinstance(array, Array) else 0
            if isinstance(array, Array):
                self.hazards.copied[owner].add(array)
            shared = (each for each in self._levels(deepest)[owner:] if not self._is_apart(each, memories))
            self._wait_at(max(shared, default=0))

    def _is_apart(self, level: int, memories: set[Memory]) -> bool:
        """The trips of that loop are promised not to meet there, or each touches only the element that it counts."""
        loop = self._loop(level)
        if loop.independent >= memories:
            return True
        counted = loop.counter.carry.current if loop.counter and loop.counter.stop else None
        accesses = (each for each in walk(self._division.body_at(level)) if isinstance(each, Load | Store))
        return len(memories) == 1 and all(each.index is counted for each in accesses if each.memory in memories)

    def _is_fenced(self, one: Footprint, other: Footprint) -> bool:
        """The one has a fence that may guard a buffer which goes back and forth between two kernels."""
        is_exposed = bool(other.streams or global_classes(other.memories))
        return self._hands_over and is_exposed and any(Fenced.HANDOVER in kinds for kinds in one.fences)


def _is_closed_by_a_fence(part: Part) -> bool:
    """A channel fence stands between a call after the cut, and the next trip's call before it."""
    around = (*part.after, *part.before)
    calls = [at for at, each in enumerate(around) if any(isinstance(own, Read | Write) for own in walk((each,)))]
    is_on_both_sides = bool(calls) and calls[0] < len(part.after) <= calls[-1]
    return is_on_both_sides and any(orders(each, Fenced.CHANNELS) for each in around[calls[0] : calls[-1]])


def _shared(first: Footprint, second: Footprint) -> Iterator[set[Memory]]:
    """Groups of memories that may be the same, which one side stores to and the other touches."""
    for one, other in ((first, second), (second, first)):
        touched = defaultdict[Hashable, set[Memory]](set)
        for memory in other.memories:
            touched[alias_class(memory)].add(memory)
        yield from ({memory, *touched[alias_class(memory)]} for memory in one.stores if touched[alias_class(memory)])
