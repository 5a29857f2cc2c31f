"""What can be known of an operation before it runs: its result on constants, and the range of an integer."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .types import Float, Int, Type
from .values import Op, Value

_PLAIN: dict[Op, Callable[[Any, Any], Any]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.XOR: operator.xor,
    Op.EQUAL: operator.eq,
    Op.LESS: operator.lt,
    Op.LESS_EQUAL: operator.le,
}
_ON_FLOATS: dict[Op, Callable[..., Any]] = {Op.DIVIDE: operator.truediv, Op.SQUARE_ROOT: np.sqrt}


def float_bits(type: Float, number: float) -> int:
    """The bits of the float nearest to `number`."""
    if isinstance(number, int):
        number = _rounded(number, 24 if type.bits == 32 else 53)
    with np.errstate(all="ignore"):
        return int(np.array(number, f"f{type.bits // 8}").view(f"u{type.bits // 8}"))


def _rounded(number: int, digits: int) -> float:
    """Rounds once, to nearest even: going through a double would round an f32 twice."""
    unit = 1 << max(abs(number).bit_length() - digits, 0)
    kept, rest = divmod(abs(number), unit)
    kept += 2 * rest > unit or (2 * rest == unit and kept % 2 == 1)
    size = float(kept * unit) if (kept * unit).bit_length() <= 1024 else math.inf
    return -size if number < 0 else size


def number_of(constant: Value) -> Any:
    """A constant as a Python integer or a NumPy float."""
    if isinstance(constant.type, Float):
        size = constant.type.bits // 8
        return np.array(constant.detail, f"u{size}").view(f"f{size}")[()]
    return constant.detail


def evaluate(op: Op, type: Int | Float, operands: Sequence[Value]) -> int | None:
    """The `detail` of the constant result, or None where it is left to run time: NumPy's NaNs vary by processor."""
    if op is Op.BITCAST:
        bits: int = operands[0].detail % (1 << type.bits)
        return type.wrap(bits) if isinstance(type, Int) else bits
    numbers = [number_of(operand) for operand in operands]
    if isinstance(type, Int):
        return type.wrap(_integer_result(op, type, numbers))
    with np.errstate(all="ignore"):
        result = numbers[0] if op is Op.CONVERT else (_PLAIN | _ON_FLOATS)[op](*numbers)
    return None if result != result else float_bits(type, result)


def _integer_result(op: Op, type: Int, numbers: list[Any]) -> int:
    left = numbers[0]
    if op in _PLAIN:
        return int(_PLAIN[op](*numbers))
    if op is Op.NOT:
        return int(~left)
    if op is Op.CONVERT:
        if isinstance(left, int):
            return left
        return 0 if left != left else int(min(max(float(left), type.least), type.most))
    if op in (Op.SHIFT_LEFT, Op.SHIFT_RIGHT):
        count = min(numbers[1] % (1 << type.bits), type.bits)
        return int(left << count if op is Op.SHIFT_LEFT else left >> count)
    divisor = numbers[1] or 1
    quotient = abs(left) // abs(divisor) * (1 if (left < 0) == (divisor < 0) else -1)
    return int(quotient if op is Op.DIVIDE else left - quotient * divisor)


def bounds_of(op: Op, type: Type, operands: Sequence[Value]) -> tuple[int, int] | None:
    """A range that holds every result."""
    if not isinstance(type, Int):
        return None
    ranges = [operand.bounds for operand in operands if operand.bounds]
    if op is Op.SELECT and len(ranges) == len(operands):
        ranges[1:] = _arm_range(operands[0], operands[1], holds=True), _arm_range(operands[0], operands[2], holds=False)
    found = _range_of(op, type, ranges) if ranges and len(ranges) == len(operands) else None
    return found if found and type.least <= found[0] and found[1] <= type.most else (type.least, type.most)


def _arm_range(test: Value, arm: Value, *, holds: bool) -> tuple[int, int]:
    """The range of one arm of a selection, narrowed by its test in forms like `x if x < n else x - n`."""
    assert arm.bounds is not None
    if test.op is not Op.LESS or not (test.operands[0].bounds and test.operands[1].is_constant):
        return arm.bounds
    (least, most), limit = test.operands[0].bounds, test.operands[1].detail
    least, most = (least, min(most, limit - 1)) if holds else (max(least, limit), most)
    if arm.op is Op.SUBTRACT and arm.operands[0] is test.operands[0] and arm.operands[1].is_constant:
        least, most = least - arm.operands[1].detail, most - arm.operands[1].detail
    elif arm is not test.operands[0]:
        return arm.bounds
    # A range outside the arm's own has wrapped.
    return (least, most) if arm.bounds[0] <= least <= most <= arm.bounds[1] else arm.bounds


def _range_of(op: Op, type: Int, ranges: list[tuple[int, int]]) -> tuple[int, int] | None:
    if op is Op.CONVERT:
        return ranges[0]
    if op is Op.SELECT:
        return min(ranges[1][0], ranges[2][0]), max(ranges[1][1], ranges[2][1])
    if len(ranges) != 2:
        return None
    (low, high), (other_low, other_high) = ranges
    match op:
        case Op.ADD | Op.SUBTRACT | Op.MULTIPLY:
            corners = [_PLAIN[op](left, right) for left in ranges[0] for right in ranges[1]]
            return min(corners), max(corners)
        case Op.AND if low >= 0 or other_low >= 0:
            return 0, min(most for least, most in ranges if least >= 0)
        case Op.SHIFT_RIGHT if other_low == other_high >= 0:
            return low >> other_low, high >> other_low
        case Op.SHIFT_LEFT if 0 <= other_low == other_high < type.bits:
            return low << other_low, high << other_low
        case Op.DIVIDE if low >= 0 and other_low > 0:
            return low // other_high, high // other_low
        case Op.REMAINDER if other_low > 0:
            return (0 if low >= 0 else 1 - other_high), min(max(high, 0), other_high - 1)
        case Op.LESS if high < other_low or low >= other_high:
            return int(high < other_low), int(high < other_low)
        case Op.LESS_EQUAL if high <= other_low or low > other_high:
            return int(high <= other_low), int(high <= other_low)
        case Op.EQUAL if high < other_low or low > other_high:
            return 0, 0
    return None
