"""Single-precision multiplication."""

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

_HALF = SIGNIFICAND_BITS // 2
_LONGEST_SHIFT = 63  # Beyond the product's width, so that only the sticky bit is left.


class FloatMultiply(Unit):
    """`a * b` in IEEE 754 binary32: nearest even, with subnormals.

    A NaN operand is returned with its quiet bit set, `a` before `b`. An invalid operation gives 0xFFC00000. There are
    five stages.

    Capacity and latency: `latency`. Rate: one input a cycle. Combinational paths: none.
    """

    def __init__(self, *, latency: int) -> None:
        super().__init__(pair(32), 32, latency=latency)

    def _stages(self) -> Sequence[Stage]:
        return [_multiply_halves, _sum_and_plan_shift, _shift, _normalize, round_and_pack]


def _multiply_halves(t: Terms) -> None:
    """Four products that each fit a DSP block, and meanwhile the operands' exponents and classes."""
    a, b = Float(t.a), Float(t.b)
    t.a_significand, t.b_significand = a.significand, b.significand
    t.a_sign, t.b_sign = a.sign, b.sign
    t.a_nan, t.b_nan = a.is_nan, b.is_nan
    a_low, a_high = t.a_significand[:_HALF], t.a_significand[_HALF:]
    b_low, b_high = t.b_significand[:_HALF], t.b_significand[_HALF:]
    t.outer = Cat(a_low * b_low, a_high * b_high)
    t.low_high, t.high_low = a_low * b_high, a_high * b_low

    # The product has the leading zeros of its subnormal operand, or one more. With two subnormals it rounds to zero.
    # Counting in both before choosing makes the shorter path.
    t.a_zeros, t.b_zeros = (leading_zeros(Cat(each[:-1], 0)) for each in (t.a_significand, t.b_significand))
    t.zeros = Mux(a.is_tiny, t.a_zeros, Mux(b.is_tiny, t.b_zeros, 0))
    # How far the product can move left before its top bit is at the least normal exponent.
    t.headroom = a.scale + b.scale - BIAS

    t.special = a.is_special | b.is_special
    t.invalid = t.special & (a.is_zero | b.is_zero)


def _sum_and_plan_shift(t: Terms) -> None:
    # The NaN is not chosen in the first stage: operands often come late in that cycle, straight from a channel.
    t.nan = t.a_nan | t.b_nan | t.invalid
    t.sign = Mux(t.a_nan, t.a_sign, Mux(t.b_nan, t.b_sign, (t.a_sign ^ t.b_sign) | t.invalid))
    t.special_fraction = Mux(t.a_nan, t.a_significand[:-1], Mux(t.b_nan, t.b_significand[:-1], 0))

    upper = t.outer[_HALF:] + t.low_high + t.high_low
    t.product = Cat(t.outer[:_HALF], upper)[: 2 * SIGNIFICAND_BITS]

    # Normalizing moves left and underflow moves right. Counted from the furthest left, one right shift does both.
    t.spare = t.headroom - t.zeros
    underflows = t.spare[-1]
    vanishes = t.headroom < SIGNIFICAND_BITS - _LONGEST_SHIFT
    underflow_shift = Mux(vanishes, _LONGEST_SHIFT, SIGNIFICAND_BITS - t.headroom)
    t.shift = Mux(underflows, underflow_shift, SIGNIFICAND_BITS - t.zeros)[: _LONGEST_SHIFT.bit_length()]
    t.headroom = Mux(underflows, 0, t.spare[:9])


def _shift(t: Terms) -> None:
    t.extended = Cat(Const(0, LEAST_ROUNDING_BITS - SIGNIFICAND_BITS), t.product)
    t.window = Cat(shifted_out(t.extended, t.shift), (t.extended >> t.shift)[:LEAST_ROUNDING_BITS])


def _normalize(t: Terms) -> None:
    """Removes the one leading zero that the operands did not predict."""
    t.once_more = ~t.window[-1] & t.headroom.any()
    finite = Mux(t.once_more, Cat(0, t.window[:-1]), t.window)
    special = Cat(Const(0, len(t.window) - SIGNIFICAND_BITS), t.special_fraction, 1)
    t.significand = Mux(t.special, special, finite)
    t.exponent = Mux(t.special, SPECIAL_EXPONENT, Mux(t.once_more, t.headroom, t.headroom + 1))[:9]
