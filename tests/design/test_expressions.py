import itertools

import pytest

from stallscope.design.expressions import Expressions
from stallscope.design.types import BOOL, F32, I32, U32, Int, Vector
from stallscope.design.values import Op, reachable
from tests.design.test_folding import INTEGER_OPS, folded

INT4 = Vector(I32, 4)


def substituted(values, result, variable, number):
    new = {variable: values.constant(variable.type, number)}
    for value in reachable([result], new.__contains__):
        new[value] = values.rebuilt(value, [new[operand] for operand in value.operands])
    return new[result].detail


@pytest.mark.parametrize("type", [BOOL, Int(1, signed=True), Int(4, signed=False), Int(4, signed=True)], ids=str)
@pytest.mark.parametrize("op", INTEGER_OPS)
def test_simplifying_with_one_constant_keeps_the_result(op, type):
    values = Expressions()
    for least, constant in itertools.product({type.least, 0}, range(type.least, type.most + 1)):
        x, c = values.defined(type, (least, type.most)), values.constant(type, constant)
        for number in range(least, type.most + 1):
            assert substituted(values, values.binary(op, x, c), x, number) == folded(op, type, number, constant)
            assert substituted(values, values.binary(op, c, x), x, number) == folded(op, type, constant, number)


def test_equal_operations_are_one_value_but_defined_ones_are_not():
    values = Expressions()
    x, one = values.defined(I32), values.constant(I32, 1)
    assert values.binary(Op.ADD, x, one) is values.binary(Op.ADD, one, x)
    assert values.defined(I32) is not x
    assert values.constant(F32, 0.0) is not values.constant(F32, -0.0)


def test_conditions_fold():
    values = Expressions()
    c, other = values.defined(BOOL), values.defined(BOOL)
    assert values.invert(values.invert(c)) is c
    assert values.any_of(c, values.invert(c)) is values.true
    assert values.all_of(values.invert(c), c) is values.false
    assert values.select(c, values.true, values.false) is c
    assert values.select(c, other, values.false) is values.all_of(c, other)


def test_float_identities_that_lose_a_sign_or_a_nan_are_not_used():
    values = Expressions()
    x, zero = values.defined(F32), values.constant(F32, 0)
    assert [values.binary(op, x, zero).op for op in (Op.ADD, Op.MULTIPLY)] == [Op.ADD, Op.MULTIPLY]


def test_packing_and_extracting_cancel():
    values = Expressions()
    whole = values.defined(INT4)
    lanes = [values.extract(whole, lane) for lane in range(4)]
    assert values.pack(INT4, lanes) is whole
    assert values.extract(values.pack(INT4, lanes[::-1]), 0) is lanes[3]


def test_an_operation_on_broadcasts_is_done_once():
    values = Expressions()
    x = values.defined(I32)
    product = values.binary(Op.MULTIPLY, values.pack(INT4, [x] * 4), values.constant(INT4, 3))
    assert product.operands == (values.binary(Op.MULTIPLY, x, values.constant(I32, 3)),) * 4


@pytest.mark.parametrize(
    "mistake",
    [
        lambda v: v.binary(Op.ADD, v.defined(I32), v.defined(U32)),
        lambda v: v.binary(Op.AND, v.defined(F32), v.defined(F32)),
        lambda v: v.binary(Op.LESS, v.defined(INT4), v.defined(INT4)),
        lambda v: v.select(v.defined(I32), v.true, v.false),
        lambda v: v.convert(v.defined(I32), INT4),
        lambda v: v.bitcast(v.defined(I32), INT4),
        lambda v: v.pack(INT4, [v.defined(I32)]),
    ],
)
def test_operands_of_the_wrong_type_are_refused(mistake):
    with pytest.raises(TypeError):
        mistake(Expressions())
