"""Finds a bottleneck from one run's counters, by following stalls to the part that waits for nobody."""

from collections import Counter, defaultdict
from dataclasses import replace

from stallscope.design.statements import Read
from stallscope.schedule.plan import ChannelPlan, Schedule
from stallscope_sim.engine.result import Bottleneck, CommandRecord, Result, SiteProfile
from stallscope_sim.engine.wording import counted, listed_briefly, unit_name

# Of the run's cycles. Less is put down to filling and draining.
_NOTICEABLE = 0.1
_SATURATED = 0.9


def bottleneck_of(schedule: Schedule, result: Result, *, has_host: bool) -> Bottleneck | None:
    """None if no part holds another up."""
    walk = _Walk(schedule, result, has_host)
    if not walk.moved:
        return None
    by_end = sorted(walk.sites, key=walk.last_cycle, reverse=True)
    by_stall = max(walk.sites, key=lambda unit: max(map(walk.waited, walk.sites[unit])))
    return walk.host(walk.cycles, "The design moved words") or walk.follow(by_end[0]) or walk.follow(by_stall)


class _Walk:
    def __init__(self, schedule: Schedule, result: Result, has_host: bool) -> None:
        self._schedule, self._result, self._has_host = schedule, result, has_host
        self._plans = {plan.channel.name: plan for plan in schedule.channels}
        self._fills = {channel.name: channel for channel in result.channels}
        self.sites: defaultdict[int, list[SiteProfile]] = defaultdict(list)
        self._unit_of: dict[str, int] = {}
        self._polled = {each.target for each in schedule.sites if isinstance(each.site, Read) and each.site.ok}
        self._ends: defaultdict[tuple[str, str], list[SiteProfile]] = defaultdict(list)
        for plan, site in zip(schedule.sites, result.sites, strict=True):
            self.sites[plan.unit].append(site)
            self._unit_of[site.id] = plan.unit
            self._ends[site.op, site.target].append(site)
        self.moved = [site for site in result.sites if site.transfers]
        self._first = min((site.first_cycle or 0 for site in self.moved), default=0)
        self.cycles = max((site.last_cycle or 0 for site in self.moved), default=0) + 1 - self._first

    def last_cycle(self, unit: int) -> int:
        return max(site.last_cycle or 0 for site in self.sites[unit])

    def waited(self, site: SiteProfile) -> float:
        """The share of the run. What never ends also waits before the run's first word and after its own last."""
        unit, stalled = self._unit_of[site.id], site.stall_cycles
        if self._schedule.units[unit].kernel.autorun and site.op == "read":
            stalled -= self._result.kernels[unit].busy_cycles - 1 - (site.last_cycle or 0) + self._first
        return max(stalled, 0) / self.cycles if site.transfers else 0

    def host(self, cycles: int, what: str) -> Bottleneck | None:
        """It is to blame if `what` happened for less than half of the run."""
        times: Counter[tuple[str, str]] = Counter()
        commands: dict[tuple[str, str], CommandRecord] = {}
        for each in self._result.commands if self._has_host and 2 * cycles < self._result.cycles else ():
            # A launch lasts as long as its kernel waits, so only its start is the host's doing.
            thing = (
                (each.runs_on.kind, each.runs_on.name)
                if each.runs_on and each.kind != "launch"
                else ("queue", each.queue)
            )
            spent = each._setup_us if each.kind == "launch" else (each.end_us or 0) - (each.start_us or 0)
            times[thing] += round(1000 * max(spent, 0))
            commands.setdefault(thing, each)
        if not times:
            return None
        ((thing, nanoseconds),) = times.most_common(1)
        reason = (
            f"{what} for only {cycles:,} of the run's {self._result.cycles:,} cycles, so the host sets the pace. "
            f"Its {'launches take' if thing[0] == 'queue' else 'transfers take'} {nanoseconds / 1000:,.2f} us here."
        )
        return Bottleneck(*thing, reason=reason, where=commands[thing].where)

    def follow(self, unit: int) -> Bottleneck | None:
        path: dict[int, SiteProfile] = {}
        found = self._follow(unit, path)
        mute = next((site for site in path.values() if site.op == "write" and not site.stall_cycles), None)
        if not (found and mute):
            return found
        doubt = (
            f" Block {mute.kernel} offers {mute.target} a word only when it is taken, so it shows no stall. "
            "Check that its valid does not wait for ready, which AXI4-Stream forbids."
        )
        return replace(found, reason=found.reason + doubt)

    def _follow(self, unit: int, path: dict[int, SiteProfile]) -> Bottleneck | None:
        while site := self._awaited(unit):
            path[unit] = site
            if site.op in ("load", "store"):
                return self._memory(site)
            plan = self._plans[site.target]
            other = plan.writer if site.op == "read" else plan.reader
            if other is None or self._is_saturated(plan, site):
                # A sink's pauses cost no time if a link has run at its full rate all the same.
                full = next((each for each in (site, *self.moved) if self._is_saturated_at(each)), site)
                return self._link(self._plans[full.target], full)
            if other in path:
                return self._round_trip(list(path.values())[list(path).index(other) :])
            unit = other
        if found := self.host(
            self._result.kernels[unit].busy_cycles, f"Kernel {self._name(unit)} waits for nobody, but ran"
        ):
            return found
        is_slow = max(site.transfers for site in self.sites[unit]) < _SATURATED * (self.last_cycle(unit) - self._first)
        return self._unit(unit) if path or is_slow else None

    def _awaited(self, unit: int) -> SiteProfile | None:
        """The site at which the unit waits most, if that is noticeable."""
        site = max(self.sites[unit], key=self.waited)
        if self.waited(site) >= _NOTICEABLE:
            return site
        if not self._schedule.units[unit].kernel.block:
            return None
        if held := next((each for each in self.sites[unit] if self._is_held_with_no_stall(each)), None):
            return held
        # A block may raise ready only once a word is offered, and then starves with no stall.
        late = self._first + _SATURATED * (self.last_cycle(unit) - self._first)
        inputs = (each for each in self.sites[unit] if each.op == "read" and (each.last_cycle or 0) > late)
        return next((each for each in inputs if not self._has_backlog(each)), None)

    def _is_held_with_no_stall(self, site: SiteProfile) -> bool:
        """If a block's valid waits for ready, only the far end shows that it would have taken no more words."""
        if site.op != "write" or site.stall_cycles or not 1 < site.transfers < _SATURATED * self.cycles:
            return False
        plan, first, last = self._plans[site.target], site.first_cycle or 0, site.last_cycle or 0
        if last - first < (1 - 2 * _NOTICEABLE) * self.cycles:
            return False
        if self._is_saturated(plan, site):
            return True
        if plan.reader is None:
            chances = _ready_cycles(plan.ready or b"\1", last + 1) - _ready_cycles(plan.ready or b"\1", first)
            return site.transfers >= _SATURATED * chances
        reads = self._ends["read", site.target]
        if plan.depth:
            return self._fills[site.target].mean_fill >= plan.depth - 0.5 and max(map(self.waited, reads)) < _NOTICEABLE
        # A kernel that polls never stalls, and nor does a block whose ready waits for valid.
        shows_hunger = site.target not in self._polled and not self._schedule.units[plan.reader].kernel.block
        return (shows_hunger or any(each.stall_cycles for each in reads)) and max(map(self.waited, reads)) < _NOTICEABLE

    def _has_backlog(self, read: SiteProfile) -> bool:
        plan = self._plans[read.target]
        if plan.arrivals is not None:
            lag = (read.last_cycle or 0) - int(plan.arrivals[read.transfers - 1]) - plan.latency
            return bool(self._fills[read.target].dropped) or lag >= _NOTICEABLE * self.cycles
        if plan.writer is None:
            return not self._is_saturated(plan, read)
        in_flight = plan.latency * read.transfers / self.cycles
        is_held = sum(map(self.waited, self._ends["write", read.target])) >= _NOTICEABLE
        return is_held or self._fills[read.target].mean_fill >= in_flight + 0.5

    def _is_saturated(self, plan: ChannelPlan, site: SiteProfile) -> bool:
        words = sum(each.transfers for each in self._ends[site.op, site.target])
        return bool(plan.channel.link) and plan.rate < 1 and words >= _SATURATED * plan.rate * self.cycles

    def _is_saturated_at(self, site: SiteProfile) -> bool:
        return site.op in _OPS and self._is_saturated(self._plans[site.target], site)

    def _name(self, unit: int) -> str:
        return unit_name(self._schedule.units[unit].kernel, self._schedule.units[unit].number)

    def _waits(self, site: SiteProfile) -> str:
        name = self._name(self._unit_of[site.id])
        return f"{name} waits to {site.op} {site.target} in {min(self.waited(site), 1):.0%} of the cycles"

    def _unit(self, unit: int) -> Bottleneck:
        plan, own = self._schedule.units[unit], self.sites[unit]
        busiest = max(own, key=lambda site: site.transfers)
        span = (busiest.last_cycle or 0) - (busiest.first_cycle or 0)
        pace = span / max(busiest.transfers - 1, 1)
        reason = f"It waits for nobody, and makes a {busiest.op} of {busiest.target} every {pace:,.2f} cycles."
        starts = {op: min((s.first_cycle or 0 for s in own if s.op == op and s.transfers), default=0) for op in _OPS}
        if starts["read"] and (latency := starts["write"] - starts["read"]) >= _NOTICEABLE * self.cycles:
            reason += f" Its first word comes out {counted(latency, 'cycle')} after the first goes in."
        others = (far for site in own for far in self._ends.get((_OPS.get(site.op, ""), site.target), ()))
        if held := sorted((far for far in others if self.waited(far) >= _NOTICEABLE), key=self.waited, reverse=True):
            reason += f" Meanwhile {', and '.join(map(self._waits, held[:2]))}."
        if slowest := max((each for each in plan.shown if each.limit), key=lambda each: each.ii, default=None):
            reason += f" Its loop on line {slowest.where.line} has an II of {slowest.ii}."
        return Bottleneck("kernel", plan.kernel.name, plan.number, reason=reason, where=plan.kernel.where)

    def _link(self, plan: ChannelPlan, site: SiteProfile) -> Bottleneck:
        reason = f"It carries {site.transfers / self.cycles:.2f} words a cycle"
        reason += f", and {self._waits(site)}." if self.waited(site) else "."
        return Bottleneck("link", plan.channel.name, reason=reason, where=plan.channel.where)

    def _memory(self, site: SiteProfile) -> Bottleneck:
        memory = self._schedule.memory
        banks = [
            memory.banks[each.bank].name for buffer, each in memory.placements.items() if buffer.name == site.target
        ]
        reason = f"Kernel {self._waits(site)}."
        if not banks:  # Each launch binds the pointer.
            return Bottleneck("kernel", site.kernel, site.unit, reason=reason, where=site.where)
        return Bottleneck("memory", banks[0], reason=reason, where=site.where)

    def _round_trip(self, ring: list[SiteProfile]) -> Bottleneck:
        """Each of these sites waits for the unit of the next."""
        waits = listed_briefly([self._waits(site) for site in ring])
        if full := [site for site in ring if site.op == "write"]:
            channel = self._plans[max(full, key=self.waited).target].channel
            reason = f"It is full in a ring of waits, so try a greater depth: {waits}."
            return Bottleneck("link" if channel.link else "channel", channel.name, reason=reason, where=channel.where)
        site = min(ring, key=self.waited)
        reason = f"Words go round a loop, whose latency sets the pace: {waits}."
        return Bottleneck("kernel", site.kernel, site.unit, reason=reason, where=site.where)


def _ready_cycles(pattern: bytes, cycles: int) -> int:
    """Among the first so many of a run."""
    periods, rest = divmod(cycles, len(pattern))
    return periods * sum(pattern) + sum(pattern[:rest])


_OPS = {"read": "write", "write": "read"}
"""With what the other end does."""
