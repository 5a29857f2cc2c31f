"""Reads counters and status out of the model's state."""

from collections.abc import Iterator
from functools import cached_property

from stallscope.schedule.actions import blocks_on_channel, is_blocking
from stallscope.schedule.plan import ProfiledSite, Schedule
from stallscope_sim.engine.protocol import ChannelCounters, Counters, Fault, Livelock, SiteCounters, UnitCounters

from .emit.numbers import NEVER
from .emit.state import State
from .parts.pipelines import PipelineCode
from .parts.sites import SiteCode
from .whole.program import Program


class Readout:
    def __init__(self, schedule: Schedule, program: Program, state: State) -> None:
        self._schedule, self._program, self._state = schedule, program, state
        self._marked_cycle, self._marked = 0, list[SiteCounters]()

    def counters(self) -> Counters:
        pipelines = (pipeline for unit in self._program.parts.units for pipeline in unit.pipelines)
        noted = {notice for each in pipelines for notice, cell in each.cautions.items() if self._state[cell]}
        return Counters(
            tuple(self._site_counters()),
            tuple(self._channel_counters()),
            tuple(self._unit_counters()),
            sum(1 << self._schedule.cautions[notice] for notice in noted),
            tuple(tuple(map(self._steps, unit.pipelines)) for unit in self._program.parts.units),
        )

    def _steps(self, pipeline: PipelineCode) -> int:
        skipped = self._state[pipeline.spinning.skipped_steps] if pipeline.spinning else 0
        return self._state[pipeline.departed[-1]] + skipped

    def mark(self) -> None:
        """Notes the sites' counters at what may be the start of a livelock's period."""
        self._marked_cycle, self._marked = self._state[self._program.cycle], list(self._site_counters())

    def since_mark(self) -> Livelock:
        """What the sites did in the cycles since `mark`, which are known to repeat."""
        state = self._state
        period = state[self._program.cycle] - self._marked_cycle
        polling, blocked, transferring = list[int](), list[int](), list[int]()
        for number, ((plan, _, site), before) in enumerate(zip(self._sites, self._marked, strict=True)):
            if state[site.transfers] > before.transfers:
                transferring.append(number)
            elif state[site.last_failure] + self._slept_stalled(plan, site) >= self._marked_cycle:
                (blocked if is_blocking(plan.site) else polling).append(number)
        return Livelock(period, tuple(polling), tuple(blocked), tuple(transferring))

    def blocked_on_channel(self, unit: int) -> ProfiledSite | None:
        """The first such access of a unit. It is quicker than all the counters."""
        last_run = self._program.evaluation.last_run(self._state, unit, self._state[self._program.cycle])
        return next(
            (plan for plan, site in self._channel_sites[unit] if self._state[site.last_failure] == last_run), None
        )

    def fault(self) -> Fault | None:
        fault, state = self._program.parts.fault, self._state
        return None if state[fault.check] == NEVER else Fault(state[fault.check], state[fault.value] % (1 << 64))

    def _is_running(self, unit: int) -> bool:
        processes = self._program.parts.units[unit].processes
        return any(self._state[each.current] < len(each.pipelines) for each in processes)

    def _slept_stalled(self, plan: ProfiledSite, site: SiteCode) -> int:
        """The cycles up to now in which the site was stalled, but its unit was not run to count them."""
        state, cycle = self._state, self._state[self._program.cycle]
        last_run = self._program.evaluation.last_run(state, plan.unit, cycle)
        return cycle - 1 - last_run if state[site.last_failure] == last_run and is_blocking(plan.site) else 0

    def _site_counters(self) -> Iterator[SiteCounters]:
        state = self._state
        for plan, pipeline, site in self._sites:
            # A site is occupied for one cycle in each step, so that needs no counter of its own.
            steps = [site.departed, site.done, pipeline.spinning.skipped_steps if pipeline.spinning else None]
            slept = self._slept_stalled(plan, site)
            yield SiteCounters(
                transfers=state[site.transfers],
                stalled=state[site.stalled] + slept,
                occupied=sum(state[cell] for cell in steps if cell),
                first_cycle=state[site.first_cycle],
                last_cycle=state[site.last_cycle],
                waiting=state[site.last_failure] + slept == state[self._program.cycle] - 1 and is_blocking(plan.site),
            )

    def _channel_counters(self) -> Iterator[ChannelCounters]:
        state = self._state
        for channel in self._program.parts.channels:
            dropped = state[channel.dropped] if channel.dropped else 0
            unsent = state[channel.port_words] - state[channel.written] - dropped if channel.plan.writer is None else 0
            fill = state[channel.written] - state[channel.read]
            fill_sum = fill * (state[self._program.cycle] - 1) - state.tally(channel.moment)
            yield ChannelCounters(fill, state[channel.max_fill], fill_sum, unsent, dropped)

    def _unit_counters(self) -> Iterator[UnitCounters]:
        state = self._state
        for position, unit in enumerate(self._program.parts.units):
            running = self._is_running(position)
            busy = state[unit.earlier_busy] + (state[self._program.cycle] - state[unit.started] if running else 0)
            yield UnitCounters(state[unit.launches], busy, running)

    @cached_property
    def _sites(self) -> list[tuple[ProfiledSite, PipelineCode, SiteCode]]:
        units = enumerate(self._program.parts.units)
        homes = {(number, site): each for number, unit in units for each in unit.pipelines for site in each.sites}
        return [(plan, home := homes[plan.unit, plan.site], home.sites[plan.site]) for plan in self._schedule.sites]

    @cached_property
    def _channel_sites(self) -> list[list[tuple[ProfiledSite, SiteCode]]]:
        found: list[list[tuple[ProfiledSite, SiteCode]]] = [[] for _ in self._schedule.units]
        for plan, _, site in self._sites:
            if blocks_on_channel(plan.site):
                found[plan.unit].append((plan, site))
        return found
