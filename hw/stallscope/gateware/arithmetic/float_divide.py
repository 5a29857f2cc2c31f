"""Single-precision division."""

from collections.abc import Sequence

from amaranth import Cat, Const, Mux

from stallscope.gateware.arithmetic.binary32 import (
    BIAS,
    LEAST_ROUNDING_BITS,
    SIGNIFICAND_BITS,
    SPECIAL_EXPONENT,
    Float,
    round_and_pack,
)
from stallscope.gateware.arithmetic.bits import leading_zeros, shifted_out
from stallscope.gateware.arithmetic.unit import Stage, Terms, Unit, pair

# The quotient of two normalized significands may start with a zero, and the remainder makes the sticky bit.
_QUOTIENT_BITS = LEAST_ROUNDING_BITS
_LONGEST_SHIFT = 31  # Beyond the quotient's width, so that only the sticky bit is left.


class FloatDivide(Unit):
    """`a / b` in IEEE 754 binary32: nearest even, with subnormals.

    A NaN operand is returned with its quiet bit set, `a` before `b`. An invalid operation gives 0xFFC00000. There are
    17 stages, of which 13 find two bits of the quotient each.

    Capacity and latency: `latency`. Rate: one input a cycle. Combinational paths: none.
    """

    def __init__(self, *, latency: int) -> None:
        super().__init__(pair(32), 32, latency=latency)

    def _stages(self) -> Sequence[Stage]:
        middle = [_subtract_twice] * (_QUOTIENT_BITS // 2 - 2)
        return [_classify, _normalize, _subtract_first, *middle, _subtract_last, _align, round_and_pack]


def _classify(t: Terms) -> None:
    a, b = Float(t.a), Float(t.b)
    t.a_significand, t.b_significand = a.significand, b.significand
    t.a_zeros, t.b_zeros = leading_zeros(t.a_significand), leading_zeros(t.b_significand)
    t.exponent = a.scale - b.scale + BIAS

    t.a_nan, t.b_nan = a.is_nan, b.is_nan
    t.invalid = (a.is_special & b.is_special) | (a.is_zero & b.is_zero)
    t.nan = t.a_nan | t.b_nan | t.invalid
    t.sign = Mux(t.a_nan, a.sign, Mux(t.b_nan, b.sign, (a.sign ^ b.sign) | t.invalid))
    t.special = t.nan | a.is_special | b.is_zero
    t.vanishes = a.is_zero | b.is_special
    t.special_fraction = Mux(t.a_nan, a.fraction, Mux(t.b_nan, b.fraction, 0))


def _normalize(t: Terms) -> None:
    """A special result needs no divisor, so its fraction travels in those registers."""
    t.remainder = Cat((t.a_significand << t.a_zeros)[:SIGNIFICAND_BITS], 0)
    t.divisor = Mux(t.special, t.special_fraction, (t.b_significand << t.b_zeros)[:SIGNIFICAND_BITS])
    t.exponent = (t.exponent - t.a_zeros + t.b_zeros)[:10].as_signed()


def _subtract(t: Terms, *, first: bool = False) -> None:
    """One step of long division."""
    t.difference = t.remainder - t.divisor
    fits = ~t.difference[-1]
    t.remainder = Cat(0, Mux(fits, t.difference, t.remainder)[:SIGNIFICAND_BITS])
    t.quotient = fits if first else Cat(fits, t.quotient)


def _subtract_first(t: Terms) -> None:
    _subtract(t, first=True)
    _subtract(t)


def _subtract_twice(t: Terms) -> None:
    _subtract(t)
    _subtract(t)


def _subtract_last(t: Terms) -> None:
    """Normalizing moves left by one and underflow moves right. Counted from the left, one right shift does both."""
    _subtract_twice(t)
    leads = t.quotient[-1]
    underflow_shift = Mux(t.exponent < 2 - _LONGEST_SHIFT, _LONGEST_SHIFT, 2 - t.exponent)
    t.shift = Mux(t.exponent >= 2, leads, underflow_shift)[: _LONGEST_SHIFT.bit_length()]
    t.exponent = (t.exponent - ~leads)[:9]


def _align(t: Terms) -> None:
    t.extended = Cat(0, t.quotient)
    sticky = t.remainder.any() | shifted_out(t.extended, t.shift)
    finite = Mux(t.vanishes, 0, Cat(sticky, (t.extended >> t.shift)[:_QUOTIENT_BITS]))
    special = Cat(Const(0, len(finite) - SIGNIFICAND_BITS), t.divisor[:-1], 1)
    t.significand = Mux(t.special, special, finite)
    t.exponent = Mux(t.special, SPECIAL_EXPONENT, t.exponent)
