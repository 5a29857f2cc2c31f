"""Single-precision comparison."""

from collections.abc import Sequence

from amaranth import Cat, Mux
from amaranth.lib import data

from stallscope.gateware.arithmetic.binary32 import Float
from stallscope.gateware.arithmetic.unit import Stage, Terms, Unit, pair


class FloatCompare(Unit):
    """`less` is `a < b` and `equal` is `a == b`, in IEEE 754 binary32.

    Both are false if either operand is NaN, and -0 equals +0. There is one stage.

    Capacity and latency: `latency`. Rate: one input a cycle. Combinational paths: none.
    """

    def __init__(self, *, latency: int) -> None:
        super().__init__(pair(32), data.StructLayout({"less": 1, "equal": 1}), latency=latency)

    def _stages(self) -> Sequence[Stage]:
        return [_compare]


def _compare(t: Terms) -> None:
    a, b = Float(t.a), Float(t.b)
    t.ordered = ~a.is_nan & ~b.is_nan
    t.same = (t.a == t.b) | (a.is_zero & b.is_zero)
    less_unless_same = Mux(a.sign == b.sign, (a.magnitude < b.magnitude) ^ a.sign, a.sign)
    t.result = Cat(t.ordered & ~t.same & less_unless_same, t.ordered & t.same)
