"""The schedule of a whole design: all that the gateware and the model read."""

import enum
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stallscope.design.errors import Notice, Source
from stallscope.design.network import Kernel, Network
from stallscope.design.processes import InternalChannel, Receive
from stallscope.design.resources import Array, Buffer, Channel, Pointer, Words
from stallscope.design.statements import Check, Load, Loop, Read, Store, Write, loops_in
from stallscope.design.types import Type

from .actions import GlobalAccess, Site, Variable
from .pipeline import Pipeline
from .rates import BankTiming


@dataclass(frozen=True, eq=False)
class ChannelPlan:
    channel: Channel
    depth: int
    """The stated depth, unless the channel was deepened."""
    stated_depth: int
    """The design's depth, or the one that overrides it."""
    rate: Fraction
    """In words a cycle."""
    latency: int
    capacity: int
    """The depth, plus a link's words in flight."""
    writer: int | None
    """A position in `Schedule.units`; None for an input port."""
    reader: int | None
    """A position in `Schedule.units`; None for an output port."""
    is_lossy: bool = False
    """A word that finds no room is lost. Strict order takes longer than the design does, so there a source waits."""

    @property
    def arrivals(self) -> NDArray[np.int64] | None:
        link = self.channel.link
        return np.frombuffer(link.arrivals, np.int64) if link and link.arrivals else None

    @property
    def ready(self) -> bytes | None:
        return self.channel.link.ready if self.channel.link else None

    @property
    def has_traffic(self) -> bool:
        """It is a port whose far end keeps a time of its own."""
        return self.is_lossy or self.arrivals is not None or self.ready is not None

    def yet_to_arrive(self, unsent: int, cycles: int) -> int:
        """Of an input's `unsent` words, those that its source has not offered in so many cycles."""
        if self.is_lossy:
            return unsent
        return 0 if self.arrivals is None else min(unsent, int(np.count_nonzero(self.arrivals >= cycles)))

    def cycle_when_taken(self, words: int, first: int) -> int:
        """The cycles that have run once an output's sink has taken so many words, which wait from cycle `first` on."""
        if not words:
            return first
        pattern = self.ready or b"\1"
        ready = np.flatnonzero(np.frombuffer(pattern, np.uint8))
        periods, last = divmod(int(np.searchsorted(ready, first % len(pattern))) + words - 1, len(ready))
        return (first // len(pattern) + periods) * len(pattern) + int(ready[last]) + 1

    @property
    def is_registered(self) -> bool:
        return self.channel.compiler.registers_channels

    @property
    def slots(self) -> int:
        """The capacity in words of the channel's type. It rounds down, so that merging calls hides no hang."""
        return self.capacity // self.channel.lanes


@dataclass(frozen=True, eq=False)
class Placement:
    """Element i of the buffer is the packed word at byte `address + i * stride` of a bank."""

    buffer: Buffer
    bank: int
    address: int
    stride: int

    def preload(self, bank: Words) -> None:
        """Copies the buffer's data, if it has any, into the bytes of its bank."""
        if (data := self.buffer.data) is not None:
            elements = bank[self.address :][: len(data) * self.stride].reshape(-1, self.stride)
            elements[:, : data.shape[1]] = data


@dataclass(frozen=True, eq=False)
class BankPlan:
    """A bank or, where they are interleaved, all of the board's as one."""

    name: str
    size: int
    """A multiple of `MemoryPlan.row_bytes`; 0 if it holds no buffer."""
    timing: BankTiming
    master: str | None = None
    """The name of the AXI4 master behind which it lies, if it is external."""


@dataclass(frozen=True, eq=False)
class MemoryPlan:
    banks: tuple[BankPlan, ...]
    row_bytes: int
    """The width of a bank's RAM: 64, or the largest stride above that."""
    latency: int
    placements: dict[Buffer, Placement]

    @property
    def is_external(self) -> bool:
        """A response may then take longer than `latency`, so each load has a station at which its step waits for it."""
        return any(bank.master for bank in self.banks)

    @property
    def bank_bytes(self) -> tuple[int, ...]:
        return tuple(bank.size for bank in self.banks)


class PointerPart(enum.Enum):
    BANK = "bank"
    FIRST = "first"
    """The buffer's address divided by its stride."""
    COUNT = "count"


@dataclass(frozen=True, slots=True)
class Argument:
    """One value that a launch sets. `key` is the `detail` of the ARGUMENT values that read it."""

    name: str
    type: Type
    key: Any


@dataclass(frozen=True, eq=False)
class KernelPlan:
    kernel: Kernel
    arguments: tuple[Argument, ...]
    units: range
    """Positions in `Schedule.units`."""
    written: frozenset[Buffer | Pointer]
    read: frozenset[Buffer | Pointer]


_ACCESSES = Read | Write | GlobalAccess | Load | Store


@dataclass(frozen=True, eq=False)
class UnitPlan:
    """A compute unit."""

    kernel: Kernel
    number: int
    processes: tuple[tuple[Pipeline, ...], ...]
    """Each is a state machine over its pipelines, which starts with the first. The unit ends once they all have."""
    variables: tuple[Variable, ...]
    definition: int
    """The same for units whose pipelines are copies of each other, bound to other channels."""

    @cached_property
    def pipelines(self) -> tuple[Pipeline, ...]:
        return tuple(chain(*self.processes))

    @property
    def running_together(self) -> list[tuple[Pipeline, ...]]:
        """Within a process, a pipeline drains before the next starts."""
        return [self.pipelines] if len(self.processes) > 1 else [(pipeline,) for pipeline in self.pipelines]

    @cached_property
    def shown(self) -> tuple[Pipeline, ...]:
        """Without the pipelines that only pass trips from one process to the next."""
        if len(self.processes) == 1:
            return self.pipelines
        loops = loops_in(self.kernel.units[self.number])
        innermost = {loop.where for loop in loops if not any(isinstance(each, Loop) for each in loop.body)}
        return tuple(
            pipeline
            for pipeline in self.pipelines
            if pipeline.where in innermost or any(isinstance(each, _ACCESSES) for each in pipeline.times)
        )

    @cached_property
    def fused(self) -> dict[Source, tuple[Source, ...]]:
        """See `Loop.fused`."""
        loops = loops_in(self.kernel.units[self.number])
        return {loop.where: loop.fused for loop in loops if loop.fused}

    @cached_property
    def shared_accesses(self) -> list[Load | Store]:
        """Those to on-chip buffers."""
        actions = (action for pipeline in self.pipelines for station in pipeline.stations for action in station.actions)
        accesses = (action for action in actions if isinstance(action, Load | Store))
        return [each for each in accesses if isinstance(each.memory, Array) and each.memory.buffer]

    @property
    def internal_channels(self) -> list[InternalChannel]:
        sites = (site for pipeline in self.pipelines for site in pipeline.sites)
        return [channel for site in sites if isinstance(site, Receive) for channel in site.channels]

    @property
    def sees_launches(self) -> bool:
        """Its loads forget their words at each launch, as they would otherwise not see what the host has sent. That
        is so if it has a cache or an endless loop."""
        if any(load.words > 1 for pipeline in self.pipelines for load in pipeline.loads):
            return True
        return any(loop.again.equals(1) for loop in loops_in(self.kernel.units[self.number]))


@dataclass(frozen=True, eq=False)
class ProfiledSite:
    """A channel or global-memory access of one compute unit, which has counters."""

    id: str
    unit: int
    """A position in `Schedule.units`."""
    op: str
    """read, write, load or store."""
    target: str
    bits: int
    where: Source
    site: Site

    @property
    def words(self) -> int:
        """How many of the user's calls one transfer stands for."""
        return self.site.channel.lanes if isinstance(self.site, Read | Write) else 1


@dataclass(frozen=True, eq=False)
class FaultPlan:
    """A run-time check of one compute unit."""

    unit: int
    where: Source
    message: str
    signed: bool
    check: Check

    def describe(self, bits: int) -> str:
        """The message, given the 64 bits that an engine recorded with the fault."""
        value = bits - (1 << 64) if self.signed and bits >> 63 else bits
        return self.message.replace("{value}", str(value))


@dataclass(frozen=True, eq=False)
class Schedule:
    """Engines name channels, kernels, units, sites and faults by their positions in these tuples."""

    network: Network
    channels: tuple[ChannelPlan, ...]
    memory: MemoryPlan
    kernels: tuple[KernelPlan, ...]
    units: tuple[UnitPlan, ...]
    sites: tuple[ProfiledSite, ...]
    faults: tuple[FaultPlan, ...]
    cautions: dict[Notice, int]
    """The warnings that a run may bring about, each with its bit in what an engine reports."""
    notices: tuple[Notice, ...]
    """The network's, and those about timing that is only approximate."""

    @cached_property
    def shared_arrays(self) -> dict[Array, Placement]:
        """Those that are on-chip buffers."""
        placements = {buffer.name: place for buffer, place in self.memory.placements.items()}
        return {
            each.memory: placements[each.memory.buffer]
            for unit in self.units
            for each in unit.shared_accesses
            if isinstance(each.memory, Array) and each.memory.buffer
        }

    @property
    def stalls_whole(self) -> bool:
        """Some pipeline does, so finishing in strict order does not show that the pipelines finish."""
        return any(pipeline.stalls_whole for unit in self.units for pipeline in unit.pipelines)

    def accesses_to(self, bank: int) -> list[tuple[int, GlobalAccess]]:
        """The sites that can reach a bank, each with its unit, in the order in which they take turns."""
        accesses = [(each.unit, each.site) for each in self.sites if isinstance(each.site, GlobalAccess)]
        return [(unit, site) for unit, site in accesses if not site.bank.is_constant or site.bank.equals(bank)]
