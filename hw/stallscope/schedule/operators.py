"""The table of operators, from which all timing inside a kernel follows."""

from dataclasses import dataclass

from stallscope.design.types import F32, Float, Int, scalar_of
from stallscope.design.values import Op, Routine, Value

CYCLE_DELAY = 10
"""How much `Operator.delay` may be chained in one cycle. A recurrence may chain more, to keep its II."""

LINE_BYTES = 64
"""The word that a bank moves in one cycle, and into which a site's accesses coalesce."""

STORE_LINGER = 32
"""Cycles after its last store at which a half-written word goes to its bank without a flush."""


@dataclass(frozen=True, slots=True)
class Operator:
    latency: int
    """Cycles from operands to result; 0 is combinational."""
    delay: int
    """The logic before the first register or, with no latency, the result. One unit is about one level of LUTs."""


WIRING = Operator(0, 0)
SITE = Operator(0, 4)
"""Counted both before a site and after it."""
ARRAY_READ = Operator(0, CYCLE_DELAY // 2)
ARRAY_WRITE = Operator(0, 1)

_GATE = Operator(0, 1)
_SHIFT = Operator(0, 4)
_MULTIPLY = Operator(3, 6)
_INT_TO_FLOAT = Operator(4, 6)
_FLOAT_TO_INT = Operator(3, 6)
_FLOAT_TO_FLOAT = Operator(2, 6)
_FLOAT_COMPARE = Operator(1, 6)
_FLOAT_LATENCY = {
    32: {Op.ADD: 6, Op.SUBTRACT: 6, Op.MULTIPLY: 5, Op.DIVIDE: 17, Op.SQUARE_ROOT: 16},
    64: {Op.ADD: 11, Op.SUBTRACT: 11, Op.MULTIPLY: 9, Op.DIVIDE: 32, Op.SQUARE_ROOT: 32},
}
# The C library's functions, in f32; f64 takes twice as long.
_ROUTINE_LATENCY = {"fma": 8, "ldexp": 3, "exp": 16, "exp2": 16, "exp10": 16, "log": 22, "log2": 22, "log10": 22}
_OTHER_ROUTINE_LATENCY = 36


def operator_of(value: Value) -> Operator:
    """The timing of a pure operation."""
    if value.op in (Op.PACK, Op.EXTRACT, Op.BITCAST):
        return WIRING
    if value.op in (Op.SELECT, Op.AND, Op.OR, Op.XOR, Op.NOT):
        return _GATE
    if value.op is Op.CALL:
        return Operator(_call_latency(value), 6)
    source, result = scalar_of(value.operands[0].type), scalar_of(value.type)
    if value.op is Op.CONVERT:
        if isinstance(source, Int):
            return WIRING if isinstance(result, Int) else _INT_TO_FLOAT
        return _FLOAT_TO_INT if isinstance(result, Int) else _FLOAT_TO_FLOAT
    if isinstance(source, Float):
        latency = _FLOAT_LATENCY[source.bits].get(value.op)
        return Operator(latency, 6) if latency else _FLOAT_COMPARE
    if value.op in (Op.SHIFT_LEFT, Op.SHIFT_RIGHT):
        return WIRING if _is_constant(value.operands[1]) else _SHIFT
    if value.op is Op.MULTIPLY:
        return _MULTIPLY
    adder = Operator(0, min(2 + source.bits // 16, CYCLE_DELAY))
    if value.op not in (Op.DIVIDE, Op.REMAINDER):
        return adder
    if not (divisors := constant_divisors(value)):
        return Operator(source.bits + 2, 6)
    if all(divisor > 0 and divisor.bit_count() == 1 for divisor in divisors):
        return adder
    # A product with the reciprocal, a cycle at either end for the signs, and one to take the multiple away.
    assert isinstance(source, Int)
    return Operator(_MULTIPLY.latency + (source.bits > 32) + 2 * source.signed + (value.op is Op.REMAINDER), 6)


def constant_divisors(value: Value) -> list[int] | None:
    """For an integer division or remainder by a constant, the divisor of each lane."""
    is_division = value.op in (Op.DIVIDE, Op.REMAINDER) and isinstance(scalar_of(value.type), Int)
    if not is_division or not _is_constant(divisor := value.operands[1]):
        return None
    return [lane.detail for lane in divisor.operands or (divisor,)]


def _call_latency(call: Value) -> int:
    routine: Routine = call.detail
    if routine.latency is not None:
        return routine.latency
    if call.operands[0].type == F32:
        return _ROUTINE_LATENCY.get(routine.symbol.removesuffix("f"), _OTHER_ROUTINE_LATENCY)
    return 2 * _ROUTINE_LATENCY.get(routine.symbol, _OTHER_ROUTINE_LATENCY)


def _is_constant(value: Value) -> bool:
    return value.is_constant or (value.op is Op.PACK and all(lane.is_constant for lane in value.operands))


def line_bytes(stride: int) -> int:
    """What a site fetches or writes at once. An element wider than a bank's word costs the bank several."""
    return max(LINE_BYTES, stride)
