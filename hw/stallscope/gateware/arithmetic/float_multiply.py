"""Single-precision multiplication."""

from collections.abc import Sequence

from amaranth import Cat, Const, Mux, Value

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
from stallscope.gateware.logic import is_below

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
    t.a_special, t.b_special = a.is_special, b.is_special
    a_low, a_high = t.a_significand[:_HALF], t.a_significand[_HALF:]
    b_low, b_high = t.b_significand[:_HALF], t.b_significand[_HALF:]
    t.outer = Cat(a_low * b_low, a_high * b_high)
    t.low_high, t.high_low = a_low * b_high, a_high * b_low

    # Operands often come late in this cycle, straight from a channel. So it only looks at each byte of the fractions.
    for name in "ab":
        fraction = Cat(t[f"{name}_significand"][:-1], 0)
        parts = [fraction.word_select(n, 8) for n in range(3)]
        t[f"{name}_used"] = Cat(part.any() for part in parts)
        t[f"{name}_counts"] = Cat(leading_zeros(part)[:3] for part in parts)
    t.exponents = a.exponent + b.exponent - BIAS
    t.exponents_if_tiny = a.exponent + b.exponent - (BIAS - 1)


def _sum_and_plan_shift(t: Terms) -> None:
    # The product has the leading zeros of its subnormal operand, or one more. With two subnormals it rounds to zero.
    a_normal, b_normal = t.a_significand[-1], t.b_significand[-1]
    t.zeros = Mux(a_normal, Mux(b_normal, 0, _zeros(t.b_used, t.b_counts)), _zeros(t.a_used, t.a_counts))
    # How far the product can move left before its top bit is at the least normal exponent.
    t.headroom = Mux(a_normal & b_normal, t.exponents, t.exponents_if_tiny)

    t.a_nan, t.b_nan = t.a_special & t.a_used.any(), t.b_special & t.b_used.any()
    t.special = t.a_special | t.b_special
    t.invalid = t.special & (~a_normal & ~t.a_used.any() | ~b_normal & ~t.b_used.any())
    t.nan = t.a_nan | t.b_nan | t.invalid
    t.sign = Mux(t.a_nan, t.a_sign, Mux(t.b_nan, t.b_sign, (t.a_sign ^ t.b_sign) | t.invalid))
    t.special_fraction = Mux(t.a_nan, t.a_significand[:-1], Mux(t.b_nan, t.b_significand[:-1], 0))

    upper = t.outer[_HALF:] + t.low_high + t.high_low
    t.product = Cat(t.outer[:_HALF], upper)[: 2 * SIGNIFICAND_BITS]

    # Normalizing moves left and underflow moves right. Counted from the furthest left, one right shift does both.
    t.spare = t.headroom - t.zeros
    underflows = t.spare[-1]
    vanishes = t.headroom[-1] & is_below(
        t.headroom[:-1], (SIGNIFICAND_BITS - _LONGEST_SHIFT) % 2 ** (len(t.headroom) - 1)
    )
    underflow_shift = Mux(vanishes, _LONGEST_SHIFT, SIGNIFICAND_BITS - t.headroom)
    t.shift = Mux(underflows, underflow_shift, SIGNIFICAND_BITS - t.zeros)[: _LONGEST_SHIFT.bit_length()]
    t.headroom = Mux(underflows, 0, t.spare[:9])


def _zeros(used: Value, counts: Value) -> Value:
    """The leading zeros of three bytes, from those of each and whether it holds a one."""
    low, middle, high = (Cat(counts.word_select(n, 3), Const(2 - n, 2)) for n in range(3))
    return Mux(used[2], high, Mux(used[1], middle, low))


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
