"""The single-precision square root."""

from collections.abc import Sequence

from amaranth import Cat, Const, Mux

from stallscope.gateware.arithmetic.binary32 import BIAS, SIGNIFICAND_BITS, SPECIAL_EXPONENT, Float, round_and_pack
from stallscope.gateware.arithmetic.bits import leading_zeros
from stallscope.gateware.arithmetic.unit import Stage, Terms, Unit

_ROOT_BITS = SIGNIFICAND_BITS + 1  # The remainder makes the sticky bit.


class FloatSquareRoot(Unit):
    """The square root in IEEE 754 binary32: nearest even, with subnormals.

    A NaN is returned with its quiet bit set, -0 stays, and any other negative number gives 0xFFC00000. There are 16
    stages, of which 12 find two bits of the root each.

    Capacity and latency: `latency`. Rate: one input a cycle. Combinational paths: none.
    """

    def __init__(self, *, latency: int) -> None:
        super().__init__(32, 32, latency=latency)

    def _stages(self) -> Sequence[Stage]:
        return [_classify, _normalize, _first_bit, *[_two_bits] * (_ROOT_BITS // 2), _finish]


def _classify(t: Terms) -> None:
    x = Float(t.operand)
    t.significand = x.significand
    t.zeros = leading_zeros(t.significand)
    t.scale = x.scale
    t.sign, t.vanishes = x.sign, x.is_zero
    t.nan = x.is_nan | (x.sign & ~x.is_zero)
    t.special = t.nan | x.is_special
    t.significand = Mux(x.sign & ~x.is_nan, 0, t.significand)


def _normalize(t: Terms) -> None:
    t.significand = (t.significand << t.zeros)[:SIGNIFICAND_BITS]
    t.doubled_exponent = (t.scale + BIAS - t.zeros)[:9]


def _first_bit(t: Terms) -> None:
    """An odd exponent gives its last factor of two to the radicand, which then lies from 1 to just below 4."""
    t.digits = Mux(t.doubled_exponent[0], Cat(0, t.significand), t.significand)
    t.exponent = Mux(t.special, SPECIAL_EXPONENT, t.doubled_exponent[1:])
    t.remainder = (t.digits[-2:] - 1)[:2]
    t.digits = Cat(0, t.digits[:-2])
    t.root = Const(1)
    t.special_fraction = t.significand[:-1]


def _next_bit(t: Terms) -> None:
    """Brings down two digits, and sets the root's next bit if the square still fits."""
    bit = len(t.root)
    trial = Cat(t.digits[-2:] if 2 * bit <= SIGNIFICAND_BITS else Const(0, 2), t.remainder)
    t.difference = trial - Cat(Const(1, 2), t.root)
    fits = ~t.difference[-1]
    t.remainder = Mux(fits, t.difference, trial)[: bit + 2]
    t.root = Cat(fits, t.root)
    if 2 * bit < SIGNIFICAND_BITS:
        t.digits = t.digits[:-2]


def _two_bits(t: Terms) -> None:
    _next_bit(t)
    _next_bit(t)


def _finish(t: Terms) -> None:
    finite = Mux(t.vanishes, 0, Cat(t.remainder.any(), t.root))
    t.significand = Mux(t.special, Cat(Const(0, 2), t.special_fraction, 1), finite)
    round_and_pack(t)
