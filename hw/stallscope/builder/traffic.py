"""Checks what a user says of a link: its rate and latency and, at a port, when words arrive and are taken."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stallscope.design import limits
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.resources import Link


def checked_link(
    gbit_per_s: float | None, latency_ns: float, pad_to_bits: int | None, clock_mhz: float, of: str, where: Source
) -> Link:
    if gbit_per_s is not None:
        gbit_per_s = limits.checked_quantity(gbit_per_s, f"gbit_per_s {of}", where)
    latency_ns = limits.checked_quantity(latency_ns, f"latency_ns {of}", where, may_be_zero=True)
    if latency_ns > (most_ns := limits.DEPTH * 1000 / clock_mhz):
        raise StallscopeError(f"latency_ns {of} is {latency_ns}: give at most {int(most_ns):,}", where)
    if pad_to_bits is not None:
        pad_to_bits = limits.checked_count(pad_to_bits, f"pad_to_bits {of}", 1, limits.WORD_BITS, where)
    return Link(gbit_per_s, latency_ns, pad_to_bits)


def with_traffic(link: Link, lossy: object, arrivals: object, ready: object, of: str, where: Source | None) -> Link:
    """`of` follows the name of an argument in messages, as in "of link 'rx'"."""
    if not isinstance(lossy, bool | np.bool_):
        raise StallscopeError(f"lossy {of} is not a truth value: give True or False", where)
    return replace(
        link,
        lossy=bool(lossy),
        arrivals=None if arrivals is None else checked_arrivals(arrivals, f"arrivals {of}", where),
        ready=None if ready is None else checked_pattern(ready, f"ready {of}", where),
    )


def checked_arrivals(given: object, what: str, where: Source | None) -> bytes:
    cycles = _whole_numbers(given, limits.ARRIVALS, "a cycle for each word, such as [0, 1, 100, 101]", what, where)
    if len(outside := np.flatnonzero((cycles < 0) | (cycles > limits.LAST_ARRIVAL))):
        word = outside[0]
        raise StallscopeError(
            f"{what}: word {word} arrives in cycle {cycles[word]}; give cycles from 0 to {limits.LAST_ARRIVAL:,}", where
        )
    if len(early := np.flatnonzero(cycles[1:] < cycles[:-1])):
        word = early[0] + 1
        raise StallscopeError(
            f"{what}: word {word} arrives in cycle {cycles[word]}, but the one before it in cycle {cycles[word - 1]}; "
            "give cycles counted from the start of the run, and not the gaps between words",
            where,
        )
    return cycles.astype("<i8").tobytes()


def checked_pattern(given: object, what: str, where: Source | None) -> bytes:
    wanted = "a 1 or a 0 for each cycle of the pattern, such as [1, 0, 0, 0]"
    pattern = _whole_numbers(given, limits.READY_CYCLES, wanted, what, where)
    if ((pattern != 0) & (pattern != 1)).any():
        raise StallscopeError(f"{what}: give {wanted}", where)
    if not pattern.any():
        raise StallscopeError(f"{what}: the sink is never ready, so no word could leave; put a 1 in the pattern", where)
    return pattern.astype(np.uint8).tobytes()


def _whole_numbers(given: object, most: int, wanted: str, what: str, where: Source | None) -> NDArray[Any]:
    if not isinstance(given, list | tuple | range | np.ndarray) or getattr(given, "ndim", 1) != 1:
        raise StallscopeError(f"{what}: give a list or a one-dimensional NumPy array, with {wanted}", where)
    if len(given[most:][:1]):  # Not by `len`, which fails on a huge range.
        raise StallscopeError(f"{what} has too many entries: give at most {most:,}", where)
    try:
        numbers = np.asarray(given)
    except ValueError:
        numbers = np.array([None])
    # Cycles that were computed from times are often floats.
    is_whole = numbers.dtype.kind in "biu" or (numbers.dtype.kind == "f" and (numbers == np.floor(numbers)).all())
    if numbers.ndim != 1 or not is_whole:
        raise StallscopeError(f"{what}: give only whole numbers of up to 64 bits, with {wanted}", where)
    return numbers
