"""Which of a compiler's operators each operation takes."""

from stallscope.design.compiler import Compiler, Operator
from stallscope.design.types import F32, Float, Int, scalar_of
from stallscope.design.values import Op, Routine, Value

LINE_BYTES = 64
"""The word that a bank moves in one cycle, and into which a site's accesses coalesce."""

WIRING = Operator()

_ON_FLOATS = {
    Op.ADD: "add",
    Op.SUBTRACT: "add",
    Op.MULTIPLY: "multiply",
    Op.DIVIDE: "divide",
    Op.SQUARE_ROOT: "square_root",
}


def is_wiring(value: Value) -> bool:
    """The operation only moves bits, so it takes no logic under any compiler."""
    if value.op is Op.CONVERT:
        return isinstance(scalar_of(value.operands[0].type), Int) and isinstance(scalar_of(value.type), Int)
    if value.op in (Op.SHIFT_LEFT, Op.SHIFT_RIGHT):
        return _is_constant(value.operands[1])
    return value.op in (Op.PACK, Op.EXTRACT, Op.BITCAST)


def operator_of(value: Value, compiler: Compiler) -> Operator:
    """The timing of a pure operation."""
    if is_wiring(value):
        return WIRING
    if value.op is Op.CALL:
        return Operator(_call_latency(value, compiler), compiler.operators["call"].delay)
    if value.op in (Op.SELECT, Op.AND, Op.OR, Op.XOR, Op.NOT):
        return compiler.operators["gate"]
    bits, latency, delay, hurried = scalar_of(value.operands[0].type).bits, 0, 0, None
    for name in _arithmetic(value):
        part = compiler.operators[name]
        latency += part.latency + int(part.latency_per_bit * bits)
        delay += part.delay + int(part.delay_per_bit * bits)
        hurried = part.hurried_latency
    return Operator(latency, min(delay, compiler.cycle_delay), hurried_latency=hurried)


def _arithmetic(value: Value) -> list[str]:
    """The names of the operators whose timings add up to the operation's."""
    op, source = value.op, scalar_of(value.operands[0].type)
    if isinstance(source, Float):
        if op is Op.CONVERT:
            return ["float_to_int" if isinstance(scalar_of(value.type), Int) else "float_to_float"]
        return [f"f{source.bits}_{_ON_FLOATS[op]}" if op in _ON_FLOATS else "float_compare"]
    assert isinstance(source, Int)
    match op:
        case Op.CONVERT:
            return ["int_to_float"]
        case Op.SHIFT_LEFT | Op.SHIFT_RIGHT:
            return ["shift"]
        case Op.MULTIPLY:
            return ["multiply"]
        case Op.DIVIDE | Op.REMAINDER:
            if not (divisors := constant_divisors(value)):
                return ["divide"]
            if not all(divisor > 0 and divisor.bit_count() == 1 for divisor in divisors):
                parts = {
                    "": True,
                    "_wide": source.bits > 32,
                    "_signed": source.signed,
                    "_remainder": op is Op.REMAINDER,
                }
                return [f"divide_by_constant{part}" for part, applies in parts.items() if applies]
    return ["add"]


def constant_divisors(value: Value) -> list[int] | None:
    """For an integer division or remainder by a constant, the divisor of each lane."""
    is_division = value.op in (Op.DIVIDE, Op.REMAINDER) and isinstance(scalar_of(value.type), Int)
    if not is_division or not _is_constant(divisor := value.operands[1]):
        return None
    return [lane.detail for lane in divisor.operands or (divisor,)]


def _call_latency(call: Value, compiler: Compiler) -> int:
    routine: Routine = call.detail
    if routine.latency is not None:
        return routine.latency
    name, type = (routine.symbol.removesuffix("f"), "f32") if call.operands[0].type == F32 else (routine.symbol, "f64")
    return compiler.functions.get(name, compiler.functions["other"])[type]


def _is_constant(value: Value) -> bool:
    return value.is_constant or (value.op is Op.PACK and all(lane.is_constant for lane in value.operands))


def line_bytes(stride: int) -> int:
    """What a site fetches or writes at once. An element wider than a bank's word costs the bank several."""
    return max(LINE_BYTES, stride)
