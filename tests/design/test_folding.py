import itertools
import math

import numpy as np
import pytest

from stallscope.design import folding
from stallscope.design.expressions import COMPARISONS, Expressions
from stallscope.design.types import BOOL, F32, F64, I32, U32, U64, Int
from stallscope.design.values import Op

I8, U8 = Int(8, signed=True), Int(8, signed=False)
INTEGER_OPS = [Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.REMAINDER, Op.AND, Op.OR, Op.XOR]
INTEGER_OPS += [Op.SHIFT_LEFT, Op.SHIFT_RIGHT, Op.EQUAL, Op.LESS, Op.LESS_EQUAL]


def folded(op, type, *numbers):
    values = Expressions()
    return folding.number_of(values.binary(op, *(values.constant(type, number) for number in numbers)))


@pytest.mark.parametrize(
    ("op", "type", "left", "right", "expected"),
    [
        (Op.ADD, I8, 127, 1, -128),
        (Op.SUBTRACT, U8, 0, 1, 255),
        (Op.MULTIPLY, I8, 16, 9, -112),
        (Op.DIVIDE, I8, -7, 2, -3),
        (Op.DIVIDE, I8, -128, -1, -128),
        (Op.DIVIDE, I8, 9, 0, 9),
        (Op.REMAINDER, I8, -7, 2, -1),
        (Op.REMAINDER, I8, 7, -2, 1),
        (Op.REMAINDER, I8, 7, 0, 0),
        (Op.SHIFT_LEFT, U8, 1, 8, 0),
        (Op.SHIFT_LEFT, I8, 1, -1, 0),
        (Op.SHIFT_RIGHT, I8, -128, 100, -1),
        (Op.SHIFT_RIGHT, U8, 128, 7, 1),
        (Op.LESS, U8, -1, 1, 0),
        (Op.ADD, F32, 2**24, 1, 2**24),
        (Op.MULTIPLY, F32, 2.0**-148, 0.5, 2.0**-149),
        (Op.DIVIDE, F64, 1, 0, math.inf),
        (Op.EQUAL, F32, 0.0, -0.0, 1),
        (Op.LESS_EQUAL, F32, math.nan, math.nan, 0),
    ],
)
def test_operations_on_constants(op, type, left, right, expected):
    assert folded(op, type, left, right) == expected


@pytest.mark.parametrize(
    ("source", "number", "type", "expected"),
    [
        (F32, -2.9, I32, -2),
        (F32, 1e20, I32, I32.most),
        (F32, -math.inf, U32, 0),
        (F32, math.nan, I32, 0),
        (F64, 2.0**64, U64, U64.most),
        (I32, -1, U8, 255),
        (U64, 2**60 + 2**36 + 1, F32, 2**60 + 2**37),
        (I32, 2**24 + 1, F32, 2**24),
        (F64, 0.1, F32, np.float32(0.1)),
        (Int(2000, signed=True), -(2**1500), F64, -math.inf),
    ],
)
def test_conversions_of_constants(source, number, type, expected):
    values = Expressions()
    assert folding.number_of(values.convert(values.constant(source, number), type)) == expected


def test_a_nan_result_is_left_to_run_time():
    values = Expressions()
    infinity = values.constant(F32, math.inf)
    assert values.binary(Op.SUBTRACT, infinity, infinity).op is Op.SUBTRACT


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("op", INTEGER_OPS)
def test_bounds_hold_every_result(op, signed):
    type, values = Int(3, signed), Expressions()
    result_type, numbers = BOOL if op in COMPARISONS else type, range(type.least, type.most + 1)
    results = {pair: folded(op, type, *pair) for pair in itertools.product(numbers, repeat=2)}
    for spans in itertools.product(itertools.combinations_with_replacement(numbers, 2), repeat=2):
        least, most = folding.bounds_of(op, result_type, [values.defined(type, span) for span in spans])
        pairs = itertools.product(*(range(low, high + 1) for low, high in spans))
        assert all(least <= results[pair] <= most for pair in pairs), spans
