"""Reads what each compute unit and each channel waits for from the counters of a run that hangs."""

from collections import Counter, defaultdict

from stallscope.schedule.actions import is_blocking
from stallscope.schedule.plan import ChannelPlan
from stallscope_sim.engine.protocol import Counters, Livelock
from stallscope_sim.engine.wording import counted, listed_briefly, unit_name
from stallscope_sim.host.driver import Driver
from stallscope_sim.host.state import Command
from stallscope_sim.host.unread import unread_inputs

from .nodes import ChannelNeed, Edge, Node, UnitNode


class KernelWaits:
    def __init__(self, driver: Driver, counters: Counters, livelock: Livelock | None) -> None:
        self._schedule, self._counters, self._livelock = driver.schedule, counters, livelock
        schedule, sites = driver.schedule, driver.schedule.sites
        self._channels = {plan.channel.name: position for position, plan in enumerate(schedule.channels)}
        self._lanes = [driver.lanes.kernels[unit.kernel.name] for unit in schedule.units]
        self._next_launch = {command.lane: command for command in reversed(driver.commands) if command.start is None}

        # In a livelock, sites may stall in some cycles only, so the counters of the last cycle are no guide.
        stalled = (position for position, site in enumerate(counters.sites) if site.waiting)
        self._waiting: defaultdict[int, list[int]] = defaultdict(list)
        for position in sorted((*livelock.blocked, *livelock.polling) if livelock else stalled):
            if sites[position].op in ("read", "write"):
                self._waiting[sites[position].unit].append(position)
        self._transferring = {sites[at].unit: sites[at].where for at in (livelock.transferring if livelock else ())}
        self._transfers: Counter[tuple[str, str]] = Counter()
        for site, counts in zip(sites, counters.sites, strict=True):
            self._transfers[site.op, site.target] += counts.transfers * site.words

    def name(self, position: int) -> str:
        unit = self._schedule.units[position]
        return unit_name(unit.kernel, unit.number)

    def running_units(self, launch: Command) -> list[UnitNode]:
        units = (position for position, lane in enumerate(self._lanes) if lane is launch.lane)
        return [UnitNode(position) for position in units if self._counters.units[position].running]

    def first_unit(self, launch: Command) -> UnitNode:
        return UnitNode(next(position for position, lane in enumerate(self._lanes) if lane is launch.lane))

    def autorun_roots(self) -> list[Node]:
        """What keeps a design of kernels that never end from having finished."""
        unread = unread_inputs(self._schedule, self._counters, (at for own in self._waiting.values() for at in own))
        sites = self._schedule.sites
        writers = [unit for unit, waiting in self._waiting.items() if any(sites[at].op == "write" for at in waiting)]
        stuck: list[Node] = [*(ChannelNeed(position, reader=True) for position in unread), *map(UnitNode, writers)]
        return stuck or [*map(UnitNode, sorted(self._transferring))]

    def keeps_moving(self, position: int) -> bool:
        """The unit polls or loops for ever, rather than standing still."""
        if not (self._livelock and self._counters.units[position].running):
            return False
        return not any(is_blocking(self._schedule.sites[at].site) for at in self._waiting.get(position, ()))

    def edges(self, node: UnitNode | ChannelNeed) -> list[Edge]:
        return self._of_unit(node.position) if isinstance(node, UnitNode) else self._of_channel(node)

    def _of_unit(self, position: int) -> list[Edge]:
        name, unit = f"kernel {self.name(position)}", self._schedule.units[position]
        if unit.kernel.block:
            return self._of_block(position)
        if not self._counters.units[position].running:
            launch = self._next_launch[self._lanes[position]]
            return [Edge(launch, launch.where, f"{name} is not running, and its launch has not started")]
        edges = {site: self._of_site(name, site) for site in self._waiting.get(position, ())}
        if self._livelock and not edges:
            where = self._transferring.get(position, unit.kernel.where)
            return [Edge(UnitNode(position), where, f"{name} repeats the same steps for ever")]
        live = [edge for site, edge in edges.items() if not self._is_harmless(site, edge)]
        return live or list(edges.values())

    def _of_block(self, position: int) -> list[Edge]:
        """Only its ports can be seen. It may raise ready only once a word is offered, so any empty input counts."""
        name, sites = f"block {self.name(position)}", self._schedule.sites
        waiting = self._waiting.get(position, [])
        inputs = [at for at, site in enumerate(sites) if site.unit == position and site.op == "read"]
        empty = [at for at in inputs if not self._offers_word(self._channels[sites[at].target])]
        if awaited := [at for at in waiting if sites[at].op == "write"] or waiting or empty:
            return [self._of_site(name, at) for at in awaited]
        offered = listed_briefly([sites[at].target for at in inputs])
        reason = f"{name} gives no word" + (f", and does not take the one that waits in {offered}" if inputs else "")
        return [Edge(UnitNode(position), self._schedule.units[position].kernel.where, reason)]

    def _offers_word(self, position: int) -> bool:
        plan, state = self._schedule.channels[position], self._counters.channels[position]
        stalled = [self._schedule.sites[at] for at in self._waiting.get(-1 if plan.writer is None else plan.writer, ())]
        return bool(state.fill + state.unsent) or any((s.op, s.target) == ("write", plan.channel.name) for s in stalled)

    def _is_harmless(self, position: int, edge: Edge) -> bool:
        """A kernel with no exit waits for one more value than it will be sent, and a poller keeps trying a channel
        whose other end has finished. Neither is a cause while the unit also waits for something else."""
        site = self._schedule.sites[position]
        launch = self._lanes[site.unit].current
        never_ends = self._schedule.units[site.unit].kernel.autorun or (launch is not None and launch.endless)
        if is_blocking(site.site) and not (site.op == "read" and never_ends):
            return False
        return any(step.dead_end for step in (edge, *self._of_channel(self._need(position))))

    def _need(self, position: int) -> ChannelNeed:
        site = self._schedule.sites[position]
        return ChannelNeed(self._channels[site.target], reader=site.op == "write")

    def _of_site(self, name: str, position: int) -> Edge:
        site, counts = self._schedule.sites[position], self._counters.sites[position]
        need = self._need(position)
        if self._schedule.units[site.unit].kernel.block:
            reason = f"{name} waits to {site.op} {site.target}, after {counted(counts.transfers, site.op)}"
        elif is_blocking(site.site):
            reason = f"{name} waits to {site.op} {site.target} in iteration {counts.occupied:,}"
        else:
            reason = f"{name} tries for ever to {site.op} {site.target}"
        if counts.transfers != counts.occupied:
            reason += f", after {counted(counts.transfers * site.words, site.op)} here"
        if need.reader or self._schedule.channels[need.position].writer is not None:
            return Edge(need, site.where, reason)
        values = counted(self._transfers["read", site.target], "value")
        lost = f" and {dropped:,} lost" if (dropped := self._counters.channels[need.position].dropped) else ""
        return Edge(need, site.where, f"{reason}, but its data ran out after {values}{lost}", "count")

    def _of_channel(self, need: ChannelNeed) -> list[Edge]:
        plan = self._schedule.channels[need.position]
        position = plan.reader if need.reader else plan.writer
        if position is None:
            return []
        role, op = ("reader", "read") if need.reader else ("writer", "write")
        kind, name = "link" if plan.channel.link else "channel", plan.channel.name
        text = f"{kind} {name} {self._fill(plan, need)}, and its {role} {self.name(position)}"
        unit, where, lane = self._counters.units[position], plan.channel.where, self._lanes[position]
        if unit.running:
            state = f"runs on, but never {op}s it" if self.keeps_moving(position) else "is stuck"
            return [Edge(UnitNode(position), where, f"{text} {state}")]
        if lane in self._next_launch:
            return [Edge(UnitNode(position), where, f"{text} has yet to start")]
        if unit.launches:
            done = counted(self._transfers[op, name], op)
            return [Edge(UnitNode(position), where, f"{text} has finished after {done}", "count")]
        never = "got no work-group" if lane.started else "was never launched"
        return [Edge(UnitNode(position), where, f"{text} {never}", "not-launched")]

    def _fill(self, plan: ChannelPlan, need: ChannelNeed) -> str:
        state = self._counters.channels[need.position]
        if state.dropped:
            return f"has lost {counted(state.dropped, 'value')}"
        if plan.writer is None:
            return f"has {counted(state.fill + state.unsent, 'value')} left"
        if not need.reader:
            return "is empty"
        if plan.capacity and not plan.slots:
            return f"has depth {plan.depth}, too little for the {plan.channel.lanes} values that are written at once"
        return f"is full with {counted(state.fill * plan.channel.lanes, 'value')}" if plan.capacity else "has depth 0"
