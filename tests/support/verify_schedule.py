"""The rules that a step keeps after each pass of the schedule. They are stated apart from the code that meets them."""

from collections import Counter

from stallscope.design.statements import Caution, Check, Effect, Fence, Load, Print, Store, inputs_of, outputs_of
from stallscope.design.values import Op, Value, reachable
from stallscope.schedule.actions import (
    Acknowledgement,
    Get,
    GlobalAtomic,
    GlobalLoad,
    Set,
    Site,
    channel_end,
    only_tests,
)
from tests.support.verify_design import require, verify_effect, verify_value


def verify_step(step):
    """Each action is well typed, and uses only variables and what earlier actions give."""
    known = {get.data for get in step.flat.gets.values()} | {delay.load.data for delay in step.delays}
    last = [*(delay.store for delay in step.delays), *(update.action for update in step.updates)]
    for action in [*(placed.action for placed in step.placed), *last]:
        verify_effect(action)
        for value in reachable(inputs_of(action), known.__contains__):
            require(value.op is not Op.DEFINED, "it uses a value before its definition", action)
            verify_value(value)
            known.add(value)
        known.update(outputs_of(action))
    for update in step.updates:
        require(update.action.value.type == update.action.variable.type, "it changes a variable's type", update.action)


def verify_ordering(step, ordering):
    positions = {action: position for position, action in enumerate(ordering.actions)}
    for placed in step.placed:
        require(placed.action in positions, "the ordering has lost it", placed.action)
    for first, second, gap in ordering.gaps:
        require(first in positions and second in positions and gap >= 0, "its gap is to no action of the step", first)
    for each in ordering.dependences:
        require(
            each.holder in positions and each.waiter in positions, "it depends on no action of the step", each.waiter
        )
        require(each.distance == 1 or (each.distance > 1 and not each.holds_if), "its distance is wrong", each.waiter)


def verify_timing(ordering, timing, memory_latency):
    """Operands are ready, gaps are kept, and the II leaves room for what every step waits for."""
    times = timing.times
    ready = {}
    for node, time in times.items():
        latency = memory_latency if isinstance(node, GlobalLoad | GlobalAtomic) else timing.latencies.get(node, 0)
        require(time >= 0 and time + latency <= timing.end, "it lies outside its step", node)
        ready |= dict.fromkeys([node] if isinstance(node, Value) else outputs_of(node), time + latency)
    changing = set(ready)
    for node, time in times.items():
        inputs = node.operands if isinstance(node, Value) else inputs_of(node)
        for value in reachable(inputs, ready.__contains__):
            is_fixed = value.op is not Op.DEFINED and not any(each in changing for each in value.operands)
            require(is_fixed, f"its operand {value!r} changes, but has no offset", node)
            ready[value] = 0
        for value in inputs:
            require(ready[value] <= time, f"it starts at {time}, but {value!r} is ready at {ready[value]}", node)
    for action in ordering.actions:
        require(action in times, "it has no offset", action)
    for first, second, gap in ordering.gaps:
        require(times[second] - times[first] >= gap, f"it is less than {gap} after {first.where}", second)
    for each in timing.dependences:
        if each.every_step_waits and each.holds_if is None:
            is_kept = times[each.holder] < times[each.waiter] + each.distance * timing.ii
            require(is_kept, f"II {timing.ii} is too low for its dependence", each.waiter)


def verify_stations(pipeline):
    stations, times = pipeline.stations, pipeline.times
    require(pipeline.ii >= 1 and stations[0].offset == 0 == stations[-1].length, "its ends are wrong", pipeline)
    listed = Counter()
    for number, station in enumerate(stations):
        if number + 1 < len(stations):
            require(0 < station.length == stations[number + 1].offset - station.offset, "a length is wrong", pipeline)
            require(station.capacity * pipeline.ii > station.length, "a stretch is too small for its II", pipeline)
        for site in (*station.sites, *station.fences):
            require(times.get(site) == station.offset, "it is not at its station's offset", site)
        for action in station.actions:
            require(0 <= times[action] - station.offset < max(station.length, 1), "it is outside its stretch", action)
        for check in (*station.checks, *station.cautions, *station.prints):
            require(times[check] <= station.offset, "its station comes before it", check)
        latest = {}
        for site in station.sites:
            end = channel_end(site) or site
            require(station.follows.get(site) is latest.get(end), "it does not follow its channel's last site", site)
            latest |= {} if only_tests(site) else {end: site}
        listed.update([*station.sites, *station.actions, *station.checks, *station.cautions, *station.prints])
    for node in times:
        if isinstance(node, Effect) and not isinstance(node, Fence | Acknowledgement):
            require(
                isinstance(node, Site | Get | Set | Load | Store | Check | Caution | Print), "nothing runs it", node
            )
            require(listed[node] == 1, f"{listed[node]} stations have it", node)
    for each in pipeline.interlocks:
        is_in_order = 0 <= each.waits_at <= each.known_at <= each.released_at < len(stations)
        require(is_in_order, "an interlock's stations are out of order", pipeline)
        require(set(each.waiting_sites) <= set(stations[each.waits_at].sites), "a waiting site is elsewhere", pipeline)
        is_there = each.released_by is None or each.released_by in stations[each.released_at].sites
        require(is_there, "a releasing site is elsewhere", pipeline)


def verify_interlocks(timing, pipeline):
    """Where a stall could let a step overtake one that it depends on, an interlock holds it back."""
    times, stations = pipeline.times, pipeline.stations
    for each in timing.dependences:
        waiter, holder = times[each.waiter], times[each.holder]
        first, last = pipeline.stretch_at(waiter), pipeline.stretch_at(holder)
        is_far_enough = first == last and holder - waiter <= (each.distance - 1) * pipeline.ii
        has_no_room = each.distance > 1 and pipeline.steps_between(first, last + 1) <= each.distance
        if holder <= waiter or is_far_enough or has_no_room:
            continue
        is_held = any(
            lock.waits_at == first
            and lock.allows < each.distance
            and (not lock.waiting_sites or each.waiter in lock.waiting_sites)
            and stations[lock.released_at].offset + lock.delay + waiter - stations[first].offset > holder
            for lock in pipeline.interlocks
        )
        require(is_held, f"no interlock makes it wait for {each.holder.where}", each.waiter)
