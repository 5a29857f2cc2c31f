# amaranth: UnusedElaboratable=no
"""Each operation at its corners, against Python and NumPy, and against the gateware where it has the operation."""

import itertools

import numpy as np
import pytest

import stallscope as ss
from stallscope.design.folding import float_bits
from stallscope.design.types import F32
from stallscope.gateware.core import Core
from stallscope_sim.model import ModelCode
from tests.support.observing import on_gateware, on_model, schedule_of


def apply(function, source, result, pairs):
    d = ss.Design()
    left, right = (d.link(name, source, data=column) for name, column in zip("ab", pairs, strict=True))
    tx = d.link("tx", result)

    @d.kernel(autorun=True)
    def k():
        tx.write(function(left.read(), right.read()))

    return schedule_of(d)


def results(schedule, *, gateware=True):
    seen = on_model(schedule)
    assert on_model(schedule, optimize_after=0) == seen
    assert not gateware or on_gateware(schedule) == seen
    return seen.outputs["tx"]


def corners(bits, signed):
    least, most = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    return sorted({least, least + 1, max(least, -1), 0, 1, 7, most // 3, most})


@pytest.mark.parametrize(("bits", "signed"), [(32, True), (64, False), (40, True), (100, True)])
def test_integers_wrap_and_divide_as_python_does(bits, signed):
    type = (ss.sint if signed else ss.uint)(bits)
    everything = ss.vector(type, 5)

    def mixed(a, b):
        all = everything(0)
        all[0], all[1], all[2], all[3], all[4] = a // b, a % b, a * b, a - b, type(a < b)
        return all

    pairs = [pair for pair in itertools.product(corners(bits, signed), repeat=2) if pair[1]]
    wanted = [(a // b, a % b, a * b, a - b, a < b) for a, b in pairs]
    schedule = apply(mixed, type, everything, [list(column) for column in zip(*pairs, strict=True)])
    packed = [sum(part % 2**bits << bits * at for at, part in enumerate(parts)) for parts in wanted]
    assert results(schedule, gateware=bits <= 40) == packed


FLOATS = [
    0,
    0x80000000,
    1,
    0x007FFFFF,
    0x3F800000,
    0xBFC00001,
    0x7F7FFFFF,
    0x7F800000,
    0xFF800000,
    0x7FC00123,
    0xFF800001,
]


def test_floats_are_bit_exact_down_to_their_nans():
    pairs = np.array(list(itertools.product(FLOATS, repeat=2)), np.uint32).view(np.float32)
    four = ss.vector(ss.f32, 4)

    def mixed(a, b):
        all = four(0.0)
        all[0], all[1], all[2], all[3] = a + b, a - b, a * b, a / b
        return all

    a, b = pairs.T
    with np.errstate(all="ignore"):
        wanted = np.column_stack([a + b, a - b, a * b, a / b])
    bits = np.where(np.isnan(wanted), 0xFFC00000, wanted.view(np.uint32))
    for operand in (b, a):
        bits[np.isnan(operand)] = (operand.view(np.uint32) | 1 << 22)[np.isnan(operand), None]
    assert results(apply(mixed, ss.f32, four, [a, b])) == [int.from_bytes(row.tobytes(), "little") for row in bits]


@pytest.mark.parametrize(("bits", "signed"), [(8, False), (32, True), (64, False), (70, True), (130, False)])
def test_a_float_truncates_and_saturates_as_an_integer(bits, signed):
    type, limits = (ss.sint if signed else ss.uint)(bits), corners(bits, signed)
    numbers = np.array([0.9, -0.9, -1.5, 255.9, 2**31, -(2**31), 1e19, -3e20, 2**69, 3e38, np.inf, -np.inf], np.float32)

    def convert(a, b):
        return type(a)

    wanted = [int(min(max(float(number), limits[0]), limits[-1])) % 2**bits for number in numbers]
    numbers = np.append(numbers, np.float32("nan"))
    assert results(apply(convert, ss.f32, type, [numbers, numbers])) == [*wanted, 0]


@pytest.mark.parametrize(("bits", "signed"), [(32, True), (64, False), (70, True), (130, False)])
def test_an_integer_rounds_once_as_a_float(bits, signed):
    tie = (2**24 + 1) << bits - 27
    numbers = [*corners(bits, signed), tie, tie + 1, tie - 1]

    def convert(a, b):
        return ss.f32(a)

    schedule = apply(convert, (ss.sint if signed else ss.uint)(bits), ss.f32, [numbers, numbers])
    assert results(schedule) == [float_bits(F32, number) for number in numbers]


def in_double(a, b):
    return ss.f32(ss.f64(a) * ss.f64(b))


def test_what_has_no_gateware_runs_in_the_model_and_is_refused_by_line():
    a, b = np.array([1, 1e-30, 3], np.float32), np.array([3, 1e-10, -7], np.float32)
    schedule = apply(in_double, ss.f32, ss.f32, [a, b])
    assert results(schedule, gateware=False) == (a.astype(float) * b).astype(np.float32).view(np.uint32).tolist()
    with pytest.raises(ss.StallscopeError, match="f64") as refusal:
        Core(schedule)
    assert refusal.value.where.line == in_double.__code__.co_firstlineno + 1


def test_a_wide_unrolled_body_is_cut_into_blocks_that_compile_quickly():
    def rounds(a, b):
        for j in ss.unroll(600):
            a = a * 3 + b if a < b else a - j
        return a

    pairs = [(0, 2**31), (5, 3), (2**32 - 1, 77777)]
    schedule = apply(rounds, ss.u32, ss.u32, [list(column) for column in zip(*pairs, strict=True)])
    for j in range(600):
        pairs = [((a * 3 + b if a < b else a - j) % 2**32, b) for a, b in pairs]
    assert results(schedule, gateware=False) == [a for a, _ in pairs]
    functions = ModelCode(schedule).program.code.module.functions
    assert max(len(block.instructions) for function in functions for block in function.blocks) < 400
