"""Reads who waits for what from the driver's records, and joins that to the waits of the kernels."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from stallscope.builder.runtime import Quirk
from stallscope.design.errors import Source
from stallscope_sim.engine.graph import reach
from stallscope_sim.engine.result import Thing
from stallscope_sim.host.driver import Driver
from stallscope_sim.host.state import Command, Lane, Signal
from stallscope_sim.host.threads import FOR_CALLBACK, ON_THREAD, POLLING, Thread

from .kernel_waits import KernelWaits
from .nodes import ChannelNeed, Edge, Node, QueueNeed, UnitNode

_IN_CALL = {call: f"is in {call}()" for call in ("wait", "finish", "flush")} | {
    POLLING: "polls",
    FOR_CALLBACK: "has a callback to make, but waits",
}


class Waits:
    def __init__(self, driver: Driver, kernels: KernelWaits) -> None:
        self._driver, self._schedule, self._kernels = driver, driver.schedule, kernels
        self._threads = [thread for thread in driver.threads if not thread.dead]
        self._unfinished = [command for command in driver.commands if command.end is None]
        self._oldest = {command.queue: command for command in reversed(self._unfinished)}

    def roots(self) -> list[Node]:
        """What the run waits for in order to finish."""
        if self._threads:
            return list(self._threads)
        awaited = [command for command in self._unfinished if not command.endless]
        if awaited and self._driver.threads:
            oldest = {command.queue: command for command in reversed(awaited)}
            return [*sorted(oldest.values(), key=lambda command: command.number)]
        if awaited:
            return [unit for command in awaited for unit in self._kernels.running_units(command)]
        return self._kernels.autorun_roots()

    def thing(self, node: Node) -> Thing:
        if isinstance(node, UnitNode):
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
        return self._kernels.edges(node)

    def _of_thread(self, thread: Thread) -> Iterator[Edge]:
        host, where = f"host {thread.thing.name}", thread.where
        awaited = [signal for signal in self._driver.blocked_on.get(thread, ()) if signal.end is None]
        if thread.call == ON_THREAD:
            yield from self._outside_opencl(thread, {signal.thing for signal in awaited})
            return
        call = _IN_CALL.get(thread.call, f"is in a blocking {thread.call}")
        for signal in awaited:
            yield Edge(signal, where, f"{host} {call}, until {_label(signal)} ends")
        if thread.call == "flush" and awaited:
            reason = f"{host} stays in flush() until its queue's commands can start: {_quirk(Quirk.FLUSH_WAITS)}"
            cure = "move this flush to before the queue's second command, or to after the other queues' launches"
            yield Edge(awaited[0], where, reason, "host", cure)

    def _outside_opencl(self, thread: Thread, awaited: set[Thing]) -> Iterator[Edge]:
        """Only a replay knows which thread it waits for."""
        waits = f"host {thread.thing.name} is blocked outside OpenCL, after this call"
        others = [each for each in self._threads if each.thing in awaited] or [
            each for each in self._threads if each.call != ON_THREAD and self._driver.blocked_on.get(each)
        ]
        for other in others:
            yield Edge(other, thread.where, f"{waits}, until host {other.thing.name} goes on")
        if not others:
            yield Edge(thread, thread.where, f"{waits}, and no thread can wake it", "host")

    def _of_command(self, command: Command) -> Iterator[Edge]:
        queue, where, name = command.queue, command.where, command.thing.name
        if command.endless:
            reason = f"{name} never ends, since kernel {command.name} has no exit"
            remedy = "give it a queue of its own, and do not wait for it"
            yield Edge(self._kernels.first_unit(command), where, f"{reason}: {remedy}", "host")
        elif command.start is not None:
            for unit in self._kernels.running_units(command):
                yield Edge(unit, where, f"{name} is running, until kernel {self._kernels.name(unit.position)} ends")
        elif command.ready is not None and command.lane:
            yield self._for_lane(command, command.lane)
        elif queue.unflushed and command.number >= queue.unflushed[0].number:
            yield Edge(QueueNeed(queue, flush=True), where, f"{name} is not submitted until its queue is flushed")
        else:
            if any(earlier.end is None for earlier in command.follows):
                need = QueueNeed(queue, held=command if queue.out_of_order else None)
                cure = f"give {name} a queue of its own" if command.kind == "launch" else ""
                if queue.out_of_order:
                    cure = "give this map a queue of its own, or do not make it blocking" * (command.kind == "map")
                yield Edge(need, where, f"{name} waits for its turn in queue {queue.thing.name}", cure=cure)
            for signal in command.needs:
                if signal.end is None:
                    is_kernel = isinstance(signal, Command) and signal.kind == command.kind == "launch"
                    cure = f"do not let {name} wait for {_label(signal)}" * is_kernel
                    yield Edge(signal, where, f"{name} has {_label(signal)} in its wait_for", cure=cure)

    def _for_lane(self, command: Command, lane: Lane) -> Edge:
        name, where, blocker = command.thing.name, command.where, self._driver.lanes.blocker(lane)
        if not (blocker and blocker.current):
            reason = f"{name} is ready, but no thread is in an OpenCL call: {_quirk(Quirk.PROGRESS_IN_CALLS)}"
            return Edge(
                self._threads[0], where, reason, "host", "wait for this command with clWaitForEvents or clFinish"
            )
        # Transfers always end, so in a hang it is a launch that blocks.
        running = blocker.current
        if blocker is lane:
            why, cure = "launches of a kernel run in turn", ""
        elif command.kind != "launch":
            why, cure = _quirk(Quirk.DMA_WAITS_FOR_KERNEL), f"make {running.name} autorun"
            cure = cure if running.endless else f"finish this {command.kind} before {_label(running)}, or else {cure}"
        elif Quirk.SERIAL_LAUNCH in self._driver.quirks:
            why = _quirk(Quirk.SERIAL_LAUNCH)
            cure = f"no call makes {command.name} and {running.name} run together, so make one autorun, or merge them"
        else:
            why, cure = "the device holds one program at a time", "put both kernels in one program"
        return Edge(running, where, f"{name} is ready, but waits for {_label(running)}: {why}", cure=cure)

    def _of_queue(self, need: QueueNeed) -> list[Edge]:
        name = f"queue {need.queue.thing.name}"
        if need.flush:
            edges = self._to_host(need, need.queue.unflushed[0].where, name, "flush")
            return [replace(edge, cure=f"flush {name} after this call") for edge in edges]
        if need.held is None:
            oldest = self._oldest[need.queue]
            return [Edge(oldest, oldest.where, f"{name} is in order, and {oldest.thing.name} has not ended")]
        held, edges = need.held, []
        for first in (command for command in held.follows if command.end is None):
            reason = f"{name} puts {first.thing.name} before {held.thing.name}"
            if held.kind == "map" and first.kind != "barrier":
                reason += f", though it is out of order: {_quirk(Quirk.MAP_WAITS_FOR_QUEUE)}"
            edges.append(Edge(first, first.where, reason))
        return edges

    def _to_host(self, node: Node, where: Source, name: str, verb: str) -> list[Edge]:
        """Edges to the threads that could complete a user event or flush a queue. Any thread could, so the likeliest
        are taken: those that wait for no such act themselves, or else those that wait for a different one."""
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


def _quirk(quirk: Quirk) -> str:
    return f"the driver has the quirk {quirk.value}"


def _label(signal: Signal) -> str:
    return signal.thing.name if isinstance(signal, Command) else f"user event {signal.thing.name}"
