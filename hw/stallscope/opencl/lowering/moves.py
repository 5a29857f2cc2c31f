"""Recognises a loop nest that only shifts or fills arrays, so that it need not be unrolled."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stallscope.design.expressions import Expressions
from stallscope.design.statements import Effect, Loop
from stallscope.design.values import Value

from ..c_types import unnamed_struct
from ..memory.bits import raw, to_bytes
from ..memory.linear import Sums
from ..memory.storage import Address, Declare, Fetch, Fill, Put, Shift, Space, Storage
from .counters import constant_range, is_defined_since

_FEWEST_TRIPS, _MOST_TRIPS = 32, 1 << 24
Offsets = NDArray[np.int64]


@dataclass(frozen=True)
class _Move:
    """One store of the innermost loop, over all trips of the nest."""

    put: Put
    offsets: Offsets
    distance: int
    """How far away its source is. It is 0 for one that always stores the same."""
    read_at: int
    written_at: int
    """Positions in the loop's body."""


def moves_of(values: Expressions, nest: Loop, predicate: Value, since: int) -> list[Effect] | None:
    """The `Shift`s and `Fill`s that do what the nest does, or None. Its values have serials of at least `since`."""
    counters: dict[Value, range] = {}
    loop = nest
    while True:
        if loop.counter is None or (numbers := constant_range(loop)) is None:
            return None
        counters[loop.counter.carry.current] = numbers
        body = [each for each in loop.body if not isinstance(each, Declare)]
        if len(body) != 1 or not isinstance(body[0], Loop) or not body[0].enter.equals(1):
            break
        loop = body[0]
    trips = math.prod(len(numbers[: _MOST_TRIPS + 1]) for numbers in counters.values())
    accesses = [each for each in body if isinstance(each, Fetch | Put) and _is_plain(each)]
    if len(accesses) < len(body) or not _FEWEST_TRIPS < trips <= _MOST_TRIPS // max(len(body), 1):
        return None
    moves = _moves(accesses, counters, since)
    effects: list[Effect] = []
    for storage, found in moves.items() if moves else ():
        distance, where = found[0].distance, found[0].put.where
        if any(move.distance != distance for move in found) or not (runs := _runs(found, len(body))):
            return None
        if distance:
            effects += [
                Shift(predicate=predicate, where=where, address=Address(storage, first), size=size, distance=distance)
                for first, size in (runs if distance > 0 else reversed(runs))
            ]
        elif value := _repeated(values, found):
            effects += [
                Fill(predicate=predicate, where=where, address=Address(storage, first), size=size, value=value)
                for first, size in runs
            ]
        else:
            return None
    return effects or None


def _repeated(values: Expressions, moves: list[_Move]) -> Value | None:
    """What the stores of a trip write, if that is one stretch of bytes."""
    stored = {byte for move in moves for byte in to_bytes(move.put.value) or (-1, -2)}
    if len(stored) == 1:
        return values.constant(raw(1), stored.pop())
    moves = sorted(moves, key=lambda move: int(move.offsets[0]))
    if any((later.offsets != earlier.offsets + earlier.put.size).any() for earlier, later in pairwise(moves)):
        return None
    parts = [move.put.value for move in moves]
    return values.pack(unnamed_struct([each.type for each in parts]), parts)


def _is_plain(access: Fetch | Put) -> bool:
    return access.predicate.equals(1) and access.address.storage.space in (Space.PRIVATE, Space.LOCAL)


def _moves(accesses: list[Fetch | Put], counters: dict[Value, range], since: int) -> dict[Storage, list[_Move]] | None:
    sums, moves = Sums(), dict[Storage, list[_Move]]()
    fetches = {each.data: (position, each) for position, each in enumerate(accesses) if isinstance(each, Fetch)}
    for position, put in enumerate(accesses):
        if not isinstance(put, Put):
            continue
        place = sums.of_address(put.address)
        if not place.terms.keys() <= counters.keys():
            return None
        offsets = np.array([place.constant], np.int64)
        for counter, numbers in counters.items():
            steps = np.arange(numbers.start, numbers.stop, numbers.step) * place.terms.get(counter, 0)
            offsets = np.add.outer(offsets, steps).ravel()
        read_at, fetch = fetches.get(put.value, (position, None))
        distance = 0
        if fetch and fetch.address.storage is put.address.storage:
            apart = sums.of_address(fetch.address).plus(place, -1)
            distance = 0 if apart.terms else apart.constant
        if not distance and is_defined_since(put.value, since):
            return None
        moves.setdefault(put.address.storage, []).append(_Move(put, offsets, distance, read_at, position))
    return moves


def _runs(moves: list[_Move], body_size: int) -> list[tuple[int, int]] | None:
    """The start and size of each stretch of bytes that is written, if doing it all at once comes to the same."""
    times = np.arange(len(moves[0].offsets)) * body_size
    firsts = np.concatenate([move.offsets for move in moves])
    order = np.argsort(firsts, kind="stable")
    ends = np.concatenate([move.offsets + move.put.size for move in moves])[order]
    written = np.concatenate([times + move.written_at for move in moves])[order]
    read = np.concatenate([times + move.read_at for move in moves])[order]
    firsts, distance = firsts[order], moves[0].distance
    if (firsts[1:] < ends[:-1]).any() or firsts[0] + min(distance, 0) < 0:
        return None
    if ends[-1] + max(distance, 0) > moves[0].put.address.storage.size:
        return None
    for sources in (firsts + distance, ends + distance - 1) if distance else ():
        writer = np.searchsorted(firsts, sources, side="right") - 1
        if ((writer >= 0) & (sources < ends[writer]) & (written[writer] < read)).any():
            return None
    breaks = np.flatnonzero(firsts[1:] > ends[:-1])
    if (len(breaks) + 1) * _FEWEST_TRIPS > len(firsts):
        return None
    starts, stops = firsts[np.r_[0, breaks + 1]], ends[np.r_[breaks, len(ends) - 1]]
    return [(int(start), int(stop - start)) for start, stop in zip(starts, stops, strict=True)]
