"""The hardware of each pure operation. Every value, whatever its type, is an unsigned bit vector."""

from typing import Any

from amaranth import Cat, Const, Module, Mux
from amaranth import Value as Bits

from stallscope.design.errors import Source, StallscopeError
from stallscope.design.statements import Effect, Print
from stallscope.design.types import F64, Int, Type, member_offset, members, scalar_of
from stallscope.design.values import Op, Value
from stallscope.gateware import arithmetic
from stallscope.gateware.delay import delayed
from stallscope.gateware.logic import is_below, resized
from stallscope.gateware.register_map import MOST_SIGNAL_BITS
from stallscope.schedule.operators import constant_divisors

_HAVE_UNITS = (Op.MULTIPLY, Op.DIVIDE, Op.REMAINDER)


def check_supported(node: Value | Effect) -> None:
    """Refuses an operation that runs only in the model."""
    if isinstance(node, Print):
        subject, remedy = "printf", "leave it out, as with #ifdef"
    elif not isinstance(node, Value) or node.op in (Op.SELECT, Op.BITCAST, Op.PACK, Op.EXTRACT):
        return
    elif node.op is Op.CALL:
        kind = "built-in" if node.detail.assembly is None else "library"
        subject, remedy = f"the {kind} function '{node.detail.name}'", "write it out in the kernel"
    elif F64 in {scalar_of(each.type) for each in (node, *node.operands)}:
        subject, remedy = f"f64 {node.op.value}", "use f32"
    else:
        return
    raise StallscopeError(f"{subject} has no gateware: run it with --engine model, or {remedy}", node.where)


def check_width(subject: str, type: Type, where: Source | None) -> None:
    if type.bits > MOST_SIGNAL_BITS:
        raise StallscopeError(
            f"{subject} has {type.bits:,} bits, but in gateware it can have at most {MOST_SIGNAL_BITS:,}; "
            "make it narrower, or run the model",
            where,
        )


def build_operation(m: Module, value: Value, operands: list[Bits], latency: int) -> Bits:
    """The result, `latency` cycles after the operands."""
    match value.op:
        case Op.CONSTANT:
            return Const(value.detail % (1 << value.type.bits), value.type.bits)
        case Op.SELECT:
            return delayed(m, Mux(*operands), latency, reset_less=True)
        case Op.BITCAST:
            return operands[0]
        case Op.PACK:
            return Cat(operands)
        case Op.EXTRACT:
            start = member_offset(value.operands[0].type, value.detail)
            return operands[0][start : start + value.type.bits]
    source, result = scalar_of(value.operands[0].type), scalar_of(value.type)
    divisors = constant_divisors(value)
    lanes = []
    for lane in range(len(members(value.type)) or 1):
        parts = [
            operand if len(operand) == source.bits else operand[lane * source.bits : (lane + 1) * source.bits]
            for operand in operands
        ]
        if divisors:
            assert isinstance(source, Int)
            lanes.append(_divided_by_constant(m, value.op, source, parts[0], divisors[lane], latency))
        elif isinstance(source, Int) and isinstance(result, Int) and value.op not in _HAVE_UNITS:
            lanes.append(delayed(m, _combinational(value.op, source, result.bits, parts), latency, reset_less=True))
        else:
            lanes.append(_pipelined(m, value.op, source, result, parts, latency))
    return Cat(lanes)


