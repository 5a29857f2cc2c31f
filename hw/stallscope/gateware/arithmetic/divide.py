"""Integer division."""

from collections.abc import Sequence
from functools import partial

from amaranth import Cat, Mux
from amaranth.lib import data

from stallscope.gateware.arguments import whole_number
from stallscope.gateware.arithmetic.bits import negated_if
from stallscope.gateware.arithmetic.unit import Stage, Terms, Unit, pair


class Divide(Unit):
    """The `quotient` and `remainder` of `a / b`, truncated toward zero as in C.

    The most negative number divided by -1 wraps to itself, and a zero divisor acts as 1. There are `bits` + 2 stages,
    one for each bit of the quotient and one at either end for the signs.

    Capacity and latency: `latency`. Rate: one input a cycle. Combinational paths: none.
    """

    def __init__(self, bits: int, signed: bool, *, latency: int) -> None:
        self._bits = whole_number("Divide bits", bits, least=1)
        self._signed = signed
        super().__init__(pair(bits), data.StructLayout({"quotient": bits, "remainder": bits}), latency=latency)

    def _stages(self) -> Sequence[Stage]:
        steps = [partial(self._subtract, width) for width in range(1, self._bits + 1)]
        return [self._remove_signs, *steps, self._restore_signs]

    def _remove_signs(self, t: Terms) -> None:
        dividend, divisor = t.a, t.b
        if self._signed:
            t.remainder_negative, t.quotient_negative = t.a[-1], t.a[-1] ^ t.b[-1]
            dividend, divisor = negated_if(t.a[-1], t.a), negated_if(t.b[-1], t.b)
        t.digits = dividend
        t.divisor = divisor | ~t.b.any()

    def _subtract(self, width: int, t: Terms) -> None:
        """One step of long division. The dividend leaves `digits` at the top as the quotient enters at the bottom.

        Only `width` bits have been brought down so far, so the subtraction need not be wider.
        """
        trial = Cat(t.digits[-1], t.remainder) if width > 1 else t.digits[-1]
        t.difference = trial - t.divisor[:width]
        fits = ~t.difference[-1]
        if width < self._bits:
            fits &= ~t.divisor[width:].any()
        t.remainder = Mux(fits, t.difference[:width], trial)
        t.digits = Cat(fits, t.digits)[: self._bits]

    def _restore_signs(self, t: Terms) -> None:
        if self._signed:
            t.result = Cat(negated_if(t.quotient_negative, t.digits), negated_if(t.remainder_negative, t.remainder))
        else:
            t.result = Cat(t.digits, t.remainder)
