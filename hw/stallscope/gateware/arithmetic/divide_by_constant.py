"""Integer division by a constant, as a multiplication by its reciprocal."""

from collections.abc import Sequence
from itertools import count

from amaranth import Const, Value

from stallscope.gateware.arguments import whole_number
from stallscope.gateware.arithmetic.bits import negated_if
from stallscope.gateware.arithmetic.multiply import product_stages
from stallscope.gateware.arithmetic.unit import Stage, Terms, Unit


class DivideByConstant(Unit):
    """The quotient or else the `remainder` of the operand and `divisor`, just as `Divide` gives them.

    There are three stages up to 32 bits and four up to 64, one more for a remainder, and one at either end for the
    signs.

    Capacity and latency: `latency`. Rate: one input a cycle. Combinational paths: none.
    """

    def __init__(self, bits: int, signed: bool, divisor: int, *, remainder: bool, latency: int) -> None:
        self._bits = whole_number("DivideByConstant bits", bits, least=1)
        self._signed, self._divisor, self._remainder = signed, divisor or 1, remainder
        self._reciprocal, self._places = _reciprocal(abs(self._divisor), 1 << bits - 1 if signed else (1 << bits) - 1)
        super().__init__(bits, bits, latency=latency)

    def _stages(self) -> Sequence[Stage]:
        def factors(t: Terms) -> tuple[Value, Value]:
            return t.operand, Const(self._reciprocal)

        reciprocal_bits = self._reciprocal.bit_length()
        *stages, last = product_stages(self._bits, reciprocal_bits, self._bits + reciprocal_bits, factors)

        def finish_quotient(t: Terms) -> None:
            last(t)
            t.result = t.result[self._places :] | Const(0, self._bits)

        stages += [finish_quotient, *[self._subtract_multiple] * self._remainder]
        return [self._remove_sign, *stages, self._restore_sign] if self._signed else stages

    def _remove_sign(self, t: Terms) -> None:
        t.negative = t.operand[-1] ^ (self._divisor < 0 and not self._remainder)
        t.operand = negated_if(t.operand[-1], t.operand)

    def _subtract_multiple(self, t: Terms) -> None:
        """The remainder is less than the divisor, so only that many low bits need be computed."""
        width = abs(self._divisor).bit_length()
        t.result = (t.operand[:width] - t.result[:width] * abs(self._divisor))[:width] | Const(0, self._bits)

    def _restore_sign(self, t: Terms) -> None:
        t.result = negated_if(t.negative, t.result)


def _reciprocal(divisor: int, most: int) -> tuple[int, int]:
    """The least factor and shift that divide every number up to `most`: rounding up must add less than 1 / divisor."""
    places = next(places for places in count() if -(1 << places) % divisor * most < 1 << places)
    return -(-(1 << places) // divisor), places
