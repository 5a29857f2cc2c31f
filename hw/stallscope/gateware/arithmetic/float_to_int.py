"""Conversion from single precision to an integer."""

from collections.abc import Sequence

from amaranth import Cat, Const, Mux

from stallscope.gateware.arguments import whole_number
from stallscope.gateware.arithmetic.binary32 import BIAS, FRACTION_BITS, SPECIAL_EXPONENT, Float
from stallscope.gateware.arithmetic.bits import negated_if
from stallscope.gateware.arithmetic.unit import Stage, Terms, Unit


class FloatToInt(Unit):
    """An IEEE 754 binary32 as an integer of any width: truncated toward zero, saturated, and 0 for NaN.

    There are three stages.

    Capacity and latency: `latency`. Rate: one input a cycle. Combinational paths: none.
    """

    def __init__(self, bits: int, signed: bool, *, latency: int) -> None:
        self._bits = whole_number("FloatToInt bits", bits, least=1)
        self._signed = signed
        super().__init__(32, bits, latency=latency)

    def _stages(self) -> Sequence[Stage]:
        return [self._classify, self._shift, self._apply_sign]

    def _classify(self, t: Terms) -> None:
        number = Float(t.operand)
        # The most negative integer counts as saturated too, which gives the same result.
        least_saturating = min(BIAS + self._bits - bool(self._signed), SPECIAL_EXPONENT)
        t.saturates = number.exponent >= least_saturating
        t.vanishes = (number.exponent < BIAS) | number.is_nan | (0 if self._signed else number.sign)
        t.shift = (number.exponent - BIAS)[: (least_saturating - BIAS - 1).bit_length() or 1]
        t.sign, t.fraction = number.sign, number.fraction

    def _shift(self, t: Terms) -> None:
        t.magnitude = (Cat(t.fraction, 1, Const(0, self._bits)) << t.shift)[FRACTION_BITS : FRACTION_BITS + self._bits]

    def _apply_sign(self, t: Terms) -> None:
        if self._signed:
            most_negative = 1 << self._bits - 1
            in_range = Mux(t.saturates, Mux(t.sign, most_negative, most_negative - 1), negated_if(t.sign, t.magnitude))
        else:
            in_range = Mux(t.saturates, (1 << self._bits) - 1, t.magnitude)
        t.result = Mux(t.vanishes, 0, in_range)
