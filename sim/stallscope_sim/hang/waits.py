"""Reads who waits for what from the stalled sites and the driver's records."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from stallscope.design.errors import Source
from stallscope.schedule.plan import ProfiledSite
from stallscope_sim.engine.hang import Cause
from stallscope_sim.engine.protocol import Counters
from stallscope_sim.engine.result import Thing
from stallscope_sim.engine.wording import counted, unit_name
from stallscope_sim.host.driver import Driver
from stallscope_sim.host.state import Command, Lane, QueueState, Signal
from stallscope_sim.host.threads import Thread

from .graph import reach


@dataclass(frozen=True, slots=True)
class Unit:
    position: int


@dataclass(frozen=True, slots=True)
class ChannelNeed:
    """A channel that needs its reader to make room, or else its writer to give a value."""

    position: int
    reader: bool


@dataclass(frozen=True, slots=True)
class QueueNeed:
    """A queue that holds a command back until it is flushed, or else until earlier commands have ended."""

    queue: QueueState
    flush: bool = False
    held: Command | None = None
    """In an out-of-order queue, what must end first differs from command to command."""


Node: TypeAlias = Thread | Signal | QueueNeed | Unit | ChannelNeed


@dataclass(frozen=True, slots=True)
class Edge:
    target: Node
    where: Source
    reason: str
    dead_end: Cause | None = None
    """Why the target will never do what is waited for, if that is known without looking further."""


class Waits:
    def __init__(self, driver: Driver, counters: Counters) -> None:
        self._driver, self._schedule, self._counters = driver, driver.schedule, counters
        self._channels = {plan.channel.name: position for position, plan in enumerate(self._schedule.channels)}
        self._lanes = [lane for plan, lane in self._kernel_lanes() for _ in plan]
        self._threads = [thread for thread in driver.threads if not thread.dead]
        self._stalled: defaultdict[int, list[ProfiledSite]] = defaultdict(list)
        for site, counted_at in zip(self._schedule.sites, counters.sites, strict=True):
            if counted_at.waiting and site.op in ("read", "write"):
                self._stalled[site.unit].append(site)
        self._unfinished = [command for command in driver.commands if command.end is None]
        self._oldest = {command.queue: command for command in reversed(self._unfinished)}
        self._next_launch = {command.lane: command for command in reversed(self._unfinished) if command.start is None}

    def roots(self) -> list[Node]:
        """What the run waits for in order to finish."""
        if self._threads:
            return list(self._threads)
        if self._unfinished and self._driver.threads:
            return [*sorted(self._oldest.values(), key=lambda command: command.number)]
        if self._unfinished:
            return [unit for command in self._unfinished for unit in self._running_units(command)]
        ports = zip(self._schedule.channels, self._counters.channels, strict=True)
        unread = [at for at, (plan, port) in enumerate(ports) if plan.writer is None and port.fill + port.unsent]
        writers = [unit for unit, sites in self._stalled.items() if any(site.op == "write" for site in sites)]
        return [*(ChannelNeed(position, reader=True) for position in unread), *map(Unit, writers)]

    def thing(self, node: Node) -> Thing:
        if isinstance(node, Unit):
            unit = self._schedule.units[node.position]
            return Thing("kernel", unit.kernel.name, unit.number)
        if isinstance(node, ChannelNeed):
            channel = self._schedule.channels[node.position].channel
            return Thing("link" if channel.link else "channel", channel.name)
        return node.queue.thing if isinstance(node, QueueNeed) else node.thing

    def edges(self, node: Node) -> list[Edge]:
        if isinstance(node, Thread):
            return list(self._of_thread(node))
        if isinstance(node, Command):
            return list(self._of_command(node))
        if isinstance(node, Signal):
            return self._to_host(node, node.where, f"user event {node.thing.name}", "complete")
        if isinstance(node, QueueNeed):
            return self._of_queue(node)
        return self._of_unit(node.position) if isinstance(node, Unit) else self._of_channel(node)

    def _of_thread(self, thread: Thread) -> Iterator[Edge]:
        for signal in thread.needs:
            if signal.end is None:
                call = f"{thread.call}()" if thread.call in ("wait", "finish") else f"a blocking {thread.call}"
                yield Edge(signal, thread.where, f"host {thread.thing.name} is in {call}, until {_label(signal)} ends")

    def _of_command(self, command: Command) -> Iterator[Edge]:
        queue, where, name = command.queue, command.where, command.thing.name
        if command.start is not None:
            for unit in self._running_units(command):
                yield Edge(unit, where, f"{name} is running, until kernel {self._unit_name(unit.position)} ends")
        elif command.ready is not None and command.lane:
            blocker = self._driver.lanes.blocker(command.lane)
            assert blocker and blocker.current
            why = "launches of a kernel run in turn" if blocker is command.lane else "a quirk of the driver"
            yield Edge(blocker.current, where, f"{name} is ready, but waits for {_label(blocker.current)}: {why}")
        elif queue.unflushed and command.number >= queue.unflushed[0].number:
            yield Edge(QueueNeed(queue, flush=True), where, f"{name} is not submitted until its queue is flushed")
        else:
            if any(earlier.end is None for earlier in command.follows):
                need = QueueNeed(queue, held=command if queue.out_of_order else None)
                yield Edge(need, where, f"{name} waits for its turn in queue {queue.thing.name}")
            for signal in command.needs:
                if signal.end is None:
                    yield Edge(signal, where, f"{name} has {_label(signal)} in its wait_for")

    def _of_queue(self, need: QueueNeed) -> list[Edge]:
        name = f"queue {need.queue.thing.name}"
        if need.flush:
            return self._to_host(need, need.queue.unflushed[0].where, name, "flush")
        if need.held is None:
            oldest = self._oldest[need.queue]
            return [Edge(oldest, oldest.where, f"{name} is in order, and {oldest.thing.name} has not ended")]
        held = need.held.thing.name
        earlier = [command for command in need.held.follows if command.end is None]
        return [Edge(first, first.where, f"{name} puts {first.thing.name} before {held}") for first in earlier]

    def _to_host(self, node: Node, where: Source, name: str, verb: str) -> list[Edge]:
        """Any thread could do it. Prefer those that only a kernel holds up, then those that wait for another."""
        if not self._threads:
            thread = self._driver.threads[0]
            return [Edge(thread, where, f"every host thread has returned, so none will {verb} {name}", "host")]
        needs = self._needs_of_host
        threads = [thread for thread in self._threads if not needs[thread]]
        threads = threads or [thread for thread in self._threads if node not in needs[thread]] or self._threads
        return [Edge(each, where, f"host {each.thing.name} could {verb} {name}, but is blocked") for each in threads]

    @cached_property
    def _needs_of_host(self) -> dict[Thread, set[Node]]:
        """For each thread, the user events and flushes that it waits for, however indirectly."""

        def is_up_to_host(node: Node) -> bool:
            return type(node) is Signal or (isinstance(node, QueueNeed) and node.flush)

        def successors(node: Node) -> list[Node]:
            return [] if is_up_to_host(node) else [edge.target for edge in self.edges(node) if not edge.dead_end]

        return {
            thread: {node for node in reach(successors(thread), successors) if is_up_to_host(node)}
            for thread in self._threads
        }

    def _of_unit(self, position: int) -> list[Edge]:
        name = f"kernel {self._unit_name(position)}"
        if not self._counters.units[position].running:
            launch = self._next_launch[self._lanes[position]]
            return [Edge(launch, launch.where, f"{name} is not running, and its launch has not started")]
        edges = []
        for site in self._stalled[position]:
            need = ChannelNeed(self._channels[site.target], reader=site.op == "write")
            if need.reader or self._schedule.channels[need.position].writer is not None:
                edges.append(Edge(need, site.where, f"{name} waits to {site.op} {site.target}"))
            else:
                reason = f"{name} waits to read {site.target}, but its data ran out"
                edges.append(Edge(need, site.where, reason, "count"))
        if self._schedule.units[position].kernel.autorun:
            # An autorun kernel always asks for more than it will be sent, so that is no cause while it waits otherwise.
            live = [edge for edge in edges if not any(step.dead_end for step in (edge, *self.edges(edge.target)))]
            return live or edges
        return edges

    def _of_channel(self, need: ChannelNeed) -> list[Edge]:
        plan, state = self._schedule.channels[need.position], self._counters.channels[need.position]
        position = plan.reader if need.reader else plan.writer
        if position is None:
            return []
        if plan.writer is None:
            fill = f"has {counted(state.fill + state.unsent, 'value')} left"
        elif need.reader:
            fill = f"is full at depth {plan.depth}" if plan.capacity else "has depth 0"
        else:
            fill = "is empty"
        role = "reader" if need.reader else "writer"
        text = f"{self.thing(need).kind} {plan.channel.name} {fill}, and its {role} {self._unit_name(position)}"
        unit, where, lane = self._counters.units[position], plan.channel.where, self._lanes[position]
        if unit.running or lane in self._next_launch:
            return [Edge(Unit(position), where, f"{text} {'is stuck' if unit.running else 'has yet to start'}")]
        if unit.launches:
            return [Edge(Unit(position), where, f"{text} has finished", "count")]
        never = "got no work-group" if lane.started else "was never launched"
        return [Edge(Unit(position), where, f"{text} {never}", "not-launched")]

    def _kernel_lanes(self) -> Iterator[tuple[range, Lane]]:
        return zip((plan.units for plan in self._schedule.kernels), self._driver.lanes.kernels, strict=True)

    def _running_units(self, launch: Command) -> list[Unit]:
        (units,) = [units for units, lane in self._kernel_lanes() if lane is launch.lane]
        return [Unit(position) for position in units if self._counters.units[position].running]

    def _unit_name(self, position: int) -> str:
        unit = self._schedule.units[position]
        return unit_name(unit.kernel, unit.number)


def _label(signal: Signal) -> str:
    return signal.thing.name if isinstance(signal, Command) else f"user event {signal.thing.name}"
