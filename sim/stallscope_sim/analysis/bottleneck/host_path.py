"""Walks back from the end of a run, through whatever each command or host call had to wait for."""

import functools
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from stallscope.design.errors import Source
from stallscope_sim.engine.result import CommandRecord, Result, SpanKind, Thing

RUNNING, TRANSFERRING, LAUNCHING = "run", "transfer", "launch"
_DRIVER = Thing("host", "driver")


@dataclass(frozen=True, slots=True)
class PathPart:
    of: Thing
    doing: str
    """One of the three above, or the name of a host thread's work."""
    start_us: float
    end_us: float
    where: Source
    command: CommandRecord | None = None


def host_path(result: Result, follow: Callable[[str, float], tuple[str, float] | None]) -> Iterator[PathPart]:
    """From last to first, without the kernels' running. For that `follow` takes a kernel and when it ended, and gives
    the kernel with whose launch that part of the path began, and a time in that launch."""
    parts = sorted(_parts(result), key=lambda part: part.end_us)
    ends = [part.end_us for part in parts]
    launches: dict[str, list[PathPart]] = {}
    for part in (each for each in parts if each.doing == RUNNING):
        launches.setdefault(part.of.name, []).append(part)

    now, waiter = result.timeline.end_us, None
    while before := bisect_right(ends, now):
        ended_together = parts[bisect_left(ends, ends[before - 1]) : before]
        part = max(ended_together, key=functools.partial(_is_awaited_by, waiter))
        if part.doing == RUNNING:
            if not (start := follow(part.of.name, part.end_us)):
                return
            own = launches.get(start[0], [])
            at = bisect_left(own, min(start[1], part.end_us), key=lambda each: each.start_us)
            first = own[at - 1] if at else part
            running = min(first.start_us + (first.command._setup_us if first.command else 0), part.end_us)
            part = PathPart(_DRIVER, LAUNCHING, first.start_us, running, first.where, first.command)
        yield part
        now, waiter = part.start_us, part.command


def _parts(result: Result) -> Iterator[PathPart]:
    for command in result.commands:
        if command.kind == "launch" and command.end_us is None and command.name in result._endless:
            continue
        end_us = result.timeline.end_us if command.end_us is None else command.end_us
        if command.runs_on and command.start_us is not None and end_us > command.start_us:
            doing = RUNNING if command.kind == "launch" else TRANSFERRING
            yield PathPart(command.runs_on, doing, command.start_us, end_us, command.where, command)
    for span in result.timeline._spans:
        if span.kind is SpanKind.WORKING and span.end_us > span.start_us:
            yield PathPart(span.of, span.name, span.start_us, span.end_us, span.where)


def _is_awaited_by(waiter: CommandRecord | None, part: PathPart) -> bool:
    """Of several things that ended at once, whether this is what the command that started then was waiting for."""
    awaited, command = waiter and waiter.waited_for, part.command
    if not awaited or not command:
        return not awaited and not command
    return awaited in (part.of, Thing("queue", command.queue), Thing("event", f"{command.kind} {command.name}"))