def _combinational(op: Op, type: Int, width: int, parts: list[Bits]) -> Bits:
    left, right = parts[0], parts[-1]
    numbers = [part.as_signed() if type.signed else part for part in (left, right)]
    match op:
        case Op.CONVERT:
            return resized(left, width, signed=type.signed)
        case Op.ADD:
            return (left + right)[:width]
        case Op.SUBTRACT:
            return (left - right)[:width]
        case Op.AND:
            return left & right
        case Op.OR:
            return left | right
        case Op.XOR:
            return left ^ right
        case Op.NOT:
            return ~left
        case Op.EQUAL:
            return left == right
        case Op.LESS | Op.LESS_EQUAL if isinstance(right, Const):
            return compare_sum(op, type, left, 0, right.value)
        case Op.LESS:
            return numbers[0] < numbers[1]
        case Op.LESS_EQUAL:
            return numbers[0] <= numbers[1]
    places = right[: max(1, (width - 1).bit_length())]
    if op is Op.SHIFT_LEFT:
        return Mux(right < width, (left << places)[:width], 0)
    fill = left[-1].replicate(width) if type.signed else Const(0, width)
    return Mux(right < width, (numbers[0] >> places)[:width], fill)


def compare_sum(op: Op, type: Int, bits: Bits, step: int, bound: int) -> Bits:
    """Whether `bits + step`, which wraps, is LESS than or LESS_EQUAL to `bound`. It needs no adder."""
    size = 1 << type.bits
    # Counted from the type's least number, signed numbers have the order of unsigned ones.
    least = -size // 2 if type.signed else 0
    first = (least - step) % size
    end = first + (bound - least) % size + (op is Op.LESS_EQUAL)
    if end <= size:
        return ~is_below(bits, first) & is_below(bits, end)
    return ~is_below(bits, first) | is_below(bits, end - size)


def _divided_by_constant(m: Module, op: Op, type: Int, dividend: Bits, divisor: int, latency: int) -> Bits:
    if latency or divisor < 1 or divisor.bit_count() > 1:
        unit = arithmetic.DivideByConstant(
            type.bits, type.signed, divisor, remainder=op is Op.REMAINDER, latency=latency
        )
        m.submodules += unit
        m.d.comb += unit.i.payload.eq(dividend)
        return Bits.cast(unit.o.payload)
    # A power of two. A shift rounds down, which is one too far for a negative number that loses bits.
    places = divisor.bit_length() - 1
    too_far = dividend[-1] & dividend[:places].any() if type.signed and places else Const(0)
    if op is Op.REMAINDER:
        return Cat(dividend[:places], too_far.replicate(type.bits - places))
    return (resized(dividend[places:], type.bits, signed=type.signed) + too_far)[: type.bits]


def _pipelined(m: Module, op: Op, source: Type, result: Type, parts: list[Bits], latency: int) -> Bits:
    unit: Any
    if op is Op.CONVERT and isinstance(source, Int):
        unit = arithmetic.IntToFloat(source.bits, source.signed, latency=latency)
    elif op is Op.CONVERT and isinstance(result, Int):
        unit = arithmetic.FloatToInt(result.bits, result.signed, latency=latency)
    elif isinstance(source, Int) and op is Op.MULTIPLY:
        unit = arithmetic.Multiply(source.bits, latency=latency)
    elif isinstance(source, Int):
        unit = arithmetic.Divide(source.bits, source.signed, latency=latency)
    elif op is Op.MULTIPLY:
        unit = arithmetic.FloatMultiply(latency=latency)
    elif op is Op.DIVIDE:
        unit = arithmetic.FloatDivide(latency=latency)
    elif op is Op.SQUARE_ROOT:
        unit = arithmetic.FloatSquareRoot(latency=latency)
    elif op in (Op.ADD, Op.SUBTRACT):
        unit = arithmetic.FloatAdd(subtract=op is Op.SUBTRACT, latency=latency)
    else:
        unit = arithmetic.FloatCompare(latency=latency)
    m.submodules += unit
    m.d.comb += Bits.cast(unit.i.payload).eq(Cat(parts))
    output = unit.o.payload
    match op:
        case Op.DIVIDE if isinstance(source, Int):
            output = output.quotient
        case Op.REMAINDER:
            output = output.remainder
        case Op.EQUAL:
            output = output.equal
        case Op.LESS:
            output = output.less
        case Op.LESS_EQUAL:
            output = output.less | output.equal
    return Bits.cast(output)
