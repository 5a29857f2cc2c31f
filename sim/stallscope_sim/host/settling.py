"""Lets launched kernels with no exit, and RTL blocks, work off what they were sent, once all else has ended."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from stallscope.design.errors import Notice
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.graph import reach
from stallscope_sim.engine.protocol import Engine, Livelock

from .device import Device


class Settled(NamedTuple):
    done: int
    """The cycle at which the work was done. The engine may have gone further, to show that."""
    livelock: Livelock | None
    notices: tuple[Notice, ...] = ()


class Settling:
    """A kernel is *fed* if values reach it from an input port or from a kernel that ends. Only such work runs out, so
    a free-running source, which would fill a channel of any depth, is not waited for."""

    def __init__(self, schedule: Schedule, endless: Collection[int], *, alone: bool) -> None:
        """`endless` are positions of kernels. If they were `alone` in being launched, they all count as fed."""
        self._schedule = schedule
        self._launched = {unit for kernel in endless for unit in schedule.kernels[kernel].units}
        self._launched |= {at for at, unit in enumerate(schedule.units) if unit.kernel.block or unit.kernel.stands_in}
        self._lasting = self._launched | {at for at, unit in enumerate(schedule.units) if unit.kernel.autorun}
        self._readers: defaultdict[int | None, list[int]] = defaultdict(list)
        for plan in schedule.channels:
            if plan.reader is not None and plan.reader in self._lasting:
                self._readers[plan.writer if plan.writer in self._lasting else None].append(plan.reader)
        self._fed = set(reach([*self._readers[None], *(self._launched if alone else ())], self._readers.__getitem__))
        finite = {plan.channel.name for plan in schedule.channels if plan.writer not in self._lasting}
        self._inlets = [at for at, site in enumerate(schedule.sites) if site.op == "read" and site.target in finite]

    @property
    def has_results(self) -> bool:
        """Whether waiting could bring a store, a word at a port or a printed line."""
        schedule, units = self._schedule, set(reach(self._launched & self._fed, self._readers.__getitem__))
        return (
            any(site.op == "store" and site.unit in units for site in schedule.sites)
            or any(plan.reader is None and plan.writer in units for plan in schedule.channels)
            or any(station.prints for at in units for each in schedule.units[at].pipelines for station in each.stations)
        )

    def run(self, device: Device, engine: Engine, patience: int) -> Settled:
        """Until the design is quiet or repeats itself, or else has taken no input for `patience` cycles."""
        began, until = device.cycle, device.cycle + patience
        while True:
            stop = device.advance(until, stop_when_quiet=True)
            counters = engine.counters()
            until = max([began, *(counters.sites[at].last_cycle for at in self._inlets)]) + patience
            if stop.quiet or stop.livelock or stop.cycle >= until:
                break
        for_ever = set(stop.livelock.transferring if stop.livelock else ())
        sites = enumerate(zip(self._schedule.sites, counters.sites, strict=True))
        last = max(
            (n.last_cycle for at, (site, n) in sites if site.unit in self._fed and at not in for_ever), default=0
        )
        if stop.quiet and last >= began and last == max(site.last_cycle for site in counters.sites):
            return Settled(stop.cycle, None)
        # Like a run that comes to rest, it counts the cycle of the last transfer and one more.
        done = last + 2 if last >= began else began
        if stop.quiet or stop.livelock:
            return Settled(done, stop.livelock)
        return Settled(done, None, (self._unsettled(patience),))

    def _unsettled(self, patience: int) -> Notice:
        kernel = self._schedule.units[min(self._launched & self._fed or self._launched)].kernel
        message = (
            f"kernel {kernel.name!r} has no exit, and the design still moved {patience:,} cycles after its last input. "
            "The run ends there, without what it might store or send later; to wait for that, let a kernel that ends "
            "read its results"
        )
        return Notice("unsettled", message, kernel.where)
