"""What each kind of site asks of the other side, and what it counts."""

from dataclasses import dataclass
from typing import NamedTuple

from stallscope.design.processes import Internal, InternalChannel, channels_of
from stallscope.design.resources import Channel
from stallscope.design.statements import NextGroup, Read, Write, outputs_of
from stallscope.design.types import GROUP_ID
from stallscope.design.values import Value
from stallscope.schedule.actions import Flush, GlobalAtomic, GlobalLoad, GlobalStore, Site, is_blocking, only_tests

from ..emit.numbers import NEVER, Number
from ..emit.places import Cell
from ..emit.values import Held
from .channels import ChannelCode
from .coalescers import AtomicCoalescer, LoadCoalescer, StoreCoalescer
from .datapath import Step, Storage
from .dispatchers import DispatcherCode
from .internal_channels import InternalChannelCode, InternalSite
from .jitter import Jitter
from .prints import PrintLog
from .steering import storage_of


@dataclass(frozen=True, kw_only=True)
class UnitContext:
    """What the sites of a compute unit talk to."""

    storage: Storage
    channels: dict[Channel, ChannelCode]
    internal_channels: dict[InternalChannel, InternalChannelCode]
    loads: dict[GlobalLoad, LoadCoalescer]
    stores: dict[GlobalStore, StoreCoalescer | AtomicCoalescer]
    dispatcher: DispatcherCode
    asks_for_group: Cell
    gets_group: Cell
    jitter: Jitter | None
    prints: PrintLog


class Outcome(NamedTuple):
    """What a site does in this cycle."""

    attempts: Number
    transfers: Number
    passes: Number


