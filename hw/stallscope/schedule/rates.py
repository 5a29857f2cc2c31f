"""Turns a link's or bank's physical figures into cycles."""

import math
from fractions import Fraction

from stallscope.design.resources import Channel

# Keeps credit counters within 32 bits. A rate that needs more digits moves by less than one part in 10^9.
_LARGEST_DENOMINATOR = 1 << 30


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
    wire_word = link.pad_to_bits or 1
    wire_bits = -(-channel.type.bits // wire_word) * wire_word
    return words_per_cycle(exact(link.gbit_per_s), wire_bits, clock_mhz)


def link_latency(channel: Channel, clock_mhz: float) -> int:
    return math.ceil(exact(channel.link.latency_ns) * exact(clock_mhz) / 1000) if channel.link else 0


def words_in_flight(rate: Fraction, latency: int) -> int:
    """What a link holds beyond its depth: just enough to sustain its rate across its latency."""
    return math.ceil(rate * latency)


def full_credit(rate: Fraction) -> int:
    """The credit at reset and its cap. With rate p/q a word costs q, and a cap of q would lose the remainders."""
    return rate.denominator + rate.numerator - 1
