"""Tests of an integer against plain numbers, which its type need not be able to hold."""

from .expressions import Expressions
from .types import Int
from .values import Op, Value


def range_of(value: Value) -> tuple[int, int]:
    """The least and the most that an integer can be."""
    assert isinstance(value.type, Int)
    return value.bounds or (value.type.least, value.type.most)


def is_below(values: Expressions, value: Value, number: int) -> Value:
    least, most = range_of(value)
    if most < number or least >= number:
        return values.true if most < number else values.false
    return values.binary(Op.LESS, value, values.constant(value.type, number))


def is_equal(values: Expressions, value: Value, number: int) -> Value:
    least, most = range_of(value)
    if least == most or not least <= number <= most:
        return values.true if least == most == number else values.false
    return values.binary(Op.EQUAL, value, values.constant(value.type, number))


def is_outside(values: Expressions, value: Value, least: int, most: int) -> Value:
    return values.any_of(is_below(values, value, least), values.invert(is_below(values, value, most + 1)))
