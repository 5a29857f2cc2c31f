"""Finds the values that *steer*: those on which a predicate, a loop's end, an address or a run-time check depends.

They are all that a timing-only run has to compute, and all that has to repeat in a livelock.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, repeat

from stallscope.design.processes import Internal, Receive, Send
from stallscope.design.resources import Buffer, Pointer
from stallscope.design.statements import Effect, Load, Print, Read, Store, Write, inputs_of
from stallscope.design.types import Int, member_offset
from stallscope.design.values import Op, Value
from stallscope.schedule.actions import Get, GlobalLoad, GlobalStore, Set
from stallscope.schedule.pipeline import Pipeline
from stallscope.schedule.plan import Schedule

_ALL = -1
"""The mask of all bits."""
_Writer = Write | Set | Store | GlobalStore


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
        packs = (each for each in self._computed if isinstance(each, Value) and each.op is Op.PACK)
        self.left_out = {member for pack in packs for member in pack.operands if member not in self}
        """Members that nothing wants, of structs and vectors that are wanted for others. Zeros stand in for them."""

    def __contains__(self, value_or_storage: object) -> bool:
        return self.all_values or value_or_storage in self._computed


def _steering(schedule: Schedule, *, with_prints: bool) -> set[object]:
    """The values that steer, and the storage that they pass through. Checks steer, so every run finds a bad index.

    It follows masks of bits, so that a struct's `valid` flag does not make the data beside it steer.
    """
    pipelines = [pipeline for unit in schedule.units for pipeline in unit.pipelines]
    definers = {value: effect for pipeline in pipelines for value, effect in pipeline.definers.items()}
    roots, writers = _roots_and_writers(pipelines, with_prints=with_prints)
    targets = _targets_of_pointers(schedule)
    sent = {site.channel: site.values for each in pipelines for site in each.sites if isinstance(site, Send)}
    needed: dict[object, int] = {pipeline.going: _ALL for pipeline in pipelines}
    # Users come before their operands, so that few values are visited twice.
    pending: list[tuple[int, int, Value]] = []

    def grows(thing: object, bits: int) -> bool:
        if is_new := bool(bits & ~needed.get(thing, 0)):
            needed[thing] = needed.get(thing, 0) | bits
        return is_new

    def need(value: Value, bits: int = _ALL) -> None:
        if grows(value, bits & (1 << value.type.bits) - 1):
            heapq.heappush(pending, (-value.serial, id(value), value))

    def need_contents(storage: object, bits: int) -> None:
        reached = {storage}
        if isinstance(storage, Buffer | Pointer):
            buffers = targets[storage] if isinstance(storage, Pointer) else {storage}
            reached |= {*buffers, *(pointer for pointer in targets if not buffers.isdisjoint(targets[pointer]))}
            bits = _ALL  # Accesses to global memory may differ in their types.
        for writer in (writer for each in reached if grows(each, bits) for writer in writers[each]):
            need(writer.value, bits)
            for value in inputs_of(writer):
                # An index or a predicate is a scalar, and is wanted whole even if it is also what is written.
                if value is not writer.value or isinstance(value.type, Int):
                    need(value)

    for root in roots:
        need(root)
    while pending:
        value = heapq.heappop(pending)[-1]
        for operand, bits in zip(value.operands, _bits_of_operands(value, needed[value]), strict=False):
            need(operand, bits)
        reader = definers.get(value)
        if isinstance(reader, Receive) and value in reader.results:
            position = reader.results.index(value)
            for channel in (each for each in reader.channels if each.types):
                needed[channel, position] = _ALL
                need(sent[channel][position], needed[value])
        elif reader and not isinstance(reader, Internal) and value is getattr(reader, "data", None):
            for each in inputs_of(reader):
                need(each)
            need_contents(storage_of(reader), needed[value])
    return {*needed, *(place.buffer for array, place in schedule.shared_arrays.items() if array in needed)}


def _targets_of_pointers(schedule: Schedule) -> dict[Pointer, set[Buffer]]:
    """The buffers that each may be bound to. Only in a design with no host is that known before the run."""
    network, bound = schedule.network, defaultdict[object, set[Buffer]](set)
    kernels, buffers = {each.name: each for each in network.kernels}, {each.name: each for each in network.buffers}
    for start in network.starts or ():
        for parameter, argument in zip(kernels[start.kernel].declared_parameters, start.arguments, strict=True):
            if isinstance(argument, str):
                bound[parameter].add(buffers[argument])
    memories, every = (each for kernel in schedule.kernels for each in kernel.read | kernel.written), {*network.buffers}
    return {each: bound.get(each, every) for each in memories if isinstance(each, Pointer)}


def _bits_of_operands(value: Value, bits: int) -> Iterable[int]:
    """For each operand, those on which these bits of the value depend."""
    match value.op:
        case Op.EXTRACT:
            return [bits << member_offset(value.operands[0].type, value.detail)]
        case Op.PACK:
            return (bits >> at for at in accumulate((each.type.bits for each in value.operands), initial=0))
        case Op.SELECT:
            return _ALL, bits, bits
        case Op.BITCAST:
            return [bits]
    return repeat(_ALL)


def _roots_and_writers(
    pipelines: list[Pipeline], *, with_prints: bool
) -> tuple[list[Value], dict[object, list[_Writer]]]:
    """The values that control reads itself, and for each piece of storage the actions that decide what it holds."""
    roots: list[Value] = []
    writers: dict[object, list[_Writer]] = defaultdict(list)
    for pipeline in pipelines:
        roots += [pipeline.last, pipeline.successor]
        roots += [value for each in pipeline.interlocks for value in (each.holds_if, each.waits_if) if value]
        roots += [pipeline.empty_loop.stop, pipeline.empty_loop.first] if pipeline.empty_loop else []
        for action in (node for node in pipeline.times if isinstance(node, Effect)):
            if isinstance(action, Write | GlobalStore):
                writers[storage_of(action)].append(action)
                roots += [action.predicate, *([action.index, action.mask] if isinstance(action, GlobalStore) else [])]
            elif isinstance(action, Set | Store) and storage_of(action) is not pipeline.going:
                writers[storage_of(action)].append(action)
            elif isinstance(action, Internal):
                roots += [action.predicate, *([action.ticket] if isinstance(action, Send) and action.ticket else [])]
                roots += [action.waits] if isinstance(action, Receive) and action.waits else []
            elif not isinstance(action, Load) and (with_prints or not isinstance(action, Print)):
                roots += inputs_of(action)
    return roots, writers
