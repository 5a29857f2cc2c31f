"""How large a design may be and what its parts may be called, checked before anything is allocated."""

import numbers
import re

from .errors import Source, StallscopeError

KERNELS = 4_096
UNITS = 1_024
"""Compute units of one kernel."""
CHANNELS = 65_536
BUFFERS = 65_536
MEMORIES = 128
"""Those that buffers name, beside the board's banks."""
DEPTH = 1 << 26
INTEGER_BITS = 4_096
WORD_BITS = 65_536
BUFFER_BYTES = 1 << 40
ARRAY_BYTES = 1 << 28
"""One on-chip array or ROM."""
UNROLLED_COPIES = 65_536
UNROLLED_STATEMENTS = 200_000
"""Statements of one kernel, after unrolling, inlining and replication."""
TOTAL_UNITS = 8_192
"""This and the other totals are over a whole design, and `totals` checks them."""
TOTAL_OPERATIONS = 2_000_000
TOTAL_ARRAY_BYTES = 1 << 30
TOTAL_CHANNEL_BYTES = 1 << 34
TOTAL_BUFFER_BYTES = 1 << 42
LOOP_HINT = 1 << 20
"""The least II or latency that a loop may ask for."""
ARRIVALS, LAST_ARRIVAL = 1 << 27, (1 << 47) - 1
"""The arrival times of one input, and the latest cycle among them."""
READY_CYCLES = 1 << 20
"""The length of an output's pattern."""
NAME_LENGTH = 100
LEAST_QUANTITY, MOST_QUANTITY = 1e-9, 1e15
"""A rate, a frequency or a time, in its own unit. Within these, no figure of a report overflows a float."""

_LONGEST_SHOWN = 120
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def checked_name(name: object, what: str, where: Source | None) -> str:
    """Names become parts of file names and Verilog identifiers, so they are held to what both allow."""
    if not isinstance(name, str) or not _NAME.fullmatch(name) or len(name) > NAME_LENGTH:
        raise StallscopeError(
            f"{_shown(name)} cannot name {what}: use a string of at most {NAME_LENGTH} ASCII letters, digits and "
            "underscores that does not start with a digit",
            where,
        )
    return name


def checked_count(number: object, what: str, least: int, most: int, where: Source | None) -> int:
    if isinstance(number, bool) or not isinstance(number, numbers.Integral):
        raise StallscopeError(f"{what} is {_shown(number)}: give a whole number from {least} to {most:,}", where)
    if not least <= int(number) <= most:
        raise StallscopeError(f"{what} is {_shown(int(number))}: give a number from {least} to {most:,}", where)
    return int(number)


def checked_quantity(number: object, what: str, where: Source | None, *, may_be_zero: bool = False) -> float:
    """A rate, a frequency or a time."""
    if isinstance(number, numbers.Real) and not isinstance(number, bool):
        size = int(number) if isinstance(number, numbers.Integral) else float(number)
        if LEAST_QUANTITY <= size <= MOST_QUANTITY or (may_be_zero and size == 0):
            return size
        if size > 0:
            wanted = f"at most {MOST_QUANTITY:g}" if size > 1 else f"at least {LEAST_QUANTITY:g}"
            raise StallscopeError(f"{what} is {_shown(number)}: give a number that is {wanted}", where)
    wanted = "a number that is 0 or more" if may_be_zero else "a number above 0"
    raise StallscopeError(f"{what} is {_shown(number)}: give {wanted}", where)


def _shown(given: object) -> str:
    """A `repr` that fits in a message, even of an array given in the wrong place."""
    if isinstance(given, int) and given.bit_length() > 256:
        return "a huge number"
    text = " ".join(line.strip() for line in repr(given).splitlines())
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
