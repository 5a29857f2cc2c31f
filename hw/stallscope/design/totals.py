"""Adds up what the parts of a design need, and refuses the part that takes a total past its limit."""

from collections import Counter
from dataclasses import dataclass

from . import limits
from .errors import Source, StallscopeError
from .network import Kernel
from .resources import Array, Channel
from .statements import Load, Loop, Statement, Store, inputs_of, walk
from .types import Type, byte_size
from .values import Value, reachable


@dataclass(frozen=True)
class Totals:
    """The needs of one part, or of several together."""

    kernels: int = 0
    units: int = 0
    operations: int = 0
    array_bytes: int = 0
    channels: int = 0
    channel_bytes: int = 0
    buffers: int = 0
    buffer_bytes: int = 0

    def plus(self, part: "Totals", where: Source | None) -> "Totals":
        """The sum. Raises `StallscopeError` at `where`, the line of `part`, if it is past a limit."""
        total = Totals(**{name: count + getattr(part, name) for name, count in vars(self).items()})
        for count, most, what, remedy in (
            (total.kernels, limits.KERNELS, "kernels", "use fewer"),
            (total.units, limits.TOTAL_UNITS, "compute units", "use fewer"),
            (total.operations, limits.TOTAL_OPERATIONS, "operations in all compute units", "unroll or replicate less"),
            (
                total.array_bytes,
                limits.TOTAL_ARRAY_BYTES,
                "bytes in the on-chip arrays and ROMs of all compute units",
                "use fewer units, or keep the data in a buffer",
            ),
            (total.channels, limits.CHANNELS, "channels", "use fewer"),
            (total.channel_bytes, limits.TOTAL_CHANNEL_BYTES, "bytes in all channels", "use less depth or latency"),
            (total.buffers, limits.BUFFERS, "buffers", "use fewer"),
            (total.buffer_bytes, limits.TOTAL_BUFFER_BYTES, "bytes in all buffers", "make them smaller"),
        ):
            if count > most:
                problem = f"a design has at most {most:,} {what}, and this makes {count:,}"
                raise StallscopeError(f"{problem}: {remedy}", where)
        return total


def of_units(body: tuple[Statement, ...], count: int = 1) -> Totals:
    """The needs of `count` compute units that each run `body`."""
    statements = list(walk(body))
    values = reachable(value for statement in statements for value in _values_used_by(statement))
    operations = len(statements) + sum(1 for value in values if value.operands)
    memories = {statement.memory for statement in statements if isinstance(statement, Load | Store)}
    array_bytes = sum(memory.count * byte_size(memory.type) for memory in memories if isinstance(memory, Array))
    return Totals(units=count, operations=count * operations, array_bytes=count * array_bytes)


def _values_used_by(statement: Statement) -> tuple[Value, ...]:
    if not isinstance(statement, Loop):
        return inputs_of(statement)
    carried = (value for carry in statement.carries for value in (carry.initial, carry.next))
    return statement.enter, statement.again, *carried


def of_kernel(kernel: Kernel) -> Totals:
    total = Totals(kernels=1)
    for body, count in Counter(kernel.units).items():
        total = total.plus(of_units(body, count), kernel.where)
    return total


def of_channels(channel: Channel, count: int, clock_mhz: float) -> Totals:
    """The needs of `count` channels like this one. A link holds at most one word for each cycle of its latency."""
    in_flight = int(channel.link.latency_ns * clock_mhz / 1000) if channel.link else 0
    return Totals(channels=count, channel_bytes=count * (channel.depth + in_flight) * byte_size(channel.type))


def of_buffer(element: Type, count: int) -> Totals:
    return Totals(buffers=1, buffer_bytes=count * byte_size(element))
