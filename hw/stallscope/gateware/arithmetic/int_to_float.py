"""Conversion from an integer to single precision."""

from collections.abc import Sequence

from amaranth import Cat, Const

from stallscope.gateware.arguments import whole_number
from stallscope.gateware.arithmetic.binary32 import BIAS, LEAST_ROUNDING_BITS, round_and_pack
from stallscope.gateware.arithmetic.bits import leading_zeros, negated_if
from stallscope.gateware.arithmetic.unit import Stage, Terms, Unit


class IntToFloat(Unit):
    """The IEEE 754 binary32 nearest to an integer of any width, ties to even. Overflow gives infinity.

    There are four stages.

    Capacity and latency: `latency`. Rate: one input a cycle. Combinational paths: none.
    """

    def __init__(self, bits: int, signed: bool, *, latency: int) -> None:
        self._bits = whole_number("IntToFloat bits", bits, least=1)
        self._signed = signed
        super().__init__(bits, 32, latency=latency)

    def _stages(self) -> Sequence[Stage]:
        return [self._split_sign, self._count_zeros, self._normalize, round_and_pack]

    def _split_sign(self, t: Terms) -> None:
        t.sign = t.operand[-1] if self._signed else 0
        t.magnitude = negated_if(t.sign, t.operand) if self._signed else t.operand

    def _count_zeros(self, t: Terms) -> None:
        t.shift = leading_zeros(t.magnitude)

    def _normalize(self, t: Terms) -> None:
        t.significand = (t.magnitude << t.shift)[: self._bits]
        if self._bits < LEAST_ROUNDING_BITS:
            t.significand = Cat(Const(0, LEAST_ROUNDING_BITS - self._bits), t.significand)
        largest_exponent = BIAS + self._bits - 1
        t.exponent = (largest_exponent - t.shift)[: max(largest_exponent.bit_length(), 8)]
        t.nan = 0
