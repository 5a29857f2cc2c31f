"""Operands that find the faults of arithmetic units, their right results, and a way to run them."""

import itertools
import random

import numpy as np
from amaranth import Value

from tests.gateware.bench import simulate

SIGN, QUIET, INFINITY, INVALID = 1 << 31, 1 << 22, 0x7F800000, 0xFFC00000

_MAGNITUDES = [
    *(0, 1, 0x00400001, 0x007FFFFF),  # Zero and subnormals.
    *(0x00800000, 0x33800000, 0x3F000000, 0x3F7FFFFF, 0x3F800000, 0x3F800001, 0x73000000, 0x7F7FFFFF),
    *(INFINITY, 0x7F800001, 0x7FC12345),
]
FLOAT_CORNERS = [sign | magnitude for magnitude in _MAGNITUDES for sign in (0, SIGN)]


def results(unit, inputs):
    """Feeds one input a cycle, a number or an (a, b) pair, and returns the bits of each result."""
    seen = []

    async def testbench(ctx):
        for operands in [*inputs, *inputs[:1] * unit._latency]:
            ctx.set(unit.i.payload, dict(zip("ab", operands, strict=True)) if isinstance(operands, tuple) else operands)
            seen.append(ctx.get(Value.cast(unit.o.payload)))
            await ctx.tick()

    simulate(unit, testbench)
    return seen[unit._latency :]


def mismatches(unit, inputs, expected):
    """The first few (input, result, expected result) that differ, in hexadecimal."""
    rows = zip(inputs, results(unit, inputs), expected, strict=True)
    return [[hex(n) for n in (*np.ravel(np.array(i, object)), got, want)] for i, got, want in rows if got != want][:5]


def patterned(rng, bits):
    """Runs of ones and zeros make the ties and long carries that uniform bits almost never do."""
    low, high = sorted((rng.randint(0, bits), rng.randint(0, bits)))
    run, noise = (1 << high) - (1 << low), rng.getrandbits(bits)
    ends = (1 << high) // 2 | (1 << low) // 2
    return rng.choice([noise, noise & run, noise | run, noise >> low, noise >> low << low, run, ends])


def random_float(rng, exponent):
    return rng.getrandbits(1) << 31 | min(max(exponent, 0), 255) << 23 | patterned(rng, 23)


def float_pairs(seed, count):
    """All pairs of corner cases, then `count` pairs aimed at cancellation, ties, underflow and overflow."""
    rng = random.Random(seed)
    pairs = list(itertools.product(FLOAT_CORNERS, repeat=2))
    for _ in range(count):
        exponent = rng.choice([0, rng.randint(0, 30), rng.randint(250, 254), rng.randint(0, 255), rng.randint(0, 255)])
        a = random_float(rng, exponent)
        b = rng.choice(
            [
                (a + rng.randint(-4, 4) ^ rng.getrandbits(1) << 31) % 2**32,
                random_float(rng, exponent + rng.randint(-2, 2)),
                random_float(rng, exponent + rng.randint(-34, 34)),
                random_float(rng, 127 - exponent + rng.randint(-26, 26)),
                random_float(rng, 381 - exponent + rng.randint(-2, 2)),
                rng.getrandbits(32),
            ]
        )
        pairs.append(rng.choice([(a, b), (b, a)]))
    return pairs


def as_floats(bits):
    return np.array(bits, np.uint32).view(np.float32)


def float_results(operation, pairs):
    """NumPy's results. Which NaN it gives depends on the processor, so those follow the units' documented rule."""
    a, b = as_floats(pairs).T
    with np.errstate(all="ignore"):
        result = operation(a, b)
    choices = [a.view(np.uint32) | QUIET, b.view(np.uint32) | QUIET, np.uint32(INVALID)]
    return np.select([np.isnan(a), np.isnan(b), np.isnan(result)], choices, result.view(np.uint32)).tolist()


def integers(seed, bits, count):
    rng = random.Random(seed)
    top = 1 << bits - 1
    corners = sorted({n % 2**bits for n in (0, 1, 2, -1, -2, top - 1, top, top + 1)})
    return corners + [rng.choice([1, -1]) * patterned(rng, bits) % 2**bits for _ in range(count)]


def integer_pairs(bits, count):
    """Every pair if the width is small, else all pairs of corner cases and `count` random ones."""
    if bits <= 4:
        return list(itertools.product(range(2**bits), repeat=2))
    corners = itertools.product(integers(0, bits, 0), repeat=2)
    return [*corners, *zip(integers(1, bits, count), integers(2, bits, count), strict=True)]


def as_integer(raw, bits, signed):
    return raw - 2**bits if signed and raw >> bits - 1 else raw
