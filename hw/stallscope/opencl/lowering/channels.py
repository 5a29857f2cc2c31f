"""Accesses to channels. One with a run-time index becomes an access to each channel that it may pick."""

import math
from dataclasses import replace

from stallscope.design.ranges import is_equal, is_outside, range_of
from stallscope.design.resources import Channel
from stallscope.design.types import byte_size
from stallscope.design.values import Value

from ..memory.bits import gather
from ..memory.storage import Address, Space, Storage
from .items import Reference, chosen_value, in_grains
from .unit import Unit


def open_access(unit: Unit, pointer: Reference, word_bytes: int) -> Reference:
    """Gives the same place in an alias of the channel, which one access alone may load or assign."""
    if len(pointer.options) != 1 or pointer.options[0][1].storage.space is not Space.CHANNEL:
        raise unit.error("the first argument of this call is no channel: name one that is declared with `channel`")
    condition, address = pointer.options[0]
    storage, stride = address.storage, byte_size(address.storage.element)
    if word_bytes != stride or any(size % stride for size in (address.offset, *(scale for _, scale in address.terms))):
        raise unit.error(f"this names only a part of a word of channel '{storage.name}': read or write all of it")
    alias = replace(storage)
    unit.to_send[alias] = []
    return Reference(((condition, replace(address, storage=alias)),))


def read(unit: Unit, pointer: Reference, *, blocking: bool) -> Value:
    """Gives whether a value was taken, and leaves the value for the load that follows."""
    values, body = unit.values, unit.body
    storage, candidates = _candidates(unit, pointer)
    taken, options = values.false, []
    for condition, channel in candidates:
        with body.under(condition):
            ok, data = (values.true, body.read(channel)) if blocking else body.try_read(channel)
        taken = values.any_of(taken, ok)
        options.append((condition, data))
    unit.received[storage] = chosen_value(values, options, storage.element)
    return taken


def write(unit: Unit, pointer: Reference, *, blocking: bool) -> Value:
    """Sends what has just been assigned to the channel, and gives whether it was taken."""
    values, body = unit.values, unit.body
    storage, candidates = _candidates(unit, pointer)
    pieces = sorted(dict(unit.to_send.pop(storage)).items())
    word, given = gather(values, pieces, 0, storage.element), values.false
    for condition, channel in candidates:
        with body.under(condition):
            if blocking:
                body.write(channel, word)
            else:
                given = values.any_of(given, body.try_write(channel, word))
    return given


def _candidates(unit: Unit, pointer: Reference) -> tuple[Storage, list[tuple[Value, Channel]]]:
    values, address = unit.values, pointer.options[0][1]
    storage, stride = address.storage, byte_size(address.storage.element)
    index = in_grains(values, address, stride)
    positions = _positions(address, stride, index)
    message = f"an index is out of range for the channel array '{storage.name}': keep it within the declared size"
    outside = is_outside(values, index, positions[0], positions[-1]) if positions else values.true
    unit.body.check(outside, message)
    if len(positions) == 1:
        return storage, [(values.invert(outside), storage.channels[positions[0]])]
    return storage, [(is_equal(values, index, position), storage.channels[position]) for position in positions]


def _positions(address: Address, stride: int, index: Value) -> range:
    """A kernel claims only these, so another may use the other rows or columns of the array."""
    first, end = address.reach(stride)
    least, most = range_of(index)
    least, most = max(least, first // stride, 0), min(most, end // stride - 1, len(address.storage.channels) - 1)
    step = math.gcd(*(scale // stride for _, scale in address.terms)) or 1
    return range(least + (address.offset // stride - least) % step, most + 1, step)
