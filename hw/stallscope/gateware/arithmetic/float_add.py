"""Single-precision addition and subtraction."""

from collections.abc import Sequence

from amaranth import Cat, Const, Mux

from stallscope.gateware.arithmetic.binary32 import SIGNIFICAND_BITS, Float, round_and_pack
from stallscope.gateware.arithmetic.bits import leading_zeros, shifted_out
from stallscope.gateware.arithmetic.unit import Stage, Terms, Unit, pair

# Guard, round and sticky: enough, since a difference that loses more than one leading bit is exact.
_EXTRA_BITS = 3
_SUM_BITS = SIGNIFICAND_BITS + _EXTRA_BITS + 1
_SHIFT_BITS = _SUM_BITS.bit_length()


class FloatAdd(Unit):
    """`a + b`, or `a - b` with `subtract`, in IEEE 754 binary32: nearest even, with subnormals.

    A NaN operand is returned with its quiet bit set and its sign unchanged, `a` before `b`. An invalid operation gives
    0xFFC00000. There are six stages.

    Capacity and latency: `latency`. Rate: one input a cycle. Combinational paths: none.
    """

    def __init__(self, subtract: bool = False, *, latency: int) -> None:
        self._subtracts = subtract
        super().__init__(pair(32), 32, latency=latency)

    def _stages(self) -> Sequence[Stage]:
        return [self._order, _align, _add, _count_zeros, _normalize, round_and_pack]

    def _order(self, t: Terms) -> None:
        """Puts the larger magnitude first. An infinity or the NaN to return is larger, and has nothing added to it."""
        a, b = Float(t.a), Float(t.b)
        t.a_nan, t.b_nan = a.is_nan, b.is_nan
        t.a_scale, t.b_scale = a.scale, b.scale
        t.b_sign = b.sign ^ ~t.b_nan if self._subtracts else b.sign
        t.opposed = a.sign ^ t.b_sign
        t.swap = (b.magnitude > a.magnitude) & ~t.a_nan

        t.larger = Mux(t.swap, b.significand, a.significand)
        t.smaller = Mux(t.swap, a.significand, b.significand)
        t.scale = Mux(t.swap, t.b_scale, t.a_scale)
        t.distance = Mux(t.swap, t.b_scale - t.a_scale, t.a_scale - t.b_scale)[:8]

        t.special = a.is_special | b.is_special
        t.invalid = a.is_special & b.is_special & t.opposed & ~t.a_nan & ~t.b_nan
        t.nan = t.a_nan | t.b_nan | t.invalid
        t.sign = Mux(t.swap, t.b_sign, a.sign) | t.invalid


def _align(t: Terms) -> None:
    t.extended = Cat(Const(0, _EXTRA_BITS), t.smaller)
    t.shift = t.distance[:_SHIFT_BITS]
    # So far below, an operand is under a quarter of the last place and cannot change the rounded result.
    negligible = t.distance[_SHIFT_BITS:].any() | t.special
    t.aligned = Mux(negligible, 0, (t.extended >> t.shift) | shifted_out(t.extended, t.shift))


def _add(t: Terms) -> None:
    addend = t.aligned ^ t.opposed.replicate(_SUM_BITS - 1)
    # One carry chain for both signs: the extra lowest bit carries in the one of a two's complement.
    total = Cat(1, Const(0, _EXTRA_BITS), t.larger, 0) + Cat(t.opposed, addend, t.opposed)
    t.total = total[1 : _SUM_BITS + 1]
    # A marker at the place of the least normal exponent stops the count of zeros, and leaves a subnormal unnormalized.
    t.marked = t.total | (Const(1 << _SUM_BITS - 1) >> t.scale)


def _count_zeros(t: Terms) -> None:
    t.shift = leading_zeros(t.marked)
    cancelled = t.opposed & ~t.total.any()
    t.sign = t.sign & ~cancelled


def _normalize(t: Terms) -> None:
    t.significand = (t.total << t.shift)[:_SUM_BITS]
    t.exponent = (t.scale + 1 - t.shift)[:8]
