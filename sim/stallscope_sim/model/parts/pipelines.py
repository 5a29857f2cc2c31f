"""The control of one pipeline in the generated code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from stallscope.design.statements import Check, Read, Write
from stallscope.schedule.actions import GlobalLoad, Set, Site, blocks_on_channel
from stallscope.schedule.pipeline import Pipeline

from ..emit.code import LEAST_LOOPED
from ..emit.numbers import Number
from ..emit.places import Cell, Frame
from .datapath import Datapath, Step
from .interlocks import InterlockCode
from .pause import Pause
from .prints import PipelinePrints
from .sites import SiteCode, UnitContext
from .spinning import Spinning
from .timers import Countdown, Deadline, ShiftedStretch, TimedStretch


class PipelineCode:
    def __init__(self, context: UnitContext, pipeline: Pipeline) -> None:
        code = self._code = context.storage.code
        self._context, self._pipeline = context, pipeline
        self._datapath = Datapath(context.storage, pipeline)
        self.departed = self._datapath.departed
        self._prints = PipelinePrints(context.prints, self._datapath)
        stations, self._chained = pipeline.stations, set(pipeline.chained)
        waiting = {site for interlock in pipeline.interlocks for site in interlock.waiting_sites}
        has_many = (
            not pipeline.chained and sum(isinstance(site, Read | Write) for site in pipeline.sites) >= LEAST_LOOPED
        )
        self.sites: dict[Site, SiteCode] = {}
        self.looped: dict[SiteCode, list[Frame]] = {}
        """The sites that may share their code. Each has a frame of its own, which comes first among those it uses."""
        for station, departed in zip(stations, self.departed, strict=True):
            for site in station.sites:
                make = partial(
                    SiteCode, context, site, departed, alone=len(station.sites) == 1, may_wait=site in waiting
                )
                if has_many and isinstance(site, Read | Write):
                    with code.frame(
                        (isinstance(site, Read), site.ok is None, site.predicate.equals(1), len(station.sites) == 1)
                    ) as own:
                        self.sites[site] = make(looped=True)
                    self.looped[self.sites[site]] = [own, context.channels[site.channel].frame, context.storage.frame]
                else:
                    self.sites[site] = make(looped=False)
        notices = dict.fromkeys(caution.notice for station in stations for caution in station.cautions)
        self.cautions = {notice: code.cell(bits=1) for notice in notices}
        self._deadlines: list[Deadline] = []
        self._ticking: list[Countdown | ShiftedStretch] = []
        self._frozen = code.wire() if pipeline.stalls_whole else None
        self._interlocks = [InterlockCode(code, plan, self._timer) for plan in pipeline.interlocks]
        self._offered, self._has_arrived = [code.wire() for _ in stations], code.wire()
        self._stays = [code.control_cell(bits=1) for _ in stations if pipeline.ii > 1]
        """For each station: its step has been offered before, and so need not wait for the II again."""
        self._ii_timers = [self._timer() for _ in self._stays]
        self._stretches = {number: self._stretch(number) for number, each in enumerate(stations) if each.length > 1}
        self._arrivals = {at: each.arrivals for at, each in self._stretches.items() if isinstance(each, TimedStretch)}
        # Delays would keep an empty loop from being skipped.
        self._jitter = None if pipeline.empty_loop else context.jitter
        self._delays = self._jitter.add_pipeline(1 if self._frozen else len(stations)) if self._jitter else []
        self.spinning = Spinning(context.storage, pipeline, pipeline.empty_loop) if pipeline.empty_loop else None
        self._moved = self.spinning.moved if self.spinning else code.moved
        """While it spins, its steps do not count as the design's moving, so that the cycles can be skipped."""

    def _timer(self) -> Deadline | Countdown:
        if self._frozen:
            self._ticking.append(countdown := Countdown(self._code))
            return countdown
        self._deadlines.append(Deadline(self._code))
        return self._deadlines[-1]

    def _stretch(self, number: int) -> TimedStretch | ShiftedStretch:
        station, (entered, left) = self._pipeline.stations[number], self.departed[number : number + 2]
        if self._frozen:
            self._ticking.append(shifted := ShiftedStretch(self._code, station.length))
            return shifted
        return TimedStretch(self._code, station.length, station.capacity, entered, left, self._has_arrived)

    def offer(self, fail: Callable[[Check, Step], None]) -> None:
        """`fail` emits what happens when a run-time check fails."""
        code = self._code
        if self._frozen:
            self._find_blocked(self._frozen)
        with code.when(~self._frozen.get() if self._frozen else code.truth(True)):
            for number, station in reversed(list(enumerate(self._pipeline.stations))):
                with self._arrived_step(number) as (step, clear):
                    self._prints.note(number, step, clear)
                    for check in station.checks:
                        fails = clear & step.number(check.predicate)
                        is_oldest = self.departed[number].get().equals(self.departed[-1].get())
                        with code.when(fails & is_oldest, likely=False):
                            fail(check, step.branch())
                        clear &= ~fails
                    with code.when(clear):
                        self._offer_step(number, step)
            self._prints.release()

    @contextmanager
    def _arrived_step(self, number: int) -> Iterator[tuple[Step, Number]]:
        """The block runs if the station has a step and room for it, and is told whether its interlocks are clear."""
        with self._code.early_exit() as go_on_if:
            for condition in self._conditions_of_offer(number):
                go_on_if(condition)
            step, clear = Step(self._datapath, number), self._code.truth(True)
            for interlock in self._interlocks:
                if interlock.plan.waits_at == number and not interlock.plan.waiting_sites:
                    clear &= interlock.is_clear(step)
            yield step, clear

    def _find_blocked(self, frozen: Cell) -> None:
        """Goes through the offers without making them. A jitter's delay holds the whole pipeline too."""
        code = self._code
        for delay in self._delays:
            frozen.set(delay.next_offer.get() > code.now)
        with code.when(~frozen.get()):
            for number, station in reversed(list(enumerate(self._pipeline.stations))):
                if not any(map(blocks_on_channel, station.sites)) and not any(
                    each.plan.waits_at < each.plan.known_at == number for each in self._interlocks
                ):
                    continue
                with self._arrived_step(number) as (step, clear):
                    for check in station.checks:
                        clear &= ~step.number(check.predicate)
                    with code.when(clear):
                        for own, _, attempts in self._attempts(number, step):
                            if blocks_on_channel(own.site):
                                own.stall_unless_ready(attempts, frozen)

    def tick(self) -> None:
        """Ends a cycle, even one in which another pipeline is the current one."""
        if self._frozen and self._ticking:
            with self._code.when(~self._frozen.get()):
                for timer in self._ticking:
                    timer.tick()

    def commit(self, drain: Callable[[Number], None]) -> None:
        """`drain` is told the unit's next pipeline."""
        code = self._code
        code.for_each(self.looped, lambda site: site.complete(site.outcome(), Step(self._datapath, 0), self._moved))
        releasing = {interlock.plan.released_by for interlock in self._interlocks}
        for number, station in reversed(list(enumerate(self._pipeline.stations))):
            with code.when(self._offered[number].get()):
                step, leaves, outcomes = Step(self._datapath, number), code.truth(True), {}
                sites = [self.sites[site] for site in station.sites]
                for site in sites:
                    if not (site.looped and site.done) or site.site in releasing:
                        outcomes[site] = site.outcome()
                    if not site.looped:
                        site.complete(outcomes[site], step, self._moved)
                    if site.site in self._chained and site.done:
                        step.held |= site.kept()
                    leaves &= site.done.get() if site.done else outcomes[site].passes
                    for interlock in self._interlocks:
                        if interlock.plan.released_by is site.site:
                            interlock.release(outcomes[site].passes, step)
                with code.when(leaves):
                    for site in sites:
                        step.held |= site.results(outcomes.get(site))
                    self._leave(number, step, drain)
        if self.spinning:
            self.spinning.end_cycle()

    def report_timers(self, pause: Pause) -> None:
        spins = self.spinning.report_timers(pause) if self.spinning else None
        pause.add_timers(self._timers(), spins)
        for number, arrivals in self._arrivals.items():
            newest, oldest = self.departed[number].get() - 1, self.departed[number + 1].get()
            with self._code.when(newest >= oldest):
                for step in (oldest, newest):
                    pause.add_timer(arrivals.get(step), spins=spins)

    def count_stalls(self, since: Number, cycles: Number) -> None:
        self._code.for_each(self.looped, lambda site: site.count_stalls(since, cycles))
        for site in self.sites.values():
            if not site.looped:
                site.count_stalls(since, cycles)

    def spin(self, cycles: Number) -> None:
        if self.spinning:
            with self._code.when(self.spinning.spins.get()):
                self.spinning.skip(cycles, self._timers(), list(self._arrivals.values()))

    def _timers(self) -> list[Cell]:
        return [*(each.ends for each in self._deadlines), *(delay.next_offer for delay in self._delays)]

    def _conditions_of_offer(self, number: int) -> Iterator[Number]:
        """Each is computed only if those before it hold."""
        now, station, step = self._code.now, self._pipeline.stations[number], self.departed[number].get()
        if number:
            yield step < self.departed[number - 1].get()
        else:
            yield self._context.storage.variables[self._pipeline.going].get()
        if number - 1 in self._stretches:
            yield self._stretches[number - 1].has_arrived()
        if station.length:
            yield step - self.departed[number + 1].get() < station.capacity
        if self._pipeline.ii > 1:
            yield self._stays[number].get() | self._ii_timers[number].is_over()
        if self._delays and not self._frozen:
            yield self._delays[number].next_offer.get() <= now

    def _offer_step(self, number: int, step: Step) -> None:
        code = self._code
        self._offered[number].set(1)
        if self._pipeline.ii > 1:
            with code.when(~self._stays[number].get()):
                self._stays[number].set(1)
                self._ii_timers[number].start(self._pipeline.ii)
                self._moved.set(1)
        for own, skips, attempts in self._attempts(number, step):
            if isinstance(own.site, GlobalLoad):
                with code.when(~own.is_done() & step.number(own.site.afresh)):
                    self._context.loads[own.site].forget()
            own.skips.set(skips)
            with code.when(attempts):
                own.attempt(step.branch())

    def _attempts(self, number: int, step: Step) -> Iterator[tuple[SiteCode, Number, Number]]:
        """For each site of an offered step: whether it passes with no access, and whether it attempts one."""
        code, station = self._code, self._pipeline.stations[number]
        for interlock in self._interlocks:
            interlock.on_offer(number, step)
        # A site is settled when neither it nor any that it follows at this station has an access left to make.
        settled: dict[Site, Number] = {}
        for site in station.sites:
            own, enabled = self.sites[site], step.number(site.predicate)
            is_due = ~own.is_done()
            attempts = is_due & enabled
            turn = settled[station.follows[site]] if site in station.follows else code.truth(True)
            if station.follows:
                settled[site] = turn & ~attempts
            attempts &= turn
            for interlock in self._interlocks:
                if site in interlock.plan.waiting_sites:
                    attempts &= interlock.is_clear(step)
            if site in self._chained:
                step.held |= own.foreseen(enabled)
            yield own, is_due & ~enabled, attempts

    def _leave(self, number: int, step: Step, drain: Callable[[Number], None]) -> None:
        code, pipeline = self._code, self._pipeline
        is_last = number == len(pipeline.stations) - 1
        # These may read variables, so they come before the stretch writes any.
        ends, successor = (self._ends(step), step.number(pipeline.successor)) if is_last else (None, None)
        for interlock in self._interlocks:
            interlock.on_leave(number, step)
        for caution in pipeline.stations[number].cautions:
            with code.when(step.number(caution.predicate), likely=False):
                self.cautions[caution.notice].set(1)
        for fence in pipeline.stations[number].fences:
            with code.when(step.number(fence.predicate)):
                self._forget_loads()
        if self.spinning:
            self.spinning.on_leave(number, step)

        step.leave()
        if number in self._stretches:
            self._stretches[number].enter()
        if number - 1 in self._stretches:
            self._stretches[number - 1].leave()
        self.departed[number].add(1)
        if self._jitter and number < len(self._delays):
            self._jitter.delay(self._delays[number])
        self._moved.set(1)
        if pipeline.ii > 1:
            self._stays[number].set(0)
        if ends is not None and successor is not None:
            with code.when(ends, likely=False):
                self._context.storage.variables[pipeline.going].set(1)
                self._forget_loads()
                drain(successor)

    def _ends(self, step: Step) -> Number:
        """Whether the step at the last station is the pipeline's last.

        Where an earlier station clears `going` for that step, looking at it is cheaper than keeping `last` in a ring.
        """
        pipeline = self._pipeline
        actions = (action for station in pipeline.stations[:-1] for action in station.actions)
        if not any(isinstance(action, Set) and action.variable is pipeline.going for action in actions):
            return step.number(pipeline.last)
        is_youngest = self.departed[-1].get() + 1 >= self.departed[0].get()
        return is_youngest & ~self._context.storage.variables[pipeline.going].get()

    def _forget_loads(self) -> None:
        for load in self._pipeline.loads:
            self._context.loads[load].forget()
