"""Operations whose circuit and latency depend on a constant operand."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from amaranth import Module, Signal

from stallscope.design.types import Int, scalar_of
from stallscope.design.values import Op
from stallscope.gateware.operations import compare_sum
from tests.frontend.opencl.builtins.bench import computed, differing, schedule_for
from tests.gateware.bench import simulate


def by_constant(op, numbers):
    def build(values, x):
        lanes = [values.constant(scalar_of(x.type), number) for number in np.ravel(numbers)]
        return {"result": values.binary(op, x, values.pack(x.type, lanes) if np.ndim(numbers) else lanes[0])}

    return build


@pytest.mark.parametrize(
    ("op", "dtype", "numbers", "latency"),
    [
        (Op.DIVIDE, np.int32, 10, 5),
        (Op.REMAINDER, np.int32, -7, 6),
        (Op.REMAINDER, np.uint32, 10, 4),
        (Op.DIVIDE, np.uint64, 1000, 4),
        (Op.DIVIDE, np.int32, [8, 1], 0),
        (Op.REMAINDER, np.int8, [64, 1], 0),
        (Op.DIVIDE, np.uint8, [128, 2], 0),
        (Op.REMAINDER, np.int16, [4, 3], 6),
        (Op.MULTIPLY, np.int32, 16, 0),
        (Op.MULTIPLY, np.int32, [4, 1], 0),
    ],
)
def test_a_constant_operand_makes_a_shorter_circuit_with_the_same_results(op, dtype, numbers, latency):
    info = np.iinfo(dtype)
    samples = [n for n in (info.min, info.min + 1, -17, -16, -1, 0, 9, 10, 99, info.max) if n >= info.min]
    column = np.array([np.full(np.shape(numbers), n, dtype) for n in samples])

    def exact(x, number):
        quotient = int(Fraction(x, number))
        return {Op.DIVIDE: quotient, Op.REMAINDER: x - quotient * number, Op.MULTIPLY: x * number}[op] % 2**info.bits

    wanted = np.frompyfunc(exact, 2, 1)(column.astype(object), numbers).astype(np.uint64).astype(dtype)
    assert differing(computed([column], by_constant(op, numbers), gateware=True), {"result": wanted}) == {}
    (pipeline,) = schedule_for([column], by_constant(op, numbers)).units[0].pipelines
    assert sum(pipeline.latencies.values()) == latency


@pytest.mark.parametrize("signed", [False, True])
def test_a_sum_is_compared_with_a_constant_as_if_it_had_wrapped(signed):
    numbers = range(-4, 4) if signed else range(8)

    async def testbench(ctx):
        bits = Signal(3)
        for op, step, bound in itertools.product((Op.LESS, Op.LESS_EQUAL), numbers, numbers):
            result = compare_sum(op, Int(3, signed), bits, step, bound)
            for number in numbers:
                ctx.set(bits, number % 8)
                total = numbers[(number + step - numbers[0]) % 8]
                assert ctx.get(result) == (total < bound or (op is Op.LESS_EQUAL and total == bound))

    simulate(Module(), testbench)
