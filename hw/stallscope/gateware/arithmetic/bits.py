"""Bit-level building blocks. Each uses its argument several times, so pass a signal rather than an expression."""

from amaranth import Const, Mux, Value


def leading_zeros(value: Value) -> Value:
    """Counts in a tree of logarithmic depth. Zero counts like one, as no shift can normalize it."""
    if len(value) == 1:
        return Const(0)
    if len(value) == 2:
        return ~value[1]
    # With a power of two on top, adding its length to the count of the rest is setting one bit.
    upper_bits = 1 << (len(value) - 1).bit_length() - 1
    upper, lower = value[-upper_bits:], value[:-upper_bits]
    return Mux(upper.any(), leading_zeros(upper), leading_zeros(lower) | upper_bits)


def shifted_out(value: Value, distance: Value) -> Value:
    """Whether `value >> distance` loses a one: the sticky bit of rounding."""
    kept = (Const(-1, len(value)) << distance)[: len(value)]
    return (value & ~kept).any()


def negated_if(condition: Value, value: Value) -> Value:
    """Two's complement negation at the width of `value`."""
    return Mux(condition, (-value)[: len(value)], value)
