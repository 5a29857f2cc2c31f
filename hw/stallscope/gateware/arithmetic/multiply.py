"""Integer multiplication."""

from collections.abc import Callable, Sequence
from functools import partial

from amaranth import Cat, Const, Value

from stallscope.gateware.arguments import whole_number
from stallscope.gateware.arithmetic.unit import Stage, Terms, Unit, pair

_LIMB_BITS = 16  # The widest operand of a DSP block on both iCE40 and ECP5.


class Multiply(Unit):
    """The low `bits` bits of `a * b`, which are the same for signed and unsigned operands.

    One stage multiplies 16-bit limbs and each further one halves the rows left to add: one stage up to 16 bits, three
    up to 32 and four up to 64.

    Capacity and latency: `latency`. Rate: one input a cycle. Combinational paths: none.
    """

    def __init__(self, bits: int, *, latency: int) -> None:
        self._bits = whole_number("Multiply bits", bits, least=1)
        super().__init__(pair(bits), bits, latency=latency)

    def _stages(self) -> Sequence[Stage]:
        return product_stages(self._bits, self._bits, self._bits, lambda t: (t.a, t.b))


def product_stages(a_bits: int, b_bits: int, bits: int, factors: Callable[[Terms], tuple[Value, Value]]) -> list[Stage]:
    """The stages that leave the low `bits` bits of the product of two unsigned factors in `result`."""
    # A row is one limb of `a` times every other limb of `b`: those products do not overlap, so they need no adder.
    rows = [
        (a_start, b_start)
        for a_start in range(0, a_bits, _LIMB_BITS)
        for b_start in (0, _LIMB_BITS)
        if b_start < b_bits and a_start + b_start < bits
    ]

    def multiply_limbs(t: Terms) -> None:
        a, b = factors(t)
        for number, (a_start, first_b_start) in enumerate(rows):
            products = (
                a[a_start:][:_LIMB_BITS] * b[b_start:][:_LIMB_BITS] | Const(0, 2 * _LIMB_BITS)
                for b_start in range(first_b_start, min(b_bits, bits - a_start), 2 * _LIMB_BITS)
            )
            t[_row(number)] = (Cat(*products) | Const(0, bits))[: bits - a_start - first_b_start]

    stages: list[Stage] = [multiply_limbs]
    offsets = [a_start + b_start for a_start, b_start in rows]
    while len(offsets) > 1:
        stages.append(partial(_add_pairs, offsets))
        offsets = offsets[::2]
    return stages


def _add_pairs(offsets: list[int], t: Terms) -> None:
    """Each row holds the bits from its offset up, and offsets never fall from one row to the next."""
    for number in range(0, len(offsets), 2):
        row = t[_row(number)]
        if number + 1 < len(offsets):
            gap = offsets[number + 1] - offsets[number]
            row = (row + t[_row(number + 1)].shift_left(gap))[: len(row)]
        t[_row(number // 2)] = row


def _row(number: int) -> str:
    """The name of a row's term. All rows are finally added into the first, which is therefore the result."""
    return f"row{number}" if number else "result"
