"""Turns a link's or bank's physical figures into cycles."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from stallscope.design.compiler import Compiler
from stallscope.design.errors import StallscopeError
from stallscope.design.resources import Banks, Channel

from .operators import LINE_BYTES, line_bytes

# Keeps credit counters within 32 bits. A rate that needs more digits moves by less than one part in 10^9.
_LARGEST_DENOMINATOR = 1 << 30
# A bank's figures are known to a percent at best. Rounding them keeps its counter narrow and its pattern short.
_BANK_TOLERANCE = Fraction(1, 400)


def exact(number: float) -> Fraction:
    """The decimal that the user wrote, rather than its nearest binary fraction."""
    return Fraction(str(number))


def words_per_cycle(gbit_per_s: Fraction, word_bits: int, clock_mhz: float) -> Fraction:
    """The rate as an exact fraction, at most 1."""
    rate = gbit_per_s * 1000 / word_bits / exact(clock_mhz)
    rate = min(rate, Fraction(1)).limit_denominator(_LARGEST_DENOMINATOR)
    return max(rate, Fraction(1, _LARGEST_DENOMINATOR))


def link_rate(channel: Channel, clock_mhz: float) -> Fraction:
    link = channel.link
    if link is None or link.gbit_per_s is None:
        return Fraction(1)
    return words_per_cycle(exact(link.gbit_per_s), wire_bits(channel), clock_mhz)


def check_keeps_up(port: Channel, clock_mhz: float) -> None:
    """Any other link is held to a word a cycle. A source that cannot wait is not, so its losses would go uncounted."""
    if not (port.link and port.link.lossy and port.link.gbit_per_s):
        return
    bits, clock = wire_bits(port), exact(clock_mhz)
    # A rate that was computed as a float may lie a rounding above the one that was meant.
    mbit_per_s = 1000 * exact(port.link.gbit_per_s) * (1 - Fraction(1, _LARGEST_DENOMINATOR))
    if mbit_per_s > bits * clock:
        raise StallscopeError(
            f"lossy input '{port.name}' gets {port.link.gbit_per_s:g} Gbit/s, but a word of {bits:,} bits in each "
            f"cycle at {clock_mhz:.10g} MHz carries only {bits * clock_mhz / 1000:.10g}: give it words of at least "
            f"{math.ceil(mbit_per_s / clock):,} bits, a clock of at least "
            f"{math.ceil(1000 * mbit_per_s / bits) / 1000:.10g} MHz, or a lower rate",
            port.where,
        )


def wire_bits(channel: Channel) -> int:
    """Those of one word on a link, with its padding."""
    wire_word = (channel.link and channel.link.pad_to_bits) or 1
    return -(-channel.type.bits // wire_word) * wire_word


def link_latency(channel: Channel, clock_mhz: float) -> int:
    return math.ceil(exact(channel.link.latency_ns) * exact(clock_mhz) / 1000) if channel.link else 0


def words_in_flight(rate: Fraction, latency: int) -> int:
    """What a link holds beyond its depth: just enough to sustain its rate across its latency."""
    return math.ceil(rate * latency)


def full_credit(rate: Fraction) -> int:
    """The credit at reset and its cap. With rate p/q a word costs q, and a cap of q would lose the remainders."""
    return rate.denominator + rate.numerator - 1


@dataclass(frozen=True)
class BankTiming:
    rate: Fraction
    """In words a cycle. Interleaved banks move more than one."""
    switch_cycles: dict[int, Fraction]
    """By a site's `stream_bytes`: the time that its request takes on top of `rate`, among another stream's."""
    row_cycles: Fraction = Fraction(0)
    """The same for a request that lies `row_reach` bytes or more from the site's last. The larger of the two counts."""
    row_reach: int = 0
    queue_cycles: int = 0
    """If any, it takes all the requests of a cycle at once, while it is less than so many cycles behind."""
    interleaved: int = 1
    """How many of the board's banks it stands for."""

    @property
    def word_cycles(self) -> Fraction:
        """What one of those takes for a word of a stream."""
        return self.interleaved / self.rate


def bank_timing(banks: Banks, clock_mhz: float, widest: int, compiler: Compiler, interleaved: int = 1) -> BankTiming:
    """For sites of up to `widest` bytes, and so many `interleaved` banks."""
    widths, has_rate = [1 << power for power in range(widest.bit_length())], banks.gbyte_per_s is not None
    word_ns = LINE_BYTES / exact(banks.gbyte_per_s) if banks.gbyte_per_s else Fraction(0)
    row_ns = exact(compiler.row_ns if banks.row_ns is None else banks.row_ns) if compiler.dram_row_bytes else 0
    collision_ns = exact(compiler.interleaved_switch_ns) if interleaved > 1 else 0

    def switched_ns(width: int) -> Fraction:
        gathered = min(line_bytes(width) // width, compiler.most_gathered)
        return word_ns + has_rate * (exact(banks.switch_ns) + exact(banks.gather_ns) * (gathered - 1) + collision_ns)

    times = [word_ns, row_ns + collision_ns if row_ns else word_ns, *map(switched_ns, widths)]
    # The memory has a clock of its own, so a slow design hides these costs within its one word a cycle.
    cycles = _rounded_alike([max(Fraction(1), ns * exact(clock_mhz) / 1000) for ns in times])
    steady, far, *switched = (each / interleaved for each in cycles)
    switches = {
        width: line_bytes(width) // LINE_BYTES * (cost - steady) for width, cost in zip(widths, switched, strict=True)
    }
    reach = compiler.dram_row_bytes * interleaved if far > steady else 0
    return BankTiming(
        1 / steady, switches, max(far - steady, Fraction(0)), reach, compiler.bank_queue_cycles, interleaved
    )


def _rounded_alike(numbers: Sequence[Fraction]) -> list[Fraction]:
    """The numbers, each at least 1, over the least denominator that keeps them all within the tolerance."""
    roundings = ([Fraction(round(number * parts), parts) for number in numbers] for parts in itertools.count(1))
    return next(
        rounded
        for rounded in roundings
        if all(abs(near - number) <= _BANK_TOLERANCE * number for near, number in zip(rounded, numbers, strict=True))
    )
