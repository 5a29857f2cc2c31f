"""What one step of a pipeline does, beyond the design's own statements.

In a step, `Load` and `Store` stand for on-chip arrays only, with an index that is in range when the predicate is true.
What a load or a blocking read gives when its predicate is false is left open, and nothing depends on it.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from stallscope.design.processes import Internal
from stallscope.design.resources import Buffer, Channel, Pointer
from stallscope.design.statements import Carry, Effect, NextGroup, Read, Write
from stallscope.design.types import Type
from stallscope.design.values import Definition, Value


@dataclass(frozen=True, eq=False)
class Variable:
    """A register of a compute unit, which carries a value from step to step or from pipeline to pipeline."""

    name: str
    """What it holds, as the subject of a sentence in a report."""
    type: Type
    initial: int = 0
    carry: Carry | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Get(Effect):
    """Reads a variable."""

    variable: Variable
    data: Value


@dataclass(frozen=True, eq=False, kw_only=True)
class Set(Effect):
    """Writes a variable."""

    variable: Variable
    value: Value


@dataclass(frozen=True, eq=False, kw_only=True)
class GlobalAccess(Effect):
    """Reaches byte `index * stride` of a bank, through a coalescer of its own."""

    memory: Buffer | Pointer
    bank: Value
    """A constant or an argument."""
    index: Value
    stride: int
    lanes: int = 1
    """More than one for merged accesses: a power of two within a bank's word, of which `index` is a multiple. The
    data or value is then a vector of so many integers, each of `stride` bytes."""
    bits: int
    """The payload of one transfer."""
    stream_bytes: int
    """A power of two: how wide an access its bank takes it for, when it prices a switch."""
    joins_stream: bool = False
    """It moves further words of an unaligned access, and is one stream to its bank with the site before it."""
    run_words: int = 1
    """It is one of the sites that reach so many adjacent words, which share the cost of opening a row."""


@dataclass(frozen=True, eq=False, kw_only=True)
class GlobalLoad(GlobalAccess):
    """The site makes the request. `data` exists a cycle after the step leaves the site, but no operation uses it
    until the bank's latency has passed."""

    data: Value
    afresh: Value
    """The coalescer forgets its word until the site has passed. That is so when an autorun kernel starts a new run and,
    for a volatile load, unless it streams: its index rises, and has not just come from a channel."""
    is_needed: Value | None = None
    """If false, the site completes without its word. Half of an unaligned access may hold none of its lanes."""
    words: int = 1
    """How many its coalescer holds. Several are a direct-mapped cache, which only a launch empties."""


@dataclass(frozen=True, eq=False, kw_only=True)
class GlobalStore(GlobalAccess):
    value: Value
    mask: Value
    """An integer with a bit for each lane that is written or, where a store changes parts of elements, each byte."""
    linger: int
    """Cycles after its last store at which a half-written word goes to its bank without a flush."""

    @property
    def grain(self) -> int:
        """The bytes that one bit of the mask stands for."""
        return self.stride * self.lanes // self.mask.type.bits


@dataclass(frozen=True, eq=False, kw_only=True)
class GlobalAtomic(GlobalStore):
    """Passes when its bank grants a read. The bank's next request is then its write of `update(data, value)`.

    `data` comes like that of a `GlobalLoad`. A `Flush` waits for the write, which is offered at once in any case.
    """

    update: Definition
    data: Value


@dataclass(frozen=True, eq=False, kw_only=True)
class Flush(Effect):
    """Completes once all that `store` has taken so far is in its bank, and makes `stale` forget their words."""

    store: GlobalStore
    stale: tuple[GlobalLoad, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Acknowledgement(Effect):
    """Does nothing, and marks the offset at which a flushed store is known to be in its bank."""


Site: TypeAlias = Read | Write | GlobalLoad | GlobalStore | Flush | NextGroup | Internal
"""An action that can hold its step up. Only the first four are the user's accesses, and have counters."""


def is_blocking(site: Site) -> bool:
    return not (isinstance(site, Read | Write) and site.ok is not None)


def only_tests(action: Effect) -> bool:
    return isinstance(action, Read | Write) and action.only_tests


def blocks_on_channel(action: Effect) -> bool:
    return isinstance(action, Read | Write) and is_blocking(action)


class ChannelEnd(NamedTuple):
    channel: Channel
    writes: bool


def channel_end(action: Effect) -> ChannelEnd | None:
    return ChannelEnd(action.channel, isinstance(action, Write)) if isinstance(action, Read | Write) else None