class SiteCode:
    """One access. If it is not `alone` at its station, it may complete before the others, and must remember that.

    It `may_wait` if an interlock can hold it back while its step is offered. One that is `looped` is among very many
    channel sites, which complete in a loop before any step leaves.
    """

    def __init__(
        self, context: UnitContext, site: Site, departed: Cell, *, alone: bool, may_wait: bool, looped: bool
    ) -> None:
        code = self._code = context.storage.code
        self._context, self.site, self._values = context, site, context.storage.values
        self._has_values = storage_of(site) in context.storage.wanted
        self.looped = looped
        self._internal = None
        if isinstance(site, Internal):
            channels = [context.internal_channels[channel] for channel in channels_of(site)]
            self._internal = InternalSite(context.storage, site, channels)
        self._attempts, self.skips = code.wire(), code.wire()
        self.departed = departed
        """How many steps have left its station."""
        self._always_attempts = alone and site.predicate.equals(1) and not may_wait and not looped
        """It attempts whenever its step is offered. LLVM cannot work that out from the wires."""
        self.done = None if alone else code.control_cell(bits=1)
        self._kept = {
            each: code.value_cell(each.type, steers=each in context.storage.wanted.steering)
            for each in (() if alone else outputs_of(site))
        }
        # Where each step makes one transfer, the count of steps serves for both.
        self.transfers = departed if self._always_attempts and is_blocking(site) else code.cell()
        self.stalled, self.last_cycle = code.cell(), code.cell()
        self.first_cycle, self.last_failure = code.cell(), code.cell(-NEVER)

    def is_done(self) -> Number:
        return self.done.get() if self.done else self._code.truth(False)

    def stall_unless_ready(self, attempts: Number, frozen: Cell) -> None:
        """For a blocking access of a pipeline that stalls as a whole."""
        with self._code.when(attempts & ~self._flag()):
            frozen.set(1)
            self.stalled.add(1)
            self.last_failure.set(self._code.now)

    def foreseen(self, enabled: Number) -> dict[Value, Held]:
        """The results of a chained site, before the exchange."""
        site, values, succeeds = self.site, self._values, enabled & self._flag()
        assert isinstance(site, Read | Write)
        results = ({site.ok: succeeds.raw} if site.ok else {}) | self._level(enabled, is_exchanged=False)
        if isinstance(site, Read) and self._has_values:
            word = self._context.channels[site.channel].oldest(values)
            results[site.data] = values.select(succeeds.raw, word, values.zero(site.data.type))
        if not self.done:
            return results
        kept = self.kept()
        return {each: values.select(self.done.get().raw, kept[each], fresh) for each, fresh in results.items()}

    def _level(self, enabled: Number, *, is_exchanged: bool) -> dict[Value, Held]:
        site = self.site
        if not (isinstance(site, Read | Write) and site.level):
            return {}
        level = self._context.channels[site.channel].level(is_exchanged=is_exchanged)
        return {site.level: enabled.choose(level, 0).raw}

    def kept(self) -> dict[Value, Held]:
        return {output: self._values.load(output.type, place.address()) for output, place in self._kept.items()}

    def _flag(self) -> Number:
        assert isinstance(self.site, Read | Write)
        return self._context.channels[self.site.channel].flag(writes=isinstance(self.site, Write))

    def attempt(self, step: Step) -> None:
        site, context = self.site, self._context
        self._attempts.set(1)
        if isinstance(site, Read | Write):
            context.channels[site.channel].note_attempt(writes=isinstance(site, Write))
        if only_tests(site):
            return
        if isinstance(site, Read):
            context.channels[site.channel].ready.set(1)
        elif isinstance(site, Write):
            context.channels[site.channel].valid.set(1)
            if self._has_values:
                context.channels[site.channel].offer(self._values, step.value(site.value))
        elif isinstance(site, GlobalLoad):
            with self._code.when(step.number(site.is_needed) if site.is_needed else self._code.truth(True)):
                context.loads[site].attempt(step.branch().number(site.index))
        elif isinstance(site, GlobalStore):
            context.stores[site].attempt(step.number(site.index))
        elif isinstance(site, Flush):
            context.stores[site.store].flush.set(1)
        elif self._internal:
            self._internal.attempt(step)
        else:
            context.asks_for_group.set(1)

    def outcome(self) -> Outcome:
        attempts = self._code.truth(True) if self._always_attempts else self._attempts.get()
        transfers = attempts & self._ready()
        passes = transfers if is_blocking(self.site) else attempts
        return Outcome(attempts, transfers, passes if self._always_attempts else passes | self.skips.get())

    def complete(self, outcome: Outcome, step: Step, moved: Cell) -> None:
        code, site = self._code, self.site
        attempts, transfers, passes = outcome
        with code.when(transfers):
            if isinstance(site, Flush):
                for load in site.stale:
                    self._context.loads[load].forget()
            elif self._internal:
                self._internal.transfer(step.branch())
            elif not isinstance(site, NextGroup) and not only_tests(site):
                with code.when(self.transfers.get() < 1, likely=False):
                    self.first_cycle.set(code.now)
                if self.transfers is not self.departed:
                    self.transfers.add(1)
                self.last_cycle.set(code.now)
                if self._context.jitter:
                    self._context.jitter.on_transfer()
            if isinstance(site, GlobalStore):
                taken = step.branch()
                element = taken.value(site.value) if self._has_values else None
                self._context.stores[site].take(self._values, site.value.type, element, taken.number(site.mask))
        with code.when(attempts & ~transfers):
            self.stalled.add(int(is_blocking(site)))
            self.last_failure.set(code.now)
        if self.done:
            moved.raise_if(passes)
            with code.when(passes):
                self.done.set(1)
                for output, held in self._fresh_results(transfers).items():
                    self._values.store(output.type, self._kept[output].address(), held)

    def results(self, outcome: Outcome | None) -> dict[Value, Held]:
        """The values that the site gives its step, as that leaves. It also resets the site for the next step."""
        if not self.done:
            assert outcome is not None
            return self._fresh_results(outcome.transfers)
        self.done.set(0)
        return self.kept()

    def count_stalls(self, since: Number, cycles: Number) -> None:
        """Counts as stalls `cycles` that were not run, if it stalled in cycle `since`, which they all repeat."""
        if is_blocking(self.site):
            with self._code.when(self.last_failure.get() >= since):
                self.stalled.add(cycles)
                self.last_failure.add(cycles)

    def _ready(self) -> Number:
        site, context = self.site, self._context
        if isinstance(site, Read | Write):
            channel = context.channels[site.channel]
            if site.only_tests:
                return channel.test(writes=isinstance(site, Write))
            return (channel.reads if isinstance(site, Read) else channel.writes).get()
        if isinstance(site, GlobalLoad):
            return context.loads[site].ready()
        if isinstance(site, GlobalStore):
            return context.stores[site].ready()
        if isinstance(site, Flush):
            return context.stores[site.store].is_clean()
        if self._internal:
            return self._internal.ready()
        return context.gets_group.get() | ~context.dispatcher.had_groups.get()

    def _fresh_results(self, transfers: Number) -> dict[Value, Held]:
        site, context, values = self.site, self._context, self._values
        if self._internal:
            return self._internal.results()
        results = {site.ok: transfers.raw} if isinstance(site, Read | Write) and site.ok else {}
        if isinstance(site, Read | Write) and site.level:
            results |= self._level(
                self._code.truth(True) if self._always_attempts else self._attempts.get(), is_exchanged=True
            )
        if isinstance(site, NextGroup):
            results[site.group] = values.load(GROUP_ID, context.dispatcher.group.address())
            results[site.ok] = (transfers & context.dispatcher.had_groups.get()).raw
        elif isinstance(site, GlobalLoad) and self._has_values:
            results[site.data] = context.loads[site].element(values, site.data.type)
        elif isinstance(site, GlobalAtomic) and self._has_values:
            atomic = context.stores[site]
            assert isinstance(atomic, AtomicCoalescer)
            results[site.data] = atomic.element(values, site.data.type)
        elif isinstance(site, Read) and site.only_tests:
            results[site.data] = values.zero(site.data.type)
        elif isinstance(site, Read) and self._has_values:
            word = context.channels[site.channel].taken(values)
            # What a read that is predicated off happens to see would spoil a steady state.
            if site.ok or not (context.storage.wanted.all_values or site.predicate.equals(1)):
                word = values.select(transfers.raw, word, values.zero(site.data.type))
            results[site.data] = word
        return results
