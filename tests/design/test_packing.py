import numpy as np
import pytest

from stallscope.design.packing import dtype_of, pack, unpack
from stallscope.design.types import BOOL, F32, F64, I32, Int, Struct, Vector, byte_size

I5, U12 = Int(5, signed=True), Int(12, signed=False)


@pytest.mark.parametrize(
    ("type", "element", "bits"),
    [
        (I32, -2, 0xFFFF_FFFE),
        (I5, -1, 0x1F),
        (Int(24, signed=True), -2, 0xFF_FFFE),
        (Int(100, signed=True), -2, 2**100 - 2),
        (F32, 1.0, 0x3F80_0000),
        (Vector(U12, 3), (1, 2, 0xFFF), 0xFFF_002_001),
        (Struct((("flag", BOOL), ("x", F32))), (1, 1.0), 0x3F80_0000 << 1 | 1),
        (Struct((("a", Int(8, signed=False)), ("v", Vector(I32, 2)))), (7, (1, 2)), 2 << 40 | 1 << 8 | 7),
    ],
    ids=str,
)
def test_the_first_member_takes_the_low_bits_and_spare_bits_are_zero(type, element, bits):
    data = np.zeros(1, dtype_of(type))
    data[0] = element
    words = pack(type, data)
    assert words.tobytes() == bits.to_bytes(byte_size(type), "little")
    assert np.array_equal(unpack(type, words), data)


@pytest.mark.parametrize("count", [0, 9])
@pytest.mark.parametrize(
    "type",
    [
        *(BOOL, I5, F64, Int(65, signed=False), Vector(F32, 3), Vector(I5, 3), Vector(Int(70, signed=True), 2)),
        Struct((("inner", Struct((("a", I5), ("b", Vector(F32, 2))))), ("wide", Int(67, signed=True)))),
    ],
    ids=str,
)
def test_every_bit_survives_a_round_trip_and_longer_rows_are_cut(type, count):
    rows = np.random.default_rng(1).integers(0, 256, (count, byte_size(type) + 3), np.uint8)
    expected = np.packbits(np.unpackbits(rows, axis=1, count=type.bits, bitorder="little"), axis=1, bitorder="little")
    assert np.array_equal(pack(type, unpack(type, rows)), expected)
