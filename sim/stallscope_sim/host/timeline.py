"""Sums up a run's commands: when each ran, and why each DMA engine and kernel stood idle."""

import bisect
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from stallscope_sim.engine.result import Call, CommandRecord, Gap, GapKind, Span, SpanKind, Thing, Timeline, Usage

from .driver import Driver
from .state import UNATTENDED, Command, Lane
from .threads import COMPUTING, ENQUEUEING, Thread

_HOST_WORK = {COMPUTING: "host computing", ENQUEUEING: "host enqueueing (history_ns)"}
_HOST_DELAYS = _HOST_WORK | {"flush": "host held in a flush by a quirk"}


class _Gap(NamedTuple):
    """A `Gap` in ticks."""

    start: int
    end: int
    by_reason: Mapping[str, int]
    kind: GapKind
    delayed: Command | None = None
    awaited: Command | None = None


def _gap(
    start: int, end: int, reason: str, kind: GapKind, delayed: Command | None = None, awaited: object = None
) -> _Gap:
    return _Gap(start, end, {reason: end - start}, kind, delayed, awaited if isinstance(awaited, Command) else None)


def _call(command: Command | None) -> Call | None:
    return Call(f"{command.kind} {command.name}".strip(), command.where) if command else None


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
            us(command.setup),
        )
        for command in driver.commands
        if command.thread is not None
    )


def timeline_of(driver: Driver) -> Timeline:
    us, now = driver.clock.us, driver.now
    if not driver.threads:
        launches = [(lane.thing, command) for lane in driver.lanes.kernels.values() for command in lane.started]
        spans = [Span(SpanKind.LAUNCH, of, run.thing.name, 0.0, us(run.end or now), run.where) for of, run in launches]
        return Timeline(us(now), 0.0, (), tuple(spans))

    for thread in driver.threads:
        thread.end_pause(now)
    spans = [
        Span(
            SpanKind.WORKING if pause.call in _HOST_WORK else SpanKind.BLOCKED,
            thread.thing,
            pause.call,
            us(pause.start),
            us(pause.end),
            pause.where,
        )
        for thread in driver.threads
        for pause in thread.pauses
    ]
    usage = []
    for lane, gaps in _gaps_by_lane(driver):
        idle: Counter[str] = Counter()
        for gap in gaps:
            for reason, ticks in gap.by_reason.items():
                idle[reason] += ticks
        reasons = {reason: us(ticks) for reason, ticks in idle.most_common() if ticks}
        usage.append(Usage(lane.thing, us(now - idle.total()), reasons))
    return Timeline(us(now), us(driver.overlap), tuple(usage), tuple(spans))


def gaps_of(driver: Driver) -> dict[Thing, list[Gap]]:
    """Each idle time on its own, of which `timeline_of` gives only the sums."""
    us = driver.clock.us
    return {
        lane.thing: [
            Gap(
                us(start),
                us(end),
                {reason: us(ticks) for reason, ticks in shares.items() if ticks},
                kind,
                _call(delayed),
                _call(awaited),
            )
            for start, end, shares, kind, delayed, awaited in gaps
        ]
        for lane, gaps in (_gaps_by_lane(driver) if driver.threads else ())
    }


class _TimeSpent:
    """How long a thread has been in one kind of call, up to any moment."""

    def __init__(self, thread: Thread, call: str) -> None:
        self._pauses = [pause for pause in thread.pauses if pause.call == call]
        self._totals = list(itertools.accumulate(pause.end - pause.start for pause in self._pauses))

    def until(self, time: int) -> int:
        begun = bisect.bisect_left(self._pauses, time, key=lambda pause: pause.start)
        return self._totals[begun - 1] - max(self._pauses[begun - 1].end - time, 0) if begun else 0


def _gaps_by_lane(driver: Driver) -> Iterator[tuple[Lane, Iterator[_Gap]]]:
    work = {thread: {call: _TimeSpent(thread, call) for call in _HOST_DELAYS} for thread in driver.threads}
    left_waiting = {command.lane: command for command in reversed(driver.commands) if command.start is None}
    for lane in (*driver.lanes.dma, *driver.lanes.kernels.values()):
        if lane.started or lane in left_waiting:
            yield lane, _gaps(lane, work, driver.now, left_waiting.get(lane))


def _gaps(
    lane: Lane, work: Mapping[Thread, Mapping[str, _TimeSpent]], now: int, unstarted: Command | None
) -> Iterator[_Gap]:
    """Idle time is put down to the lane's next command: first it was not queued, then not ready, then held back."""
    free = 0
    for command in lane.started:
        assert command.thread is not None and command.ready is not None and command.start is not None
        if command.queued > free:
            calls = work[command.thread].items()
            ticks = {_HOST_DELAYS[call]: spent.until(command.queued) - spent.until(free) for call, spent in calls}
            ticks["host in a blocking call"] = command.queued - free - sum(ticks.values())
            yield _Gap(free, command.queued, ticks, GapKind.NOT_QUEUED, command)
            free = command.queued
        if command.ready > free:
            kind = GapKind.WAITING if command.released_by else GapKind.HELD
            yield _gap(free, command.ready, _why_not_ready(command), kind, command, command.released_by)
            free = command.ready
        if command.start > free and command.held_by is UNATTENDED:
            yield _gap(free, command.start, "held until the host's next call by a quirk", GapKind.HELD, command)
        elif command.start > free and command.held_by:
            holder = "a transfer" if command.held_by.kind == "dma" else f"kernel {command.held_by.name}"
            yield _gap(free, command.start, f"held behind {holder} by a quirk", GapKind.HELD, command)
        free = command.end or 0
    if not lane.current and now > free:
        if unstarted:
            yield _gap(free, now, "next command never started", GapKind.WAITING, unstarted)
        else:
            yield _gap(free, now, "no more commands", GapKind.NO_MORE_COMMANDS)


def _why_not_ready(command: Command) -> str:
    last = command.released_by
    if last is None:
        return "queue not flushed"
    if not isinstance(last, Command):
        return "waiting for a user event"
    what = f"kernel {last.name}" if last.kind == "launch" else f"{'an' if last.kind == 'unmap' else 'a'} {last.kind}"
    return f"queued behind {what}" if command.waited_for is command.queue.thing else f"waiting for {what}"
