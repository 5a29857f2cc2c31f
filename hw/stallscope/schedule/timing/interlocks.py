"""Turns a step's dependences into interlocks, the run-time waits that keep them under any stall.

`offsets` is always the list of the stations' offsets.
"""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

from stallscope.design.values import Value
from stallscope.schedule.actions import Site, channel_end
from stallscope.schedule.lowering.step import Step
from stallscope.schedule.ordering.dependences import Dependence
from stallscope.schedule.pipeline import Interlock, Limit, stretch_at, stretch_capacity

from .offsets import StepTiming


def paced_trips(step: Step) -> list[tuple[Value, int]]:
    """For each outer loop that asks for an II: whether this step starts one of its trips, and that II."""
    flat = step.flat
    outer = (level for level in flat.leaf.path[:-1] if level.leaves[0] == flat.number)
    iis = {level: (level.loop.reported and level.loop.reported.ii) or level.loop.least_ii for level in outer}
    return [(flat.first(level.children[0]), ii) for level, ii in iis.items() if ii > 1]


def waits_of(timing: StepTiming) -> list[Dependence]:
    """The dependences whose holder comes later in the step than their waiter, so that a younger step could overtake.

    Of several that differ only in their holder, the latest covers the others.
    """
    times, latest = timing.times, dict[object, int]()
    waits = [each for each in timing.dependences if times[each.holder] > times[each.waiter]]

    def kind(wait: Dependence) -> object:
        is_site = isinstance(wait.holder, Site)
        return wait if channel_end(wait.holder) else (wait.waiter, wait.holds_if, wait.distance, wait.for_many, is_site)

    for each in waits:
        latest[kind(each)] = max(latest.get(kind(each), 0), times[each.holder])
    return [each for each in waits if times[each.holder] == latest[kind(each)]]


def needs_no_interlock(wait: Dependence, timing: StepTiming, offsets: list[int]) -> bool:
    """Steps at the dependence's distance never overtake: the II keeps them apart, or the stretches are too small."""
    if wait.distance == 1:
        return False
    holder, waiter = timing.times[wait.holder], timing.times[wait.waiter]
    first, last = (stretch_at(offsets, time) for time in (waiter, holder))
    # After a stall, two steps may leave a station back to back.
    if first == last and holder - waiter <= (wait.distance - 1) * timing.ii:
        return True
    room = sum(stretch_capacity(end - start, timing.ii) for start, end in pairwise(offsets[first : last + 2]))
    return room <= wait.distance


def interlocks_of(
    step: Step, waits: list[Dependence], timing: StepTiming, offsets: list[int], *, strict: bool
) -> tuple[Interlock, ...]:
    if strict:
        one_step_at_a_time = Interlock(waits_at=0, released_at=len(offsets) - 1, known_at=0)
        interlocks = [one_step_at_a_time] if len(offsets) > 1 else []
    else:
        needed = (each for each in waits if not needs_no_interlock(each, timing, offsets))
        interlocks = _merged([_interlock(each, timing, offsets) for each in needed])
        for starts_trip, cycles in paced_trips(step):
            starts = starts_trip if timing.known.get(starts_trip) == 0 else None
            interlocks.append(
                Interlock(waits_at=0, waits_if=starts, released_at=0, delay=cycles, holds_if=starts, known_at=0)
            )
        if (contention := step.flat.leaf.loop.contention) and step.compiler.arbitrates_ports:
            limit = Limit(contention.reason, contention.where)
            interlocks.append(Interlock(waits_at=0, released_at=0, delay=contention.cycles, known_at=0, limit=limit))
    return (*interlocks, *_interlocks_for_issue(timing.times[step.sets_going], offsets))


def _interlocks_for_issue(decided_at: int, offsets: list[int]) -> list[Interlock]:
    """Station 0 cannot offer a step before the one ahead has decided that there is one."""
    station = stretch_at(offsets, decided_at)
    delay = decided_at - offsets[station] + 1
    return [Interlock(waits_at=0, released_at=station, delay=delay, known_at=0)] if decided_at else []


def _interlock(dependence: Dependence, timing: StepTiming, offsets: list[int]) -> Interlock:
    holder, waiter = dependence.holder, dependence.waiter
    waits_at, released_at = (stretch_at(offsets, timing.times[action]) for action in (waiter, holder))
    lead = timing.times[holder] - offsets[released_at] - (timing.times[waiter] - offsets[waits_at])

    def known_at(predicate: Value) -> int:
        return max(bisect_left(offsets, timing.known.get(predicate, 0)), waits_at)

    holds_if = dependence.holds_if
    site = holder if isinstance(holder, Site) and not dependence.for_many else None
    # A channel site's own predicate holds up fewer steps than `holds_if`, so use it if it is known soon enough.
    if holds_if and site and channel_end(site) and offsets[known_at(holder.predicate)] <= offsets[waits_at] + timing.ii:
        holds_if = holder.predicate
    waits_if = waiter.predicate if not waiter.predicate.is_constant and known_at(waiter.predicate) == waits_at else None
    return Interlock(
        waits_at=waits_at,
        waiting_sites=(waiter,) if isinstance(waiter, Site) else (),
        waits_if=None if isinstance(waiter, Site) or dependence.for_many else waits_if,
        released_at=released_at,
        released_by=site,
        delay=lead + 1,
        holds_if=holds_if,
        known_at=known_at(holds_if) if holds_if else waits_at,
        allows=dependence.distance - 1,
        limit=dependence.limit,
    )


def _merged(interlocks: list[Interlock]) -> list[Interlock]:
    """Interlocks that differ only in their waiting sites, or in their delay, can share one counter."""
    merged: dict[object, Interlock] = {}
    for each in interlocks:
        key = (
            each.waits_at,
            bool(each.waiting_sites),
            each.waits_if,
            each.released_at,
            each.released_by,
            each.holds_if,
            each.allows,
        )
        twin = merged.get(key, each)
        sites = tuple(dict.fromkeys(twin.waiting_sites + each.waiting_sites))
        longer = twin if twin.delay > each.delay else each
        merged[key] = replace(each, waiting_sites=sites, delay=longer.delay, limit=longer.limit)
    return list(merged.values())
