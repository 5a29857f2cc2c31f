"""Finds the values that *steer*: those on which a predicate, a loop's end, an address or a run-time check depends.

They are all that a timing-only run has to compute, and all that has to repeat in a livelock.
"""

from collections import defaultdict

from stallscope.design.resources import Buffer, Pointer
from stallscope.design.statements import Effect, Load, Print, Read, Store, Write, inputs_of
from stallscope.design.values import Value, reachable
from stallscope.schedule.actions import Get, GlobalLoad, GlobalStore, Set
from stallscope.schedule.pipeline import Pipeline
from stallscope.schedule.plan import Schedule


def storage_of(action: Effect) -> object:
    """The variable, array, channel or buffer that an action reads or writes."""
    if isinstance(action, Get | Set):
        return action.variable
    if isinstance(action, Read | Write):
        return action.channel
    return action.memory if isinstance(action, Load | Store | GlobalLoad | GlobalStore) else None


class Wanted:
    """The values and the storage that a run computes. What is printed is among them, but does not steer."""

    def __init__(self, schedule: Schedule, *, all_values: bool) -> None:
        stations = (station for unit in schedule.units for each in unit.pipelines for station in each.stations)
        self.all_values, self.has_prints = all_values, any(station.prints for station in stations)
        self.steering = _steering(schedule, with_prints=False)
        self._computed = _steering(schedule, with_prints=True) if self.has_prints else self.steering

    def __contains__(self, value_or_storage: object) -> bool:
        return self.all_values or value_or_storage in self._computed


def _steering(schedule: Schedule, *, with_prints: bool) -> set[object]:
    """The values that steer, and the storage that they pass through. Checks steer, so every run finds a bad index."""
    pipelines = [pipeline for unit in schedule.units for pipeline in unit.pipelines]
    definers = {value: effect for pipeline in pipelines for value, effect in pipeline.definers.items()}
    pending, sources = _roots_and_sources(pipelines, with_prints=with_prints)
    pointers = {
        each for kernel in schedule.kernels for each in kernel.read | kernel.written if isinstance(each, Pointer)
    }
    needed: set[object] = {pipeline.going for pipeline in pipelines}
    seen: set[Value] = set()
    while pending:
        found = reachable(pending, seen.__contains__)
        seen.update(found)
        pending = []
        for value in found:
            reader = definers.get(value)
            if reader is None or value is not getattr(reader, "data", None):
                continue
            pending += inputs_of(reader)
            storage = storage_of(reader)
            reached = {storage}
            if isinstance(storage, Buffer | Pointer):
                reached |= {*pointers, *(schedule.network.buffers if isinstance(storage, Pointer) else ())}
            pending += [source for each in reached - needed for source in sources[each]]
            needed |= reached
    return needed | seen


def _roots_and_sources(
    pipelines: list[Pipeline], *, with_prints: bool
) -> tuple[list[Value], dict[object, list[Value]]]:
    """The values that control reads itself, and for each piece of storage those that decide what it holds."""
    roots: list[Value] = []
    sources: dict[object, list[Value]] = defaultdict(list)
    for pipeline in pipelines:
        roots += [pipeline.last, pipeline.successor]
        roots += [value for each in pipeline.interlocks for value in (each.holds_if, each.waits_if) if value]
        roots += [pipeline.empty_loop.stop, pipeline.empty_loop.first] if pipeline.empty_loop else []
        for action in (node for node in pipeline.times if isinstance(node, Effect)):
            if isinstance(action, Write | GlobalStore):
                sources[storage_of(action)].append(action.value)
                roots += [action.predicate, *([action.index, action.mask] if isinstance(action, GlobalStore) else [])]
            elif isinstance(action, Set | Store) and storage_of(action) is not pipeline.going:
                sources[storage_of(action)] += inputs_of(action)
            elif not isinstance(action, Load) and (with_prints or not isinstance(action, Print)):
                roots += inputs_of(action)
    return roots, sources
