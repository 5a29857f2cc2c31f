from fractions import Fraction

import pytest

from stallscope.gateware.arithmetic import Divide, Multiply
from tests.gateware.arithmetic.vectors import as_integer, integer_pairs, mismatches, results


@pytest.mark.parametrize("bits", [1, 4, 16, 17, 32, 33, 48, 64, 130])
def test_multiply_keeps_the_low_bits(bits):
    pairs = integer_pairs(bits, 80)
    assert mismatches(Multiply(bits, latency=3), pairs, [a * b % 2**bits for a, b in pairs]) == []


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 4, 32, 65])
def test_divide_truncates_as_in_c(bits, signed):
    pairs = integer_pairs(bits, 60)
    expected = []
    for raw_a, raw_b in pairs:
        a, b = as_integer(raw_a, bits, signed), as_integer(raw_b, bits, signed) or 1
        quotient = int(Fraction(a, b))
        expected.append(quotient % 2**bits | (a - quotient * b) % 2**bits << bits)
    assert mismatches(Divide(bits, signed, latency=bits + 2), pairs, expected) == []


def test_divide_wraps_and_takes_zero_for_one():
    unit = Divide(8, True, latency=10)
    seen = map(unit.o.payload.shape().from_bits, results(unit, [(0x80, 0xFF), (0xF9, 0), (0xF9, 2)]))
    assert [(result.quotient, result.remainder) for result in seen] == [(0x80, 0), (0xF9, 0), (0xFD, 0xFF)]
