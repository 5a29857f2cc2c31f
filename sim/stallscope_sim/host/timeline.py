"""Sums up a run's commands: when each ran, and why each DMA engine and kernel stood idle."""

import bisect
import itertools
from collections import Counter
from collections.abc import Mapping

from stallscope_sim.engine.result import CommandRecord, Span, Timeline, Usage

from .driver import Driver
from .state import Command, Lane
from .threads import COMPUTING, ENQUEUEING, Thread

_HOST_WORK = {COMPUTING: "host computing", ENQUEUEING: "host enqueueing (history_ns)"}


def command_records(driver: Driver) -> tuple[CommandRecord, ...]:
    us = driver.clock.us
    return tuple(
        CommandRecord(
            command.queue.thing.name,
            command.kind,
            command.name,
            us(command.queued),
            None if command.start is None else us(command.start),
            None if command.end is None else us(command.end),
            command.held_by or command.waited_for,
            command.lane.thing if command.lane else None,
            command.where,
        )
        for command in driver.commands
        if command.thread is not None
    )


def timeline_of(driver: Driver) -> Timeline:
    us, now = driver.clock.us, driver.now
    if not driver.threads:
        launches = [(lane.thing, command) for lane in driver.lanes.kernels for command in lane.started]
        spans = [Span(of, run.thing.name, 0.0, us(run.end or now), run.where) for of, run in launches]
        return Timeline(us(now), 0.0, (), tuple(spans))

    for thread in driver.threads:
        thread.end_pause(now)
    spans = [
        Span(thread.thing, pause.call, us(pause.start), us(pause.end), pause.where)
        for thread in driver.threads
        for pause in thread.pauses
    ]
    work = {thread: {call: _TimeSpent(thread, call) for call in _HOST_WORK} for thread in driver.threads}
    left_waiting = {command.lane for command in driver.commands if command.start is None}
    usage = []
    for lane in (*driver.lanes.dma, *driver.lanes.kernels):
        if lane.started or lane in left_waiting:
            idle = _idle_ticks(lane, work)
            if not lane.current:
                last = lane.started[-1].end or 0 if lane.started else 0
                idle["next command never started" if lane in left_waiting else "no more commands"] += now - last
            reasons = {reason: us(ticks) for reason, ticks in idle.most_common() if ticks}
            usage.append(Usage(lane.thing, us(now - idle.total()), reasons))
    return Timeline(us(now), us(driver.overlap), tuple(usage), tuple(spans))


class _TimeSpent:
    """How long a thread has been in one kind of call, up to any moment."""

    def __init__(self, thread: Thread, call: str) -> None:
        self._pauses = [pause for pause in thread.pauses if pause.call == call]
        self._totals = list(itertools.accumulate(pause.end - pause.start for pause in self._pauses))

    def until(self, time: int) -> int:
        begun = bisect.bisect_left(self._pauses, time, key=lambda pause: pause.start)
        return self._totals[begun - 1] - max(self._pauses[begun - 1].end - time, 0) if begun else 0


def _idle_ticks(lane: Lane, work: Mapping[Thread, Mapping[str, _TimeSpent]]) -> Counter[str]:
    """Each gap goes to the command that ended it: first it was not queued, then not ready, then held by a quirk."""
    idle: Counter[str] = Counter()
    free = 0
    for command in lane.started:
        assert command.thread is not None and command.ready is not None and command.start is not None
        if command.queued > free:
            blocked = command.queued - free
            for call, spent in work[command.thread].items():
                ticks = spent.until(command.queued) - spent.until(free)
                idle[_HOST_WORK[call]] += ticks
                blocked -= ticks
            idle["host in a blocking call"] += blocked
            free = command.queued
        if command.ready > free:
            idle[_why_not_ready(command)] += command.ready - free
            free = command.ready
        if command.start > free and command.held_by:
            holder = "a transfer" if command.held_by.kind == "dma" else f"kernel {command.held_by.name}"
            idle[f"held behind {holder} by a quirk"] += command.start - free
        free = command.end or 0
    return idle


def _why_not_ready(command: Command) -> str:
    last = command.released_by
    if last is None:
        return "queue not flushed"
    if not isinstance(last, Command):
        return "waiting for a user event"
    what = f"kernel {last.name}" if last.kind == "launch" else f"{'an' if last.kind == 'unmap' else 'a'} {last.kind}"
    return f"queued behind {what}" if command.waited_for is command.queue.thing else f"waiting for {what}"
