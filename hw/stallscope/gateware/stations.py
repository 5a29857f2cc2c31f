"""The control of one pipeline: when its stations offer steps, its sites complete and its steps leave."""

from dataclasses import dataclass

from amaranth import Const, Module, Mux, Signal
from amaranth import Value as Bits

from stallscope.design.statements import Check, Fenced, orders
from stallscope.gateware.datapath import Datapath
from stallscope.gateware.logic import all_of, any_of
from stallscope.schedule.actions import Site, blocks_on_channel, is_blocking
from stallscope.schedule.pipeline import Interlock, Pipeline, Station


@dataclass(frozen=True, eq=False)
class Handshake:
    """The wires of one site."""

    attempts: Signal
    """The site asks for a transfer. This depends on registers alone."""
    stalls: Signal
    """It is blocked."""
    ready: Signal
    """The other side would complete an attempt. The caller drives it."""
    passes: Signal
    """The site is done with its step: it completed, tried in vain, or was predicated off."""
    done: Bits
    """It passed in an earlier cycle, and the step has yet to leave."""


class Stations:
    """Adds the firing rules of docs/timing.md to the module. The caller connects the `handshakes`."""

    def __init__(
        self, m: Module, pipeline: Pipeline, data: Datapath, issues: Bits, name: str, settled: Bits | None
    ) -> None:
        """`issues` is true while station 0 has a step to offer. `name` starts the names of the signals.

        With stores to external memory, a fence that hands a buffer over holds its step until they have `settled`.
        """
        self._m, self._pipeline, self._data, self._name = m, pipeline, data, name
        self.offered = [Signal(name=f"{name}_s{number}_offered") for number in range(len(pipeline.stations))]
        self.failures: dict[Check, Bits] = {}
        """True while the pipeline's oldest step fails the check."""
        self._held = [
            Signal(range(station.capacity + 1), name=f"{name}_s{number}_held")
            for number, station in enumerate(pipeline.stations[:-1])
        ]
        self.activity: list[Bits] = []
        """One of these is true whenever a step moves or a timer runs."""
        self.handshakes: dict[Site, Handshake] = {}
        self.answered = {load: Signal(name=f"{name}_s{at}_answered") for load, at in pipeline.awaited_at.items()}
        """The step at the station that awaits the load needs to wait no longer. The caller drives these."""
        self._turns: dict[Site, Signal] = {}
        fences = [
            [
                settled | ~data.value(fence.predicate, station.offset)
                for fence in station.fences
                if settled is not None and orders(fence, Fenced.HANDOVER)
            ]
            for station in pipeline.stations
        ]
        for number, station in enumerate(pipeline.stations):
            for position, site in enumerate(station.sites):
                stem = f"{name}_s{number}_site{position}"
                wires = (Signal(name=f"{stem}_{role}") for role in ("attempts", "stalls", "ready", "passes"))
                attempts, stalls, ready, passes = wires
                done = Signal(name=f"{stem}_done") if len(station.sites) > 1 or fences[number] else Const(0)
                self.handshakes[site] = Handshake(attempts, stalls, ready, passes, done)

        clear = {interlock: self._interlock(interlock) for interlock in pipeline.interlocks}
        arrived = issues
        for number, station in enumerate(pipeline.stations):
            own = [each for each in pipeline.interlocks if each.waits_at == number]
            room, arrives_next = self._stretch(number, station) if station.length else (Const(1), Const(0))
            if station.awaits:
                answered = all_of(self.answered[load] for load in station.awaits)
                self.activity.append(arrived & ~answered)
                arrived &= answered
            self._offer(number, all_of([arrived, room, *(clear[each] for each in own if not each.waiting_sites)]))
            for site in station.sites:
                self._site(number, site, [clear[each] for each in own if site in each.waiting_sites])
            finished = [wires.passes | wires.done for wires in (self.handshakes[site] for site in station.sites)]
            finished += fences[number]
            m.d.comb += data.pulse(number).eq(data.unless_frozen(all_of([self.offered[number], *finished])))
            self.activity.append(data.pulse(number))
            arrived = arrives_next
        if pipeline.stalls_whole:
            on_channels = (wires for site, wires in self.handshakes.items() if blocks_on_channel(site))
            m.d.comb += data.frozen.eq(any_of(wires.stalls for wires in on_channels))

    def _stretch(self, number: int, station: Station) -> tuple[Bits, Bits]:
        """Whether the stretch has room, and whether its oldest step has reached the end."""
        m, data, stem = self._m, self._data, f"{self._name}_s{number}"
        enters, exits = data.pulse(number), data.pulse(number + 1)
        held = self._held[number]
        m.d.sync += held.eq(held + enters - exits)
        if station.length == 1:
            return held != station.capacity, held.any()
        arrives, waiting = data.pulse(number, station.length), Signal.like(held, name=f"{stem}_arrived")
        m.d.sync += waiting.eq(waiting + arrives - exits)
        self.activity.append(held != waiting + arrives)
        return held != station.capacity, waiting.any() | arrives

    def _offer(self, number: int, possible: Bits) -> None:
        """The station offers its step when that is `possible`, the II has passed, and no check fails."""
        m, offered, station = self._m, self.offered[number], self._pipeline.stations[number]
        if self._pipeline.ii > 1:
            stays = Signal(name=f"{self._name}_s{number}_stays")
            m.d.sync += stays.eq(offered & ~self._data.pulse(number))
            possible &= stays | ~self._timer(offered & ~stays, self._pipeline.ii, f"s{number}_ii")
            self.activity.append(offered & ~stays)
        failed = {check: self._data.value(check.predicate, station.offset) for check in station.checks}
        m.d.comb += offered.eq(possible & ~any_of(failed.values()))
        is_oldest = ~any_of(self._held[number:])
        self.failures |= {
            check: self._data.unless_frozen(possible & is_oldest & fails) for check, fails in failed.items()
        }

    def _site(self, number: int, site: Site, clear: list[Bits]) -> None:
        """The site attempts its access once its interlocks are `clear`, and the sites that it follows are done."""
        m, station, wires = self._m, self._pipeline.stations[number], self.handshakes[site]
        if earlier := station.follows.get(site):
            settled = self.handshakes[earlier].done | ~self._data.value(earlier.predicate, station.offset)
            clear.append(turn := Signal(name=f"{wires.attempts.name}_in_turn"))
            m.d.comb += turn.eq(settled & self._turns.get(earlier, 1))
            self._turns[site] = turn
        pending, enabled = self.offered[number] & ~wires.done, self._data.value(site.predicate, station.offset)
        completes = wires.attempts & wires.ready if is_blocking(site) else wires.attempts
        wants = all_of([pending, enabled, *clear])
        m.d.comb += [
            wires.attempts.eq(self._data.unless_frozen(wants)),
            wires.passes.eq(self._data.unless_frozen(pending & ~enabled) | completes),
        ]
        if is_blocking(site):
            m.d.comb += wires.stalls.eq((wants if blocks_on_channel(site) else wires.attempts) & ~wires.ready)
        if isinstance(wires.done, Signal):
            m.d.sync += wires.done.eq((wires.done | wires.passes) & ~self._data.pulse(number))
            self.activity.append(wires.passes)

    def _interlock(self, interlock: Interlock) -> Bits:
        """True when a step may go on, because few enough older steps hold the interlock."""
        m, data, pipeline = self._m, self._data, self._pipeline
        first, known, last = interlock.waits_at, interlock.known_at, interlock.released_at

        def holds(station: int) -> Bits:
            return data.value(interlock.holds_if, pipeline.stations[station].offset) if interlock.holds_if else Const(1)

        passes = self.handshakes[interlock.released_by].passes if interlock.released_by else data.pulse(last)
        releases = passes & holds(last)
        free = [~self._timer(releases, interlock.delay, f"s{first}_interlock")] if interlock.delay > 1 else []
        if last > first:
            holders = Signal(range(pipeline.steps_between(first, last) + 1), name=f"{self._name}_s{first}_holders")
            if known == first:
                m.d.sync += holders.eq(holders + (data.pulse(first) & holds(first)) - releases)
                free.append(holders <= interlock.allows if interlock.allows else holders == 0)
            else:
                # Every step counts as a holder until it reaches `known`, where one that is not is discounted at once.
                m.d.sync += holders.eq(holders + data.pulse(first) - releases - (data.pulse(known) & ~holds(known)))
                free.append(holders == (self.offered[known] & ~holds(known)))
        clear = Signal(name=f"{self._name}_s{first}_clear")
        exempt = ~data.value(interlock.waits_if, pipeline.stations[first].offset) if interlock.waits_if else Const(0)
        m.d.comb += clear.eq(all_of(free) | exempt)
        return clear

    def _timer(self, starts: Bits, cycles: int, role: str) -> Bits:
        """True in the `cycles - 1` cycles after `starts`."""
        left = Signal(range(cycles), name=f"{self._name}_{role}_wait")
        self._m.d.sync += left.eq(Mux(starts, cycles - 1, left - left.any()))
        self.activity.append(left.any())
        return left.any()
