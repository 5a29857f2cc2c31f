"""Kernels that keep waiting for each other, so that none is fully used: a shallow channel, or a round trip."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from stallscope.schedule.plan import ChannelPlan
from stallscope_sim.engine.result import Bottleneck, Result
from stallscope_sim.engine.wording import counted

from .accounts import Access, Account
from .finding import Finding, Shortage, listed, share_of_run
from .loads import Load, Loads


@dataclass(frozen=True, slots=True)
class Wait:
    """A unit's wait for the unit at the other end of a channel."""

    access: Access
    channel: ChannelPlan
    peer: int
    cycles: float

    @property
    def unit(self) -> int:
        return self.access.plan.unit


def costliest_cycle(accounts: Sequence[Account], loads: Loads) -> list[Wait]:
    """The cycle whose shortest wait is longest. Each wait's peer is the unit of the next."""
    waits = sorted(_waits(accounts, loads), key=lambda wait: -wait.cycles)
    enough = bisect_left(range(len(waits) + 1), True, key=lambda count: bool(_any_cycle(waits[:count])))
    return _any_cycle(waits[:enough])


def shallow_channel(cycle: Sequence[Wait], result: Result) -> Finding | None:
    """A blocked writer in the cycle: with room, it would go on to feed those who wait for it."""
    blocked = max((wait for wait in cycle if wait.access.plan.op == "write"), key=lambda w: w.cycles, default=None)
    if blocked is None:
        return None
    start = cycle.index(blocked)
    starved = next((wait for wait in (*cycle[start:], *cycle[:start]) if wait.access.plan.op == "read"), blocked)
    channel, other = blocked.channel.channel, starved.access.profile
    reason = (
        f"Depth {blocked.channel.depth} is too shallow. Kernel {blocked.access.profile.kernel} finds it full for "
        f"{share_of_run(blocked.cycles, result)}, yet {other.kernel} waits to {other.op} {other.target} for "
        f"{share_of_run(starved.cycles, result)}."
    )
    named = Bottleneck("link" if channel.link else "channel", channel.name, reason=reason, where=channel.where)
    return Finding(named, Shortage.DEPTH)


def slowest_of_round_trip(
    cycle: Sequence[Wait], accounts: Sequence[Account], loads: Loads, horizon: int, result: Result
) -> Load:
    """Readers that wait for each other take turns. What their work leaves of the time is latency, and is shared out."""
    names = listed(list(dict.fromkeys(wait.access.profile.kernel for wait in cycle)))
    parts: list[tuple[Load, int]] = []
    for wait, following in pairwise([*cycle, cycle[0]]):
        if wait.channel.channel.link:
            parts.append((loads.of_link(wait.channel), wait.channel.latency))
        peer = accounts[wait.peer]
        parts.append((loads.of_kernel(peer), _latency_through(peer, following.access, wait.channel)))
    spare = max(horizon - sum(load.cycles for load, _ in parts), 0)
    round_trip = max(sum(latency for _, latency in parts), 1)
    load, latency = max(parts, key=lambda part: part[0].cycles + spare * part[1] / round_trip)
    delay = spare * latency / round_trip
    if delay <= load.cycles:
        return load
    thing = load.finding.bottleneck
    reason = (
        f"Values go round through {names}, and each trip waits for the last. Its latency of "
        f"{counted(latency, 'cycle')} a trip takes about {share_of_run(delay, result)}."
    )
    where = thing.where
    if thing.kind == "kernel":
        where = next(wait.access.pipeline.where for wait in cycle if wait.access.profile.kernel == thing.name)
    named = Bottleneck(thing.kind, thing.name, thing.unit, reason=reason, where=where)
    shortage = Shortage.LINK_LATENCY if thing.kind == "link" else Shortage.KERNEL_LATENCY
    return Load(Finding(named, shortage), load.cycles + delay, load.least_cycles)


def _waits(accounts: Sequence[Account], loads: Loads) -> list[Wait]:
    waits = []
    for access in (access for account in accounts for access in account.accesses):
        if (channel := access.channel) and access.peer is not None:
            words = loads.words[channel]
            cycles = access.waited_midstream - float(
                words / channel.rate - words
            )  # A link's own pace is nobody's fault.
            if cycles > 0:
                waits.append(Wait(access, channel, access.peer, cycles))
    return waits


def _any_cycle(waits: Sequence[Wait]) -> list[Wait]:
    """Of several waits between two units, it takes the first."""
    between = {(wait.unit, wait.peer): wait for wait in reversed(waits)}
    graph: TopologicalSorter[int] = TopologicalSorter()
    for unit, peer in between:
        graph.add(peer, unit)
    try:
        graph.prepare()
    except CycleError as error:
        return [between[pair] for pair in pairwise(error.args[1])]
    return []


def _latency_through(account: Account, read: Access, onward: ChannelPlan) -> int:
    """Between two pipelines there is a drain instead, which counts as the unit's work."""
    times = read.pipeline.times
    writes = [each for each in account.accesses if each.channel is onward and each.pipeline is read.pipeline]
    return max([1, *(times[write.plan.site] - times[read.plan.site] for write in writes)])
