"""Groups a step's sites into stations, and assembles the pipeline."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace

from stallscope.design.statements import Caution, Check, Effect, Fence, Fenced, Load, LoopKind, Print, Store
from stallscope.design.values import reachable
from stallscope.schedule.actions import Get, Set, Site, channel_end, only_tests
from stallscope.schedule.lowering.step import Step
from stallscope.schedule.ordering.dependences import Dependence, Ordering
from stallscope.schedule.pipeline import EmptyLoop, Pipeline, Station, stretch_at, stretch_capacity

from .interlocks import interlocks_of, needs_no_interlock, waits_of
from .lockstep import chained_sites, stalls_whole
from .offsets import StepTiming, changing


def build_pipeline(step: Step, ordering: Ordering, timing: StepTiming, *, strict: bool, may_be_late: bool) -> Pipeline:
    waits, due = waits_of(timing), timing.due if may_be_late else {}
    offsets = _station_offsets(timing, waits, due.values())
    ii, is_whole = timing.end + 1 if strict else timing.ii, not strict and stalls_whole(step)
    stations = tuple(
        replace(station, awaits=tuple(load for load in due if due[load] == station.offset))
        for station in _stations(ordering, timing, offsets, ii)
    )
    chained = chained_sites(step) if is_whole else frozenset()
    return Pipeline(
        where=step.flat.leaf.loop.where,
        ii=ii,
        limit=timing.limit,
        stations=stations,
        interlocks=interlocks_of(step, waits, timing, offsets, strict=strict),
        times=timing.times,
        latencies=timing.latencies,
        clashes=ordering.clashes,
        going=step.going,
        last=step.last,
        successor=step.flat.successor(),
        stalls_whole=is_whole,
        chained=tuple(site for each in stations for site in each.sites if site in chained),
        empty_loop=None if is_whole else _empty_loop(step, timing, stations[0]),
        reported=step.flat.leaf.loop.reported,
        interleaving=step.flat.leaf.loop.interleaving if step.flat.leaf.loop.kind is LoopKind.TURNS else None,
    )


def _station_offsets(timing: StepTiming, waits: list[Dependence], awaited: Iterable[int]) -> list[int]:
    """The sites' offsets, the `awaited` ones, and those where an interlock needs a station to keep up the II."""
    times = timing.times
    offsets = sorted(
        {0, timing.end, *awaited, *(time for node, time in times.items() if isinstance(node, Site | Fence))}
    )
    while True:
        added: set[int] = set()
        for each in waits:
            holder, waiter = times[each.holder], times[each.waiter]
            if each.distance > 1:
                if not needs_no_interlock(each, timing, offsets):
                    added |= {waiter, holder}
                continue
            waits_at, released_at = (offsets[stretch_at(offsets, time)] for time in (waiter, holder))
            if waiter - waits_at > holder - released_at:
                added.add(waiter)
            if each.holds_if and timing.known.get(each.holds_if, 0) > waits_at:
                added.add(timing.known[each.holds_if])
        if added <= set(offsets):
            return offsets
        offsets = sorted({*offsets, *added})


def _stations(ordering: Ordering, timing: StepTiming, offsets: list[int], ii: int) -> tuple[Station, ...]:
    members: list[list[Effect]] = [[] for _ in offsets]
    for action in [*ordering.actions, *(node for node in timing.times if isinstance(node, Get | Set))]:
        time = timing.times[action]
        at_next_station = isinstance(action, Check | Print)
        members[bisect_left(offsets, time) if at_next_station else stretch_at(offsets, time)].append(action)
    stations = []
    for offset, following, actions in zip(offsets, [*offsets[1:], offsets[-1]], members, strict=True):
        sites = tuple(action for action in actions if isinstance(action, Site))
        follows, latest = {}, dict[object, Site]()
        for site in sites:
            end = channel_end(site) or site
            if end in latest:
                follows[site] = latest[end]
            if not only_tests(site):
                latest[end] = site
        station = Station(
            offset=offset,
            length=following - offset,
            capacity=stretch_capacity(following - offset, ii),
            sites=sites,
            follows=follows,
            checks=_fatal_among(actions),
            cautions=tuple(action for action in actions if isinstance(action, Caution)),
            prints=_prints_among(actions),
            fences=tuple(action for action in actions if isinstance(action, Fence) and Fenced.GLOBAL in action.orders),
            actions=tuple(action for action in actions if isinstance(action, Get | Set | Load | Store)),
        )
        stations.append(station)
    return tuple(stations)


def _fatal_among(actions: Sequence[Effect]) -> tuple[Check, ...]:
    return tuple(action for action in actions if isinstance(action, Check) and not isinstance(action, Caution))


def _prints_among(actions: Sequence[Effect]) -> dict[Print, tuple[Check, ...]]:
    """The prints of one station, each with the station's checks that precede it."""
    return {
        action: _fatal_among(actions[:position]) for position, action in enumerate(actions) if isinstance(action, Print)
    }


def _empty_loop(step: Step, timing: StepTiming, first: Station) -> EmptyLoop | None:
    """None unless the innermost loop does nothing but count, and all that decides its end is known at station 0."""
    flat, loop = step.flat, step.flat.leaf.loop
    if loop.body or loop.counter is None or loop.counter.stop is None or step.last.equals(1):
        return None
    updated = {update.action.variable: update.action for update in step.updates}
    carried = {carry: variable for carry in loop.carries if (variable := flat.variables.by_key.get(carry)) in updated}
    others = [carry for carry in carried if carry is not loop.counter.carry]
    if {carry.current for carry in others} & set(reachable(carry.next for carry in others)):
        return None
    counter = carried.get(loop.counter.carry)
    stop, starts = flat.value(loop.counter.stop), flat.first(flat.leaf)
    at_hand = all(timing.known.get(value) == 0 or not changing(reachable([value])) for value in (stop, starts))
    if counter is None or updated[counter] not in first.actions or not at_hand:
        return None
    return EmptyLoop(counter, loop.counter.step, stop, starts)
