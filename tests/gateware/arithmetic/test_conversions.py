import math
import random
from fractions import Fraction

import numpy as np
import pytest

from stallscope.gateware.arithmetic import FloatToInt, IntToFloat
from tests.gateware.arithmetic.vectors import FLOAT_CORNERS, as_floats, as_integer, integers, mismatches, random_float

WIDTHS = [1, 2, 8, 25, 26, 32, 64, 128, 129, 200]


def nearest_float(number):
    """NumPy converts at most 64 bits in one rounding, so round to 24 bits exactly first."""
    last_place = 2 ** max(abs(number).bit_length() - 24, 0)
    with np.errstate(over="ignore"):
        return int(np.float32(float(round(Fraction(number, last_place)) * last_place)).view(np.uint32))


def truncated(number, bits, signed):
    least, most = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    return 0 if math.isnan(number) else int(min(max(number, least), most)) % 2**bits


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint64])
def test_int_to_float_equals_numpy(dtype):
    bits, signed = np.iinfo(dtype).bits, np.iinfo(dtype).min < 0
    inputs = integers(0, bits, 300)
    expected = np.array([as_integer(raw, bits, signed) for raw in inputs], dtype).astype(np.float32)
    assert mismatches(IntToFloat(bits, signed, latency=4), inputs, expected.view(np.uint32).tolist()) == []


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("bits", WIDTHS)
def test_int_to_float_rounds_to_nearest_even_at_any_width(bits, signed):
    ties = [2**24 + 1, 2**24 + 3, 2**100 + 2**76, 2**100 + 2**76 + 1, 2**128 - 2**103 - 1, 2**128 - 2**103]
    inputs = integers(bits, bits, 80) + [tie % 2**bits for tie in ties]
    expected = [nearest_float(as_integer(raw, bits, signed)) for raw in inputs]
    assert mismatches(IntToFloat(bits, signed, latency=4), inputs, expected) == []


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("bits", WIDTHS)
def test_float_to_int_truncates_and_saturates_at_any_width(bits, signed):
    rng = random.Random(bits)
    limits = [
        nearest_float(sign * 2**power) + step for sign in (1, -1) for power in (bits - 1, bits) for step in (-1, 0, 1)
    ]
    inputs = FLOAT_CORNERS + limits + [random_float(rng, 127 + rng.randint(-2, bits + 1)) for _ in range(100)]
    expected = [truncated(number, bits, signed) for number in as_floats(inputs).tolist()]
    assert mismatches(FloatToInt(bits, signed, latency=3), inputs, expected) == []
